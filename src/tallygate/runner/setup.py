"""The one set-up of the sandbox for a project's command: where it stands, and what it can see."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tallygate.core.policy import Policy
from tallygate.core.sandbox import Limits, Sandbox, policy_folders
from tallygate.core.sandbox.layers import Files
from tallygate.core.sandbox.mounts import search_path
from tallygate.runner.environment import Environment, state_of

DEFAULT_SECONDS = 600
ELSEWHERE = Path("/project")

_DEPENDENCIES = ("node_modules", ".venv", "venv", "vendor")
_BUILD_CACHES = {"GOCACHE": "go", "CARGO_TARGET_DIR": "cargo", "TALLYGATE_JEST_CACHE": "jest"}
# Offline builds read their dependencies from these, below the home folder.
_PACKAGE_CACHES = {"cargo": ".cargo/registry", "mvn": ".m2/repository", "dotnet": ".nuget/packages"}


@dataclass(frozen=True)
class Setup:
    root: Path
    """The project's own folder, where its tools and dependencies are installed."""
    granted: Sequence[Path] = ()
    """More folders that a command may read."""
    limits: Limits = field(default_factory=Limits)
    isolated: bool = True
    network: bool = False
    overlay: bool = True
    builds: Path | None = None
    """Where compilers keep their caches between runs."""
    trusted: bool = False
    """Whether what this run adds to those caches lasts."""

    @classmethod
    def by_policy(
        cls, root: Path, policy: Policy, *, isolated: bool, seconds: float | None = None
    ) -> "Setup":
        seconds = seconds or policy.document.get("write", {}).get("timeout", DEFAULT_SECONDS)
        limits = Limits(seconds=seconds, output_bytes=32 * 2**20)
        return cls(root, policy_folders(policy, root), limits, isolated)

    @cached_property
    def environment(self) -> Environment:
        return Environment(self.root)

    @property
    def identity(self) -> list[object]:
        """All here that can alter the result of a run."""
        granted = [[str(path), state_of(path)] for path in self.granted]
        return [str(self.root), granted, self.isolated, self.network, self.environment.identity]

    def sandbox(
        self,
        folder: Path,
        words: Sequence[str] = (),
        *,
        files: Files | None = None,
        env: Mapping[str, str] | None = None,
        read_only: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        dependencies: bool = True,
    ) -> Sandbox:
        """For a command with these words, on `folder`, which is the root itself or a checkout.

        With `dependencies` a checkout stands at the root's path, among the installed packages, so
        that editable installs lead to the checkout's code.
        """
        packages = self._installed(folder, words) if dependencies else []
        builds = [self.builds] if self.builds and (self.isolated or self.trusted) else []
        variables = self._variables(words)
        for place in builds:
            variables |= {name: str(place / folder) for name, folder in _BUILD_CACHES.items()}
        return Sandbox(
            folder,
            at=self.root if dependencies else ELSEWHERE,
            files=files or {},
            read_only=[*self.granted, *packages, *read_only],
            # Vite and Jest keep scratch files among the packages.
            disposable=[each for each in packages if each.name == "node_modules"],
            writable=[*writable, *(builds if self.trusted else ())],
            caches=() if self.trusted else builds,
            env={**variables, **(env or {})},
            network=self.network,
            limits=self.limits,
            isolated=self.isolated,
            overlay=self.overlay,
        )

    def _installed(self, folder: Path, words: Sequence[str]) -> list[Path]:
        names = [*_DEPENDENCIES, *(_workspaces(folder) if folder != self.root else ())]
        present = [name for name in names if _holds_packages(self.root / name, self.root)]
        beside = [self.root / name for name in present if not os.path.lexists(folder / name)]
        for each in () if self.isolated else beside:
            # With no sandbox there are no mounts, so the checkout gets links.
            with suppress(FileExistsError):
                (folder / each.relative_to(self.root)).symlink_to(each)
        beside += [(self.root / name).resolve() for name in present if (folder / name).is_symlink()]
        # Node also looks above the project, and a runner may be on PATH from elsewhere.
        shared = [parent / "node_modules" for parent in self.root.parents]
        shared += [entry.parent for entry in search_path() if entry.match("node_modules/.bin")]
        beside += [e for e in shared if e.is_dir() and not e.is_relative_to(self.root)]
        caches = (Path.home() / place for tool, place in _PACKAGE_CACHES.items() if tool in words)
        return [
            *dict.fromkeys(beside),
            *self.environment.outside_folders(words),
            *filter(Path.is_dir, caches),
        ]

    def _variables(self, words: Sequence[str]) -> dict[str, str]:
        variables = {}
        if "cargo" in words:
            variables["CARGO_HOME"] = str(Path.home() / ".cargo")
        if "go" in words:
            # There is no network, and Go should say so at once.
            variables["GOPROXY"] = "off"
        if "mvn" in words:
            # Maven ends before Java's optimising compiler pays off. Tests get their own JVM.
            packages = Path.home() / _PACKAGE_CACHES["mvn"]
            variables["MAVEN_OPTS"] = f"-Dmaven.repo.local={packages} -XX:TieredStopAtLevel=1"
        return variables


def _workspaces(checkout: Path) -> list[str]:
    """Where the packages of a monorepo keep their own dependencies."""
    manifests = (
        file for depth in (1, 2, 3) for file in checkout.glob("*/" * depth + "package.json")
    )
    folders = (file.parent for file in manifests if file.parent.resolve() == file.parent)
    names = (folder.relative_to(checkout) for folder in folders)
    return sorted(f"{name}/node_modules" for name in names if "node_modules" not in name.parts)


def _holds_packages(place: Path, root: Path) -> bool:
    """A change could commit a link of such a name that leads to any folder of this machine."""
    target = place.resolve()
    is_plain = target == root.resolve() / place.relative_to(root)
    return target.is_dir() and (
        is_plain or target.name == "node_modules" or (target / "pyvenv.cfg").is_file()
    )
