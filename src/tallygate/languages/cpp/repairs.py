"""The same macros stand in the way as in C."""

from tallygate.languages.c.repairs import repaired

__all__ = ["repaired"]
