"""Hooks for git and for agents' hosts: installing them, and what they do when called."""
