"""Certified search: the matching lines, and exactly what was searched to find them."""
