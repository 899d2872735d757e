"""The coverage that the runs measured, for the producers that otherwise read the caller's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tallygate.core.errors import UsageError
from tallygate.core.facts import FactReport
from tallygate.core.git import Tree
from tallygate.core.producer import Context
from tallygate.producers.runs.facts import LINES


@contextmanager
def coverage_report(context: Context) -> Iterator[Path | None]:
    """The one that the caller names, or else an lcov file of the functions that changed."""
    if named := context.options["coverage"]:
        yield Path(named)
        return
    records = []
    for fact in context.facts.get("runs", FactReport()).of(LINES):
        lines = fact.detail
        hits = dict.fromkeys(lines["missed"] + lines["othersMissed"], 0)
        hits |= dict.fromkeys(lines["executed"] + lines["othersExecuted"], 1)
        if hits and fact.evidence.file.endswith(".py"):
            hits = (
                dict.fromkeys(_definitions(context, fact.evidence.file), int(lines["loaded"]))
                | hits
            )
        rows = "".join(f"DA:{line},{hits[line]}\n" for line in sorted(hits))
        records += [f"SF:{fact.evidence.file}\n{rows}end_of_record\n"] if rows else []
    if not records:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        (file := Path(folder, "lcov.info")).write_text("".join(records), errors="replace")
        yield file


def measured_tree(context: Context) -> Tree | None:
    """The files that the caller's report is of, if they are not those of the head."""
    commit = context.options.get("coverage_at")
    if not commit or not context.options["coverage"]:
        return None
    # A name could move while the cache key stays the same.
    if context.change.repo.resolve(commit) != commit:
        raise UsageError(
            f"--coverage-at is '{commit}', which is not the whole id of a commit",
            "Give what `git rev-parse` prints for it.",
        )
    return context.change.repo.tree(commit)


def _definitions(context: Context, path: str) -> list[int]:
    """A report of Python lists each `def`, which runs when its module is loaded."""
    from tallygate.analysis.functions import functions_in
    from tallygate.analysis.syntax import parse

    source = parse(path, context.change.after.read(path))
    return [function.line for function in functions_in(source)] if source else []
