"""The project's own Python environment and node_modules."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tallygate.core.sandbox.mounts import holds_a_home
from tallygate.core.text import decode, split_lines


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
