"""The one set-up of the sandbox for a project's command: where it stands, and what it can see."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tallygate.core.policy import Policy
from tallygate.core.sandbox import Limits, Sandbox, policy_folders
from tallygate.core.sandbox.layers import Files
from tallygate.runner.environment import Environment

DEFAULT_SECONDS = 600
ELSEWHERE = Path("/project")

_DEPENDENCIES = ("node_modules", ".venv", "venv", "vendor")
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
        return Sandbox(
            folder,
            at=self.root if dependencies else ELSEWHERE,
            files=files or {},
            read_only=[*self.granted, *packages, *read_only],
            writable=writable,
            env={**self._variables(words), **(env or {})},
            network=self.network,
            limits=self.limits,
            isolated=self.isolated,
            overlay=self.overlay,
        )

    def _installed(self, folder: Path, words: Sequence[str]) -> list[Path]:
        beside = [self.root / name for name in _DEPENDENCIES if not os.path.lexists(folder / name)]
        beside = [each for each in beside if each.is_dir()]
        for each in () if self.isolated else beside:
            # With no sandbox there are no mounts, so the checkout gets links.
            (folder / each.name).symlink_to(each)
        caches = (Path.home() / place for tool, place in _PACKAGE_CACHES.items() if tool in words)
        return [*beside, *self.environment.outside_folders(words), *filter(Path.is_dir, caches)]

    def _variables(self, words: Sequence[str]) -> dict[str, str]:
        variables = {}
        if "cargo" in words:
            variables["CARGO_HOME"] = str(Path.home() / ".cargo")
        if "mvn" in words:
            variables["MAVEN_OPTS"] = f"-Dmaven.repo.local={Path.home() / _PACKAGE_CACHES['mvn']}"
        return variables
