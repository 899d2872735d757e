"""Whether a test came with a security fix."""

from functools import cached_property
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.text import from_git
from tallygate.producers.advisories.records import read_advisories
from tallygate.producers.history.blame.objects import Objects
from tallygate.producers.history.fixes.classify import Classifier
from tallygate.producers.tests.suites.model import Test


class Origins:
    def __init__(self, change: Change, advisories: str | None) -> None:
        self._change, self._advisories = change, advisories

    @cached_property
    def _classifier(self) -> Classifier:
        records = read_advisories(Path(self._advisories)) if self._advisories else ()
        return Classifier(Objects(self._change.repo), [self._change.base], records)

    def security_fix_of(self, test: Test) -> str:
        """The commit that first wrote its name into its file, if that is surely such a fix."""
        repo = self._change.repo
        search = ("log", "--follow", "--format=%H", f"-S{test.name}", self._change.base)
        commits = from_git(repo.git("--literal-pathspecs", *search, "--", test.path)).split()
        # A first commit, or the edge of a shallow clone, brings every test.
        if not commits or commits[-1] in repo.shallow or not repo.commit(commits[-1]).parents:
            return ""
        found = self._classifier.study(commits[-1]).classification
        if found.name != "security" or found.grounds not in ("advisory", "stated"):
            return ""
        return f"{commits[-1][:12]} {repo.commit(commits[-1]).subject}"
