"""Patterns of paths, as in `.gitignore`."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache

from tallygate.core.errors import UsageError
from tallygate.core.text import clip

LONGEST_PATTERN = 1024


def matches(patterns: Sequence[str], path: str) -> bool:
    """Whether patterns in the syntax of `.gitignore` select a path."""
    return _matcher(tuple(patterns))(path)


@cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    remedy = "Write it as a line of .gitignore."
    if any(len(pattern) > LONGEST_PATTERN for pattern in patterns):
        raise UsageError(f"a path pattern is longer than {LONGEST_PATTERN} characters", remedy)
    try:
        with warnings.catch_warnings(action="ignore"):
            return GitIgnoreSpec.from_lines(patterns).match_file
    except Exception as error:  # Each of the library's engines raises its own kind.
        raise UsageError(f"{clip(', '.join(patterns))} is not a path pattern", remedy) from error
