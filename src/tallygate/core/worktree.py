"""A working folder as its owner sees it: without what git ignores."""

from collections.abc import Collection
from functools import cached_property

from tallygate.core.errors import CannotMeasure
from tallygate.core.files import Folder
from tallygate.core.git import Repo
from tallygate.core.text import from_git


class WorkingFolder(Folder):
    """The files below a folder that git does not ignore, or all of them outside git."""

    @cached_property
    def entries(self) -> list[str]:
        """With links that lead to folders or nowhere."""
        listed = self._known_to_git() or Folder(self.root).paths
        return sorted(
            path
            for path in listed
            if "node_modules" not in path.split("/")
            and ((self.root / path).is_file() or (self.root / path).is_symlink())
        )

    @cached_property
    def paths(self) -> Collection[str]:
        return dict.fromkeys(path for path in self.entries if (self.root / path).is_file())

    def _known_to_git(self) -> set[str]:
        try:
            with Repo(self.root) as repo:
                listing = repo.ask(
                    *("-C", str(self.root.resolve()), "ls-files", "-z"),
                    *("--cached", "--others", "--exclude-standard"),
                )
        except CannotMeasure:
            return set()
        listed = set(from_git(listing).split("\0")[:-1])
        venvs = tuple(p.removesuffix("pyvenv.cfg") for p in listed if p.endswith("/pyvenv.cfg"))
        return {path for path in listed if not path.startswith(venvs)}

    @cached_property
    def commit(self) -> str | None:
        try:
            with Repo(self.root) as repo:
                return repo.find("HEAD")
        except CannotMeasure:
            return None
