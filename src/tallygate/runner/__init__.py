"""Runs a project's commands and outside programs in the sandbox. It judges nothing."""
