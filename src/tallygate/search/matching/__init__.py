"""Which lines of a text a pattern matches."""
