"""What a job learns from GitHub's runner, and what it tells it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.errors import MALFORMED, UsageError
from tallygate.core.files import read_input
from tallygate.core.output import print_text, shown_text
from tallygate.core.text import decode, printable
from tallygate.flow.verdict import findings_of
from tallygate.forge.github.api import Api, Refused

_KINDS = {"block": "error", "advise": "warning"}


@dataclass
class Runner:
    event_name: str
    event: Json
    server: str
    api: Api | None
    """None without a token."""
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def from_environment(cls) -> "Runner":
        """Takes the token out of the environment, so that no process of the audit inherits it."""
        token = os.environ.pop("GITHUB_TOKEN", "").strip()
        url, repository = variable("API_URL").rstrip("/"), variable("REPOSITORY")
        graphql = variable("GRAPHQL_URL") or f"{url}/graphql"
        api = Api(url, graphql, repository, token) if token and url and repository else None
        return cls(variable("EVENT_NAME"), _read_event(), variable("SERVER_URL"), api)

    @property
    def home(self) -> str:
        """The address of the repository's pages."""
        return f"{self.server}/{variable('REPOSITORY')}"

    def require_api(self) -> Api:
        if self.api is None:
            raise Refused("the job has no token in GITHUB_TOKEN")
        return self.api

    @contextmanager
    def trying(self, failure: str, permission: str) -> Iterator[None]:
        """For a call that the verdict can do without. What goes wrong becomes a warning."""
        try:
            yield
        except Refused as error:
            self.warnings.append(f"{failure}: {error.advice(permission)}")
        except MALFORMED as error:
            self.warnings.append(f"{failure}: GitHub's answer has an unknown shape ({error!r}).")


def variable(name: str) -> str:
    return os.environ.get(f"GITHUB_{name}", "")


def _read_event() -> Json:
    if not (path := variable("EVENT_PATH")):
        return {}
    try:
        return dict(json.loads(decode(read_input(Path(path)))))
    except MALFORMED as error:
        raise UsageError(f"{path} is not an event", "Check GITHUB_EVENT_PATH.") from error


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Findings quote the change, which must not be read as commands to the runner."""
    token = os.urandom(16).hex()
    # The runner reads the two streams separately, so an order holds only within one.
    error_stream = os.dup(2)
    os.dup2(1, 2)
    print_text(f"::stop-commands::{token}\n")
    try:
        yield
    finally:
        print_text(f"::{token}::\n")
        os.dup2(error_stream, 2)
        os.close(error_stream)


def annotate(kind: str, message: str, **properties: object) -> None:
    named = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    lines = "%0A".join(map(_escaped, message.split("\n")))
    print_text(f"::{kind} {named}::{lines}\n")


def _escaped(text: str) -> str:
    return printable(shown_text(text)).replace("%", "%25")


def annotate_verdict(verdict: Json) -> None:
    """GitHub shows the first ten of each kind, and those that block come first."""
    for finding in findings_of(verdict):
        if kind := _KINDS.get(finding["level"]):
            place = finding.get("headLocation", finding)
            parts = (
                finding["message"],
                finding["remedy"],
                f"fingerprint: {finding['fingerprint']}",
            )
            annotate(
                kind,
                "\n".join(map(printable, parts)),
                title=f"{finding['summary']} ({finding['rule']})",
                file=place["file"],
                line=place.get("line"),
            )
    for gap in verdict["notEvaluated"]:
        if gap["blocking"]:
            annotate("error", printable(gap["reason"]), title="Not evaluated", file=gap.get("file"))


def append(name: str, text: str) -> None:
    """To one of the files through which a step gives its outputs and its summary."""
    if path := variable(name):
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)
