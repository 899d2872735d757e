"""Where files come from: a working tree, a plain folder or a commit."""
