"""The steps after the answers: validate, gate, score."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from tallygate import __version__
from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.asking import judged
from tallygate.bench.rounds.gating import Gatekeeper
from tallygate.bench.rounds.record import ANSWERED, Record
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.files import write_atomically

if TYPE_CHECKING:
    from tallygate.bench.rounds.scoring import Round


def validate(record: Record) -> Json:
    """Every task's attempts. The last counts as answered only if its kept report is valid."""
    answers = {}
    for task in record.tries:
        *earlier, last = record.attempts(task) or [{"ending": "missing"}]
        last = last | judged(record.report(task)) if last["ending"] == ANSWERED else last
        answers[task.name] = {"attempts": [*earlier, last]}
    return answers


def gate(keeper: Gatekeeper, answers: Json) -> None:
    """Records the gate's word on every answer. Most have had it since they were given."""
    record = keeper.record
    for task in record.tries:
        if answers[task.name]["attempts"][-1]["ending"] == ANSWERED:
            known = record.entry(task).get("gate")
            answers[task.name]["gate"] = known or keeper.judge(task, record.report(task))
    about = {"version": __version__, "checks": keeper.about}
    document = {"schemaVersion": names.SCHEMA_VERSION, "gate": about, "answers": answers}
    record.write(names.ANSWERS, document)
    shutil.rmtree(record.folder / names.JOURNAL, ignore_errors=True)


def score(record: Record) -> None:
    from tallygate.bench.rounds.loading import from_record

    for name, data in from_record(record).derived_files().items():
        write_atomically(record.folder / name, data)


def write_scores(scored: "Round", source: Path, out: Path) -> None:
    """The tables and the page of `bench score`, which must not replace what it read."""
    from tallygate.bench.rounds.page import page_of

    files = scored.derived_files()
    files[names.PAGE] = page_of(scored, Record(source) if source.is_dir() else None)
    if (out / names.DESIGN).exists() or source.resolve() in {(out / n).resolve() for n in files}:
        raise UsageError(f"{out} holds a round or the verdicts", "Name another folder with --out.")
    for name, data in files.items():
        write_atomically(out / name, data)
