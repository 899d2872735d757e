"""A round as Snakemake's jobs, and what each of them does.

Answers go straight into the round's own folder. The jobs' outputs are blind copies and receipts,
under keys that are new each time, so Snakemake never meets a half-written file of a killed run.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tallygate.bench.rounds.record import SCORES, Record, read_json
from tallygate.bench.rounds.usage import Budget
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import write_atomically
from tallygate.workflow.jobs import RUNS, Job, JobTable, nonce
from tallygate.workflow.output import held


@dataclass(frozen=True)
class RoundJobs:
    answers: list[str]
    """One output for each answer that is still to be asked for."""
    signed: str
    announced: str


@contextmanager
def only_round_in(folder: Path) -> Iterator[int]:
    with ExitStack() as stack:
        try:
            handle = stack.enter_context(held(folder, wait=False))
        except BlockingIOError:
            raise UsageError(
                f"a round is running in {folder}", "Wait, or name another --out."
            ) from None
        yield handle


def add_round(table: JobTable, settings: Json, pending: list[str]) -> RoundJobs:
    granted = Record(Path(settings["out"])).variables

    def add(step: str, output: str, *inputs: str, **more: str) -> str:
        key = table.add(nonce(), Job(f"{__name__}:{step}", settings | more, inputs, granted))
        return f"{RUNS}/rounds/{key}/{output}"

    copies = add("blind", "blind")
    answers = [add("adjudicate", f"{task}.answer.json", copies, task=task) for task in pending]
    last = add("gate", "gate.json", add("validate", "validate.json", *answers), copies)
    for step in ("score", "report", "sign"):
        last = add(step, f"{step}.json", last)
    if settings["launch"]["golden"]:
        table.jobs["golden"] = Job(f"{__name__}:check", settings)
    return RoundJobs(answers, last, add("announce", "announce.json", last))


def _record(settings: Json) -> Record:
    return Record(Path(settings["out"]))


def _receipt(settings: Json, outputs: list[Path]) -> None:
    write_atomically(outputs[0], canonical({"round": settings["out"]}))


def blind(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds.blinding import prepare

    prepare(_record(settings), Path(settings["cases"]), outputs[0])


def adjudicate(settings: Json, inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds.asking import ask

    record = _record(settings)
    [task] = (task for task in record.tasks if task.name == settings["task"])
    ask(record, task, settings, inputs[0])
    _receipt(settings, outputs)


def validate(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds import finishing

    record = _record(settings)
    if (left := record.pending()) and (why := Budget(**settings["budget"]).why_spent(record)):
        raise CannotMeasure(
            f"the round in {record.folder} stopped with {len(left)} of {len(record.tasks)} "
            f"answers to go: {why}",
            "Its answers are kept. Repeat the command with a larger budget to resume it.",
        )
    write_atomically(outputs[0], canonical(finishing.validate(record)))


def gate(settings: Json, inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds import finishing
    from tallygate.bench.rounds.gating import Gatekeeper

    validated, copies = inputs
    masked = [Path(path) for path in settings["launch"]["masked"]]
    finishing.gate(Gatekeeper(_record(settings), copies, masked), read_json(validated))
    _receipt(settings, outputs)


def score(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds import finishing

    finishing.score(_record(settings))
    _receipt(settings, outputs)


def report(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds.page import write_page

    write_page(_record(settings))
    _receipt(settings, outputs)


def sign(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds import attestation

    attestation.sign(_record(settings), settings["key"] and Path(settings["key"]))
    _receipt(settings, outputs)


def announce(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds.wording import record_rows
    from tallygate.report.terminal import show

    show(record_rows(_record(settings)))
    _receipt(settings, outputs)


def check(settings: Json, _inputs: list[Path], _outputs: list[Path]) -> None:
    scores = read_json(Path(settings["out"], SCORES))
    if scores["shortfalls"] or scores["gate"]["upheld"] != scores["answers"]:
        raise CannotMeasure("golden's answers did not all come through", f"See {settings['out']}.")
