"""C and C++ share their frameworks, and the headers of their helpers."""

from tallygate.languages.c.testing import CONVENTIONS

__all__ = ["CONVENTIONS"]
