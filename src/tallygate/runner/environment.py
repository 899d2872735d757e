"""The project's own Python environment and node_modules."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tallygate.core.sandbox.mounts import holds_a_home, search_path
from tallygate.core.text import decode, split_lines

_BUILT = ("*.so", "_version.py")
_PROGRAMS = ("python", "python3", "pytest", "node", "go", "cargo", "rustc", "mvn", "java", "dotnet")
_NODE_STATE = (
    *("node_modules", "node_modules/.package-lock.json", "node_modules/.pnpm/lock.yaml"),
    *("node_modules/.yarn-integrity", "node_modules/.yarn-state.yml"),
)


def state_of(path: Path) -> object:
    """A folder by the names in it, without those that running a program adds. A file by its age."""
    try:
        if path.is_dir():
            return sorted(n.name for n in path.iterdir() if not n.name.startswith((".", "__pyc")))
        return [str(path.resolve()), path.stat().st_size, str(path.stat().st_mtime_ns)]
    except OSError:
        return None


@dataclass(frozen=True)
class Environment:
    root: Path

    @cached_property
    def venv(self) -> Path | None:
        places = [self.root / name for name in (".venv", "venv", "env", ".env")]
        places += [Path(active)] if (active := os.environ.get("VIRTUAL_ENV")) else []
        return next((place for place in places if (place / "pyvenv.cfg").is_file()), None)

    @cached_property
    def site_packages(self) -> list[Path]:
        return sorted(self.venv.glob("lib/python*/site-packages")) if self.venv else []

    def has(self, package: str) -> bool:
        return any((folder / package).is_dir() for folder in self.site_packages)

    @property
    def stamp(self) -> list[int]:
        """Changes when a package is installed or removed."""
        folders = [*self.site_packages, self.root / "node_modules", self.root / "node_modules/.bin"]
        return [folder.stat().st_mtime_ns for folder in folders if folder.exists()]

    def has_copy_of(self, folder: Path) -> bool:
        """Whether a package in it is also installed, as a copy that would be imported instead."""
        return any(self.has(file.parent.name) for file in folder.glob("*/__init__.py"))

    @cached_property
    def _built_files(self) -> list[Path]:
        """What an editable install leaves among the sources, and no commit holds."""
        places = [self.root / folder for folder in self.import_folders] if self.venv else []
        packages = {file.parent for place in places for file in place.glob("*/__init__.py")}
        found = [file for each in packages for name in _BUILT for file in each.rglob(name)]
        return sorted(file for file in found if file.resolve() == file and file.is_file())

    def add_built_files(self, checkout: Path) -> None:
        for file in self._built_files:
            target = checkout / file.relative_to(self.root)
            is_inside = target.parent.is_dir() and target.parent.resolve() == target.parent
            if is_inside and not os.path.lexists(target):
                shutil.copy(file, target)

    @property
    def identity(self) -> list[object]:
        """Changes when a package, an interpreter or a compiler does."""
        path = os.pathsep.join(map(str, search_path()))
        programs = [Path(found) for name in _PROGRAMS if (found := shutil.which(name, path=path))]
        packages = [*self.site_packages, *(self.root / name for name in _NODE_STATE)]
        for program in programs:
            packages += sorted(program.parents[1].glob("lib/python*/site-packages"))
        return [str(self.venv), *map(state_of, (*programs, *packages, *self._built_files))]

    def outside_folders(self, words: Sequence[str]) -> list[Path]:
        """Its interpreter, and the environments of programs that a command names in full."""
        named = [Path(word).parent.parent for word in words if word.startswith("/")]
        venvs = [each for each in (self.venv, *named) if each and (each / "pyvenv.cfg").is_file()]
        folders = [venv.resolve() for venv in venvs]
        folders += [(venv / "bin/python").resolve().parent.parent for venv in venvs]
        return [
            folder
            for folder in dict.fromkeys(folders)
            if folder.is_dir() and not folder.is_relative_to(self.root) and not holds_a_home(folder)
        ]

    @property
    def import_folders(self) -> list[str]:
        """Where editable installs lead, from the root. A copy elsewhere has to be told."""
        lines = [
            line
            for folder in self.site_packages
            for file in sorted(folder.glob("*.pth"))
            for line in split_lines(decode(file.read_bytes()))
        ]
        inside = [Path(line) for line in lines if Path(line).is_relative_to(self.root)]
        return [*(str(each.relative_to(self.root)) for each in inside), "src", "."]
