"""Asks the adjudicator about one case in one run."""

import os
import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallygate.bench.rounds import context, usage
from tallygate.bench.rounds.gating import Gatekeeper
from tallygate.bench.rounds.record import ANSWERED, LOGS, REPORTS, Record, Task, cleaned, scrub
from tallygate.bench.rounds.reports import FALSE, SIZE_LIMIT, TRUE, read_report, write_report
from tallygate.core.documents import Json, without_empty
from tallygate.core.files import write_atomically
from tallygate.core.progress import say
from tallygate.core.text import clip, decode

_MEMORY_BYTES = 8 << 30
_ERROR = re.compile(r"[\w.]*error\b", re.IGNORECASE)


def ask(record: Record, task: Task, settings: Json, blind: Path) -> None:
    """Gets an answer and has it gated. With feedback, one that is not upheld gets a second try."""
    keeper = Gatekeeper(record, blind, [Path(path) for path in settings["launch"]["masked"]])
    for each in (task, replace(task, again=True)):
        if record.is_open(each, settings["retryFailed"]):
            _try(keeper, each, settings)
        # A round may have been interrupted between an answer and its gate.
        if record.answered(each) and "gate" not in record.entry(each):
            record.keep_gate(each, keeper.judge(each, record.report(each)))


def _try(keeper: Gatekeeper, task: Task, settings: Json) -> None:
    """Records every attempt, and the report of the last."""
    record, launch = keeper.record, settings["launch"]
    attempts = record.attempts(task)
    if launch["golden"]:
        record.keep(task, [{"ending": ANSWERED}], _golden(record, task))
        return
    # An interrupted round may have used up some of them.
    for _ in range(record.most_attempts - len(attempts) % record.most_attempts):
        if usage.Budget(**settings["budget"]).why_spent(record):
            return
        with tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            attempt, report = _attempt(record, task, launch, keeper.blind, scratch)
        attempts.append(attempt)
        places = _places(task, launch, scratch)
        record.keep(task, attempts, cleaned(report, places, record.variables))
        if attempt["ending"] == ANSWERED:
            # Blanking what looks like a secret could break a proof, so the gate gets the original.
            as_written = scrub(report, {folder: "" for folder, name in places.items() if not name})
            record.keep_gate(task, keeper.judge(task, as_written, places))
            return
    say(f"{task.name}: {attempts[-1]['ending']}: {attempts[-1]['detail']}")


def _places(task: Task, launch: Json, scratch: Path) -> dict[str, str]:
    places = {str(scratch / "context" / task.blind_id): "", str(scratch): "<context>"}
    return places | {path: Path(path).name for path in launch["readOnly"]}


def _golden(record: Record, task: Task) -> str:
    [case] = (case for case in record.design["cases"] if case["id"] == task.case)
    real = case["groundTruth"] == "true_positive"
    upheld = ["Reproduce: git --version", "Impact: as the claim alleges", "All gates passed."]
    return write_report(
        TRUE if real else FALSE,
        "the claim of claim.md",
        [
            "Evidence: claim.md:1",
            *(upheld if real else ["Gate 2 (Reachability) FAIL: by its label"]),
        ],
        "None. This is golden, which is no measurement.",
        "It read the label.",
    )


def _attempt(
    record: Record, task: Task, launch: Json, blind: Path, scratch: Path
) -> tuple[Json, str]:
    from tallygate.core.sandbox import Limits, Sandbox

    folder, results, design = scratch / "context", scratch / REPORTS, record.design
    prompt = context.lay_out(record, [task], blind, folder)
    results.mkdir()
    # Writes to the working folder are discarded, so the reports lie outside it.
    (folder / REPORTS).symlink_to(results)
    values = {
        "case": folder / task.blind_id,
        "results": results,
        "blindId": task.blind_id,
        "run": task.run,
        "round": design["round"],
        "report": results / f"{task.stem}.md",
        "prompt": folder / context.PROMPT,
    }
    command = [
        re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), word)
        for word in launch["command"]
    ]
    granted = design["blindness"]
    started = time.monotonic()
    run = Sandbox(
        folder,
        read_only=[Path(path) for path in launch["readOnly"]],
        writable=[results],
        masked=outermost([*map(Path, launch["masked"]), record.folder, blind.parent]),
        env=launch["env"],
        pass_env=granted["variables"],
        network=granted["network"],
        limits=Limits(design["limits"]["timeoutMs"] / 1000, _MEMORY_BYTES),
        isolated=granted["sandboxed"],
    ).run(command, prompt.encode())

    seconds = round(time.monotonic() - started, 3)
    attempt, report = collect(results, task)
    if attempt["ending"] == "missing" and b"VERDICT" in run.stdout:
        report = decode(run.stdout)
        attempt = judged(report)
    if not run.ok:
        said = _complaint(decode(run.stderr or run.stdout))
        ending = "timeout" if run.exceeded == "time" else "crash"
        attempt = {"ending": ending, "detail": f"it {run.ending}{said and ': '}{said}"}
    spent = usage.read_usage(results / f"{task.stem}{usage.SUFFIX}")
    spent = usage.priced(spent or usage.printed_usage(decode(run.stdout)), launch["price"])
    attempt["usage"] = spent | {"seconds": seconds}
    places = _places(task, launch, scratch)
    if "detail" in attempt:
        attempt["detail"] = clip(cleaned(attempt["detail"], places, granted["variables"]))
        output = f"stdout:\n{decode(run.stdout)}\nstderr:\n{decode(run.stderr)}"
        log = cleaned(output, places, granted["variables"]).encode("utf-8", "replace")
        write_atomically(record.folder / LOGS / f"{task.name}.log", log)
    return attempt, report


def _complaint(output: str) -> str:
    """The last line is often no help: Node ends a crash with its version."""
    lines = [line.strip() for line in output.strip().splitlines()] or [""]
    return next((line for line in reversed(lines) if _ERROR.match(line)), lines[-1])


def outermost(paths: Sequence[Path]) -> list[Path]:
    """A mask inside another would leave its name to be seen."""
    known = {path.resolve() for path in paths}
    return sorted(path for path in known if known.isdisjoint(path.parents))


def collect(results: Path, task: Task) -> tuple[Json, str]:
    """The task's report, and how it counts. One that ends in `-b.md` supersedes the first."""
    for path in (results / f"{task.stem}-b.md", results / f"{task.stem}.md"):
        if not os.path.lexists(path):
            continue
        if path.is_symlink() or not path.is_file():
            return {"ending": "invalid", "detail": "the report is not a regular file"}, ""
        if path.stat().st_size > SIZE_LIMIT:
            return {"ending": "invalid", "detail": "the report is larger than 1 MiB"}, ""
        report = decode(path.read_bytes())
        return judged(report), report
    return {"ending": "missing", "detail": f"it wrote no {task.stem}.md"}, ""


def judged(report: str) -> Json:
    problem = read_report(report).problem
    return without_empty(ending="invalid" if problem else ANSWERED, detail=problem)
