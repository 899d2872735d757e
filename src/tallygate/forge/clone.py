"""Fetches what a job's checkout lacks. Nothing else in tallygate writes to an audited clone."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.core.git import GitFailed, Repo, run_git
from tallygate.core.progress import say, working

_COMMIT = re.compile("[0-9a-f]{40}")


@dataclass(frozen=True)
class Login:
    """What lets git read from the forge, when the checkout has kept no credentials."""

    server: str
    user: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Clone:
    folder: Path
    login: Login | None = None

    def find(self, revision: str) -> str | None:
        with Repo(self.folder) as repo:
            return repo.find(revision)

    def deepen(self) -> None:
        """CI checks out one commit by default, and an audit needs the history."""
        with Repo(self.folder) as repo:
            is_shallow = bool(repo.shallow)
        if is_shallow:
            self._fetch("--unshallow", "origin")

    def commit(self, revision: str) -> str | None:
        """A server also gives out commits that no branch reaches, as after a forced push."""
        if not self.find(revision) and _COMMIT.fullmatch(revision) and revision.strip("0"):
            self._fetch("origin", revision)
        return self.find(revision)

    def tip(self, branch: str, remote: str = "origin") -> str | None:
        """Where the branch is now, or None if the server does not say."""
        if not self._fetch("--end-of-options", remote, f"refs/heads/{branch}"):
            return None
        return self.find("FETCH_HEAD")

    def holds(self, tip: str, commit: str) -> bool:
        with Repo(self.folder) as repo:
            return not repo.git("rev-list", "-1", commit, f"^{tip}")

    def merge_of(self, head: str) -> str | None:
        """The checked-out commit, if it is the forge's trial merge of this head."""
        with Repo(self.folder) as repo:
            here = repo.find("HEAD")
            return here if here and repo.find(head) in repo.commit(here).parents[1:] else None

    def _fetch(self, *arguments: str) -> bool:
        command = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *arguments)
        try:
            with working("fetching"):
                run_git(*command, cwd=self.folder, env=self._environment())
        except GitFailed as error:
            say(f"warning: git could not fetch {arguments[-1]}: {error.said}")
            return False
        return True

    def _environment(self) -> dict[str, str]:
        """The token goes to the forge alone, and is in no argument and no file."""
        settings = [("core.hooksPath", os.devnull), ("maintenance.auto", "false")]
        if self.login and self.login.token:
            pair = b64encode(f"{self.login.user}:{self.login.token}".encode()).decode()
            # The empty value drops a header that the checkout has kept, as two would be refused.
            key = f"http.{self.login.server.rstrip('/')}/.extraheader"
            settings += [(key, ""), (key, f"Authorization: Basic {pair}")]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        environment = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": ""}
        for number, (key, value) in enumerate(settings, first):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {"GIT_CONFIG_COUNT": str(first + len(settings))}
