"""A round whose reports are made elsewhere: export the blind cases, import the reports."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallygate.bench.cases import load_cases
from tallygate.bench.rounds import context, finishing, usage
from tallygate.bench.rounds.asking import collect
from tallygate.bench.rounds.attestation import sign
from tallygate.bench.rounds.blinding import prepare
from tallygate.bench.rounds.design import Layout, second_tries
from tallygate.bench.rounds.gating import Gatekeeper
from tallygate.bench.rounds.launch import answer_keys, proofs_sandboxed, require_price
from tallygate.bench.rounds.page import write_page
from tallygate.bench.rounds.planning import full_design, require_empty, signing_key, write_design
from tallygate.bench.rounds.record import (
    ANSWERED,
    ANSWERS,
    DESIGN,
    PROMPT,
    REPORTS,
    SECOND_PROMPT,
    Record,
    Task,
    cleaned,
    scrub,
)
from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.progress import say

_COPIES = "blind"
_PLACE = "exported-to"
_SHARED_USAGE = "usage.json"


def export(layout: Layout, per_context: int, out: Path, mapping: Path) -> Record:
    """`mapping` keeps the design and untouched copies, so the cases may change meanwhile."""
    _require_room(per_context, out, mapping)
    about = {
        "measurement": True,
        "adjudicator": {"name": "imported"},
        "blindness": {"sandboxed": False, "how": "not stated"},
    }
    design = full_design(layout, load_cases(layout.cases), layout.run_seeds(), per_context, about)
    record = write_design(mapping, design)
    prepare(record, layout.cases, mapping / _COPIES)
    return _lay_out(record, out)


def export_feedback(
    round_: Path, first_mapping: Path, per_context: int, out: Path, mapping: Path
) -> Record:
    """The answers that the gate did not uphold, each with its reasons, for a second try.

    `mapping` gets all the first answers, so that importing the second gives a whole round.
    """
    first, exported = Record.open(round_), _open_mapping(first_mapping)
    if first.design["arm"].get(context.FEEDBACK):
        raise UsageError(f"{round_} has had its second tries", "Name the round of first answers.")
    if any(first.design[name] != exported.design[name] for name in ("tasks", "cases", "arm")):
        raise UsageError(
            f"{round_} was not imported with {first_mapping}", "Correct --first-mapping."
        )
    _require_room(per_context, out, mapping)
    if not (refused := list(filter(first.was_refused, first.tasks))):
        say("the gate upheld every answer, so there is nothing to hand back before the import")
    arm = first.design["arm"] | {context.FEEDBACK: True}
    again = [task.to_json() for task in second_tries(first.design, refused, per_context)]
    record = write_design(mapping, first.design | {"arm": arm, "secondTries": again})
    _copy_answers(round_, mapping, PROMPT)
    shutil.copytree(first_mapping / _COPIES, mapping / _COPIES)
    return _lay_out(record, out)


def _require_room(per_context: int, out: Path, mapping: Path) -> None:
    if per_context < 1:
        raise UsageError("a context holds at least one case", "Correct --cases-per-context.")
    if (
        mapping.resolve().is_relative_to(out.resolve())
        or mapping.resolve() in out.resolve().parents
    ):
        raise UsageError("the mapping must lie apart from the blind cases", "Correct --mapping.")
    require_empty(out, "--out")
    require_empty(mapping, "--mapping")


def _lay_out(record: Record, out: Path) -> Record:
    write_atomically(record.folder / _PLACE, os.fsencode(out.resolve()))
    for name, tasks in contexts(record).items():
        context.lay_out(record, tasks, record.folder / _COPIES, out / name)
        (out / name / REPORTS).mkdir()
    return record


def _open_mapping(mapping: Path) -> Record:
    exported = Record.open(mapping, finished=False)
    if not (mapping / _PLACE).is_file():
        raise UsageError(f"{mapping} is not an export's mapping", "Name export's --mapping folder.")
    return exported


def _copy_answers(source: Path, target: Path, *more: str) -> None:
    shutil.copytree(source / REPORTS, target / REPORTS)
    for name in (ANSWERS, *more):
        write_atomically(target / name, read_input(source / name))


def contexts(record: Record) -> dict[str, list[Task]]:
    """What an export asks for: the second tries, if it is one of feedback."""
    again = [
        replace(Task.from_json(each), again=True) for each in record.design.get("secondTries", [])
    ]
    grouped: dict[str, list[Task]] = {}
    for task in again if "secondTries" in record.design else record.tasks:
        grouped.setdefault(task.context, []).append(task)
    return dict(sorted(grouped.items()))


def import_reports(
    reports: Path,
    mapping: Path,
    out: Path,
    *,
    model: str,
    blindness: str,
    name: str | None = None,
    instruction: str | None = None,
    redact: Sequence[Path] = (),
    key: Path | None = None,
    price: list[float] | None = None,
    no_sandbox: bool = False,
) -> Record:
    """Reports lie in their context's `reports/`, or all directly in the folder."""
    exported, key = _open_mapping(mapping), signing_key(key)
    if not model.strip() or not blindness.strip():
        raise UsageError("--model and --blindness may not be empty", "Say what was done.")
    require_empty(out, "--out")
    require_price(price)
    confinement = proofs_sandboxed(exported.design["arm"], no_sandbox)
    found = _reports_in(reports, exported, price)

    origin = Path(os.fsdecode(read_input(mapping / _PLACE)))
    roots = {str(root) for root in (origin, reports.absolute(), reports.resolve())}
    places = dict.fromkeys(roots, "<export>") | {str(mapping.absolute()): "<mapping>"}
    places |= {str(path.absolute()): "<folder>" for path in redact}
    told = without_empty(model=model, instruction=instruction and cleaned(instruction, places))
    about = {
        "adjudicator": {"name": name or model} | told,
        "blindness": {"sandboxed": False, "how": cleaned(blindness, places)},
    }
    record = Record(out)
    record.write(DESIGN, exported.design | about | confinement)
    write_atomically(out / PROMPT, read_input(mapping / PROMPT))
    if "secondTries" in exported.design:
        _copy_answers(mapping, out, SECOND_PROMPT)
    keeper = Gatekeeper(record, mapping / _COPIES, [*answer_keys([]), mapping])
    for task, (attempt, report) in found.items():
        own = {f"{root}/{task.context}/{task.blind_id}": "" for root in roots}
        record.keep(task, [attempt], cleaned(report, places | own))
        if attempt["ending"] == ANSWERED:
            record.keep_gate(task, keeper.judge(task, scrub(report, own), places))
    finishing.gate(keeper, finishing.validate(record))
    record = Record(out)
    finishing.score(record)
    write_page(record)
    sign(record, key)
    return record


def _reports_in(
    reports: Path, exported: Record, price: list[float] | None
) -> dict[Task, tuple[Json, str]]:
    found = {}
    for name, tasks in contexts(exported).items():
        # Another export's ids mean other cases, and would be scored against the wrong labels.
        prompt = reports / name / context.PROMPT
        if prompt.is_file() and read_input(prompt) != context.prompt_of(exported, tasks).encode():
            raise UsageError(f"{prompt} is from another export", "Name its own --mapping.")
        inner = reports / name / REPORTS
        folder = inner if inner.is_dir() else reports
        whole = usage.read_usage(inner / _SHARED_USAGE)
        share = {measure: round(value / len(tasks), 8) for measure, value in whole.items()}
        for task in tasks:
            attempt, report = collect(folder, task)
            spent = usage.read_usage(folder / f"{task.stem}{usage.SUFFIX}") or share
            found[task] = attempt | without_empty(usage=usage.priced(spent, price)), report
    if found and all(attempt["ending"] == "missing" for attempt, _ in found.values()):
        example = next(iter(found))
        raise CannotMeasure(
            f"{reports} holds no report",
            f"One would be {example.context}/reports/{example.stem}.md.",
        )
    return found
