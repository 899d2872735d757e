"""A round's folder. Every job imports this, so it stays light."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tallygate.core.documents import Json, canonical, schema_violation
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.text import decode

SCHEMA_VERSION = "1"
SCORING = 2
"""Which figures a new round has. A replay gives those that its round was recorded with."""
DESIGN = "round.json"
PROMPT = "prompt.md"
SECOND_PROMPT = "feedback.md"
ANSWERS = "answers.json"
REPORTS = "reports"
JOURNAL = "journal"
LOGS = "logs"
VERDICTS = "verdicts.json"
SCORES = "scores.json"
SCORES_CSV = "scores.csv"
ANSWERS_CSV = "answers.csv"
PAGE = "report.html"
STATEMENT = "statement.dsse.json"
SIGNER = "signer.pub"
DERIVED = (VERDICTS, SCORES, SCORES_CSV, ANSWERS_CSV)
"""What a replay must give again, byte for byte."""

ANSWERED = "answered"
FAILURES = ("crash", "timeout", "invalid", "missing")
UPHELD, DOWNGRADED, UNGATED = "upheld", "downgraded", "ungated"
BEFORE, AFTER = "before-gate", "after-gate"
FIRST_BEFORE, FIRST_AFTER = "first-try", "first-try-after-gate"
NO_MEASUREMENT = "no measurement"
_JSON_LIMIT = 1 << 27


@dataclass(frozen=True)
class Task:
    """One case in one run."""

    run: int
    blind_id: str
    case: str
    context: str
    again: bool = False
    """It is the second try, with the gate's feedback on the first."""

    @property
    def stem(self) -> str:
        """The name of its report, as the adjudicator knows it."""
        return f"{self.blind_id}-run{self.run}"

    @property
    def name(self) -> str:
        return self.stem + "-again" * self.again

    @property
    def first_try(self) -> "Task":
        return replace(self, again=False)

    @classmethod
    def from_json(cls, task: Json) -> "Task":
        return cls(task["run"], task["blindId"], task["case"], task["context"])

    def to_json(self) -> Json:
        return {
            "run": self.run,
            "blindId": self.blind_id,
            "case": self.case,
            "context": self.context,
        }


def read_json(path: Path, schema: Json | None = None) -> Json:
    if path.is_file() and path.stat().st_size > _JSON_LIMIT:
        raise CannotMeasure(f"{path} is larger than 128 MiB", "Check that it is the right file.")
    try:
        document: Json = json.loads(
            decode(read_input(path, _JSON_LIMIT)), object_pairs_hook=_without_repeats
        )
    except (ValueError, RecursionError) as error:
        raise CannotMeasure(f"{path} is not usable JSON: {error}", "Correct it.") from error
    if schema and (violation := schema_violation(document, schema)):
        raise CannotMeasure(
            f"{path} is not valid: {violation:.300}", "docs/rounds.md describes the file."
        )
    return document


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    document: Json = {}
    for key, value in pairs:
        if key in document and not key.startswith("//"):
            raise ValueError(f"the key '{key}' stands twice")
        document[key] = value
    return document


def _schema(name: str) -> Json:
    return read_json(Path(__file__).with_name(f"{name}.schema.json"))


