"""The code that a report is about: a commit's tree, or a folder that may be under git."""

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tallygate.analysis.roles import Role, Roles
from tallygate.core.files import FileSet, Folder
from tallygate.core.git import Repo
from tallygate.core.secrets import redact
from tallygate.core.text import decode, split_lines
from tallygate.producers.claims.reading.citations import CJK

MAX_FILE_BYTES = 64 << 20


class Files:
    """A file set in which a path is found as people write it."""

    def __init__(self, files: FileSet, root: Path, prefix: str = "") -> None:
        """`prefix` is the folder of a tree in which relative paths start."""
        self.files, self.root, self.prefix = files, root, prefix
        self._lines: dict[str, list[str]] = {}
        self._shown: dict[str, list[str]] = {}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in self.files.paths:
            if path.startswith(self.prefix):
                names[posixpath.basename(path)].append(path.removeprefix(self.prefix))
        return dict(names)

    @cached_property
    def top_folders(self) -> set[str]:
        return {p.split("/")[0] for paths in self.by_name.values() for p in paths if "/" in p}

    def has(self, path: str) -> bool:
        if not isinstance(self.files, Folder):
            return self.prefix + path in self.files.paths
        # Installed packages can be cited too, but nothing that a link leads out to.
        place = Path(os.path.realpath(self.root / path))
        inside = place.is_relative_to(self.root) and ".git" not in Path(path).parts
        return inside and os.path.isfile(place)  # noqa: PTH113 (a name may be too long)

    def find(self, written: str) -> list[str]:
        """The file at that path, or else those whose path ends with it."""
        written = written.replace("\\", "/").replace("\0", "")
        # Words may run up to the path, and Chinese puts no space between them.
        starts = [0, *(found.end() for found in re.finditer(rf"[\s{CJK}](?=[\w./])", written))]
        paths = [
            posixpath.normpath(written[start:].removeprefix(f"{self.root}/")) for start in starts
        ]
        paths = [path for path in paths if not path.startswith(("/", "../"))]
        if exact := next((path for path in paths if self.has(path)), None):
            return [exact]
        for path in paths:
            namesakes = self.by_name.get(posixpath.basename(path), [])
            if found := [
                each for each in namesakes if each.endswith(f"/{path}") and self.has(each)
            ]:
                return found
        return []

    def read(self, path: str) -> bytes:
        if not isinstance(self.files, Folder):
            return self.files.read(self.prefix + path)
        with (self.root / path).open("rb") as stream:
            return stream.read(MAX_FILE_BYTES)

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = split_lines(decode(self.read(path)))
        return self._lines[path]

    def shown_lines(self, path: str) -> list[str]:
        """As a reader gets them, with secrets blanked."""
        if path not in self._shown:
            self._shown[path] = split_lines(redact(decode(self.read(path)) + "\n", None, path))
        return self._shown[path]


@dataclass
class Subject:
    root: Path
    files: Files
    repo: Repo | None = None
    head: str | None = None
    tips: tuple[str, ...] = ()
    """In an audit, the commits whose history may be cited. Empty for a folder."""
    coverage: Path | None = None
    stale_coverage: str = ""
    """Why a coverage report that lies in its usual place is not used."""
    report: str = ""
    """Its text, by which a copy of it among the files is known."""
    measured: FileSet | None = None
    """The files that the coverage report is of, if they are not these."""
    _past: dict[str, Files] = field(default_factory=dict)

    @property
    def is_folder(self) -> bool:
        return not self.tips

    def role_of(self, path: str) -> Role:
        return self._roles.of(path)

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self.files.files, self.files.files.paths)

    @property
    def prefix(self) -> str:
        """The folder's place in its repository."""
        if not self.repo or self.root == self.repo.root:
            return ""
        return f"{self.root.relative_to(self.repo.root).as_posix()}/"

    def commit(self, name: str) -> str | None:
        if not self.repo or "\0" in name:
            return None
        if self.head and (relative := re.fullmatch(r"HEAD((?:[~^]\d{0,6})*)", name)):
            asked = ("rev-parse", "--verify", "--quiet", self.head + relative[1])
            return self.repo.git(*asked, allow=1).decode().strip() or None
        found = self.repo.find(name)
        # Otherwise the answer would depend on which other branches this clone has fetched.
        if found and self.tips and self.repo.git("rev-list", "-1", found, "--not", *self.tips):
            return None
        return found

    def at(self, commit: str) -> Files:
        assert self.repo
        return self._past.setdefault(commit, Files(self.repo.tree(commit), self.root, self.prefix))
