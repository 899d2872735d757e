"""Which commits are security fixes, and whether a change takes one back."""
