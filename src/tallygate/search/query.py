"""What is asked: a pattern, and the files to look in."""

import posixpath
import shlex
from dataclasses import dataclass

from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.paths import matches

KINDS = ("code", "comment", "string")
MAX_PATTERN_CHARACTERS = 4096


@dataclass(frozen=True)
class Scope:
    dirs: tuple[str, ...] = ()
    """Folders or files, from the root. None means all."""
    globs: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        dirs = {posixpath.normpath(each) for each in self.dirs}
        if outside := [each for each in sorted(dirs) if f"{each}/".startswith(("/", "../"))]:
            raise UsageError(
                f"{outside[0]} is outside the repository", "Give a path from its root."
            )
        object.__setattr__(self, "dirs", () if "." in dirs else tuple(sorted(dirs)))
        for glob in (*self.globs, *self.excludes):
            try:
                matches([glob], "file")
            except ValueError as error:
                raise UsageError(
                    f"'{glob}' is not a file pattern", "Write it as in .gitignore."
                ) from error

    def holds(self, path: str) -> bool:
        """A path that ends in a slash is a folder that was not entered, and may hold anything."""
        if self.excludes and matches(self.excludes, path):
            return False
        if path.endswith("/"):
            pairs = ((f"{each}/", path) for each in self.dirs)
            return not self.dirs or any(a.startswith(b) or b.startswith(a) for a, b in pairs)
        if self.dirs and not any(f"{path}/".startswith(f"{each}/") for each in self.dirs):
            return False
        return not self.globs or matches(self.globs, path)

    def to_json(self) -> Json:
        return {name: list(values) for name, values in vars(self).items()}


@dataclass(frozen=True)
class Query:
    pattern: str
    regex: bool = False
    ignore_case: bool = False
    kinds: tuple[str, ...] = ()
    scope: Scope = Scope()

    def __post_init__(self) -> None:
        if not self.pattern:
            raise UsageError("the pattern is empty", "Give the text to look for.")
        if len(self.pattern) > MAX_PATTERN_CHARACTERS:
            raise UsageError(
                f"the pattern is longer than the limit of {MAX_PATTERN_CHARACTERS} characters",
                "Search for a part of it.",
            )
        if any("\ud800" <= character <= "\udfff" for character in self.pattern):
            raise UsageError("the pattern is not valid UTF-8", "Check the terminal's encoding.")
        kinds = {kind.strip().lower().removesuffix("s") for kind in self.kinds}
        if unknown := sorted(kinds - set(KINDS)):
            raise UsageError(f"there is no kind '{unknown[0]}'", f"Use {', '.join(KINDS)}.")
        object.__setattr__(self, "kinds", () if len(kinds) == len(KINDS) else tuple(sorted(kinds)))

    def semantics(self) -> Json:
        return {
            "pattern": self.pattern,
            "syntax": "re2" if self.regex else "literal",
            "ignoreCase": self.ignore_case,
            "kinds": list(self.kinds),
        }

    def command(self, commit: str | None = None) -> str:
        return shlex.join(["tallygate", "search", *self.arguments(commit)])

    def arguments(self, commit: str | None = None) -> list[str]:
        valued = {
            "rev": [commit] if commit else [],
            "kind": self.kinds,
            "dir": self.scope.dirs,
            "glob": self.scope.globs,
            "exclude": self.scope.excludes,
        }
        words = [*["--regex"] * self.regex, *["-i"] * self.ignore_case]
        words += [f"--{name}={value}" for name, values in valued.items() for value in values]
        return [*words, *["--"] * self.pattern.startswith("-"), self.pattern]