@dataclass(frozen=True)
class Record:
    folder: Path

    @classmethod
    def open(cls, folder: Path, finished: bool = True) -> "Record":
        """A folder that a user named."""
        if not (folder / DESIGN).is_file():
            raise UsageError(f"{folder} has no {DESIGN}", "Name the folder that a round wrote.")
        read_json(folder / DESIGN, _schema("round"))
        if finished:
            if not (folder / ANSWERS).is_file():
                raise CannotMeasure(
                    f"the round in {folder} is not finished", "Run its command again to resume it."
                )
            read_json(folder / ANSWERS, _schema("answers"))
        return cls(folder)

    @cached_property
    def design(self) -> Json:
        return read_json(self.folder / DESIGN)

    @cached_property
    def tasks(self) -> list[Task]:
        return list(map(Task.from_json, self.design["tasks"]))

    @property
    def tries(self) -> list[Task]:
        """The tasks, and the second tries that have been made."""
        again = [replace(task, again=True) for task in self.tasks if self.has_feedback]
        return [*self.tasks, *filter(self.attempts, again)]

    @property
    def has_feedback(self) -> bool:
        return bool(self.design["arm"].get("feedback"))

    @property
    def variables(self) -> list[str]:
        return list(self.design["blindness"].get("variables", []))

    @cached_property
    def answers(self) -> Json:
        """By task: its attempts, and what the claims gate said. Neither can be derived again."""
        path = self.folder / ANSWERS
        return read_json(path)["answers"] if path.exists() else {}

    @property
    def label(self) -> str:
        name: str = self.design["adjudicator"]["name"]
        return name if self.design["measurement"] else f"{name} ({NO_MEASUREMENT})"

    def entry(self, task: Task) -> Json:
        path = self.folder / JOURNAL / f"{task.name}.json"
        return read_json(path) if path.exists() else self.answers.get(task.name, {})

    def attempts(self, task: Task) -> list[Json]:
        return list(self.entry(task).get("attempts", []))

    def answered(self, task: Task) -> bool:
        return any(attempt["ending"] == ANSWERED for attempt in self.attempts(task))

    @property
    def most_attempts(self) -> int:
        return 1 + int(self.design.get("limits", {}).get("retries", 0))

    def was_refused(self, task: Task) -> bool:
        return self.entry(task).get("gate", {}).get("status") in (DOWNGRADED, UNGATED)

    def is_open(self, task: Task, retry_failed: bool = False) -> bool:
        """Whether the adjudicator is still to be asked."""
        if task.again and not (self.has_feedback and self.was_refused(task.first_try)):
            return False
        has_attempts_left = retry_failed or len(self.attempts(task)) < self.most_attempts
        return has_attempts_left and not self.answered(task)

    def pending(self, retry_failed: bool = False) -> list[Task]:
        """The tasks that lack an answer, the gate's word on it, or their second try."""
        return [
            task
            for task in self.tasks
            if any(self.is_open(each, retry_failed) for each in (task, replace(task, again=True)))
            or (self.has_feedback and self.answered(task) and "gate" not in self.entry(task))
        ]

    def report_path(self, task: Task) -> Path:
        return self.folder / REPORTS / f"{task.name}.md"

    def report(self, task: Task) -> str:
        path = self.report_path(task)
        return decode(read_input(path)) if path.exists() else ""

    def keep(self, task: Task, attempts: list[Json], report: str) -> None:
        """The journal comes last: with it, the attempt is not made again."""
        if report:
            write_atomically(self.report_path(task), report.encode("utf-8", "replace"))
        else:
            self.report_path(task).unlink(missing_ok=True)
        self.write(f"{JOURNAL}/{task.name}.json", {"attempts": attempts})

    def keep_gate(self, task: Task, gate: Json) -> None:
        self.write(f"{JOURNAL}/{task.name}.json", self.entry(task) | {"gate": gate})

    def write(self, name: str, document: object) -> None:
        write_atomically(self.folder / name, canonical(document))


def cleaned(text: str, places: Mapping[str, str], variables: Sequence[str] = ()) -> str:
    """Fit to publish: no folder of this machine, and no credential."""
    from tallygate.core.secrets import declared_values, redact

    usual = {sys.prefix: "<python>"} if sys.prefix not in ("/usr", "/usr/local") else {}
    usual[str(Path.home())] = "~"
    text = redact(text.replace("\r\n", "\n"), declared_values(variables))
    return scrub(text, usual | dict(places))


def scrub(text: str, folders: Mapping[str, str]) -> str:
    """Text without this machine's paths. A folder that maps to "" makes paths relative to it."""
    for folder in sorted(folders, key=len, reverse=True):
        if folder.strip("/"):
            name, whole = folders[folder], rf"(?<![\w.]){re.escape(folder)}"
            if not name:
                text = re.sub(rf"{whole}/(?=[\w.])", "", text)
            text = re.sub(rf"{whole}(?![\w-]|\.\w)", name or ".", text)
    return text
