"""The commands that test and typecheck a project, from the files that it has."""

import re
import shutil
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from tallygate.core.git import Repo
from tallygate.core.snapshot import entry_at
from tallygate.core.text import decode
from tallygate.runner import npm
from tallygate.runner.environment import Environment

_PYTHON_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_COVERAGE = '-m coverage run --rcfile=/dev/null --source=. --data-file="$TALLYGATE_COVERAGE"'
_OTHERS = {
    "Cargo.toml": "cargo test --offline --no-fail-fast",
    "go.mod": 'go test -v -coverprofile="$TALLYGATE_COVERAGE" ./...',
    "build.zig": "zig build test",
    "pom.xml": "mvn --offline --batch-mode test",
    "build.gradle": "gradle --offline test",
    "build.gradle.kts": "gradle --offline test",
}


class Detection:
    """Each file is read from the first of the `trees` that has it. Give none that is on trial."""

    def __init__(self, repo: Repo, trees: list[str]) -> None:
        self.repo, self.trees = repo, trees
        self.environment = Environment(repo.root)

    def text(self, path: str) -> str | None:
        entry = next(filter(None, (entry_at(self.repo, tree, path) for tree in self.trees)), None)
        return entry and decode(self.repo.blob(entry.id))

    def tests(self, *, plain: bool = False) -> Iterator[str]:
        """A `plain` command asks for no report and no coverage."""
        manifest = self.text("package.json") or ""
        yield from filter(None, [npm.command_of(manifest, reports=not plain)])
        yield from self._python_tests(plain)
        others = _OTHERS | {"go.mod": "go test ./..."} if plain else _OTHERS
        yield from (text for marker, text in others.items() if self.text(marker) is not None)
        if any(file.suffix in (".sln", ".slnx", ".csproj") for file in self.repo.root.iterdir()):
            yield "dotnet test --no-restore"

    def typechecks(self) -> Iterator[str]:
        settings = (self.text("pyproject.toml") or "") + (self.text("setup.cfg") or "")
        mypy = re.search(r"^\[(tool\.)?mypy\]", settings, re.M) or self.text("mypy.ini")
        if mypy and self.environment.has("mypy"):
            settings += self.text("mypy.ini") or ""
            has_targets = re.search(r"^(files|packages|modules)\s*=", settings, re.M)
            # Pretty output breaks a message where its line number happens to fill the line.
            yield "python -m mypy --no-pretty" + ("" if has_targets else " .")
        elif self.environment.has("pyright") and (
            "[tool.pyright]" in settings or self.text("pyrightconfig.json")
        ):
            yield "python -m pyright"
        if self.text("tsconfig.json") and (self.repo.root / "node_modules/.bin/tsc").exists():
            yield "tsc --noEmit --pretty false"

    def _matching(self, pattern: str) -> list[str]:
        paths = {path for tree in self.trees for path in self.repo.tree(tree).paths}
        depth = pattern.count("/")
        return sorted(p for p in paths if p.count("/") == depth and fnmatchcase(p, pattern))

    def _need_pytest(self, tests: list[str]) -> bool:
        """Whether unittest would find nothing in these files, and there is a pytest to use."""
        is_there = Path(sys.executable).with_name("pytest").exists()
        texts = (self.text(path) or "" for path in tests)
        return is_there and bool(tests) and not any("TestCase" in text for text in texts)

    def _python_tests(self, plain: bool) -> Iterator[str]:
        root, environment = self.repo.root, self.environment
        places = (
            f"{folder}{name}"
            for folder in ("", "tests/", "test/", "tests/*/")
            for name in ("test*.py", "*_test.py")
        )
        tests = [path for place in places for path in self._matching(place)]
        if not tests and all(self.text(marker) is None for marker in _PYTHON_MARKERS):
            return
        if environment.has("pytest"):
            yield (
                f"python {_COVERAGE} -m pytest -q"
                if environment.has("coverage") and not plain
                else ("python -m pytest -q")
            )
        elif not environment.venv and shutil.which("pytest"):
            yield "pytest -q"
        elif not environment.venv and self._need_pytest(tests):
            # The sandbox's PATH ends with tallygate's own environment.
            yield 'PYTHONPATH="$PYTHONPATH:." pytest -q'
        else:
            loose = (root / "tests").is_dir() and not (root / "tests/__init__.py").exists()
            yield "python3 -m unittest discover -v -b" + (" -s tests" if loose else "")
