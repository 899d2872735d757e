"""Which statements of a change to watch, and what the run said of them."""

from collections.abc import Iterator
from dataclasses import dataclass

from tallygate.analysis.functions import functions_in
from tallygate.analysis.roles import Roles
from tallygate.analysis.syntax import language_of, parse
from tallygate.core.facts import NOT_ENTERED, Evidence, Fact, Gap
from tallygate.core.git import Tree
from tallygate.core.text import as_git_numbers_it, clip, counted, split_lines
from tallygate.producers.runs.crossing import Crossing
from tallygate.producers.runs.facts import FILE_COVERAGE, LINES, AddedLine, FileCoverage, Lines
from tallygate.runner.bed import Watched
from tallygate.runner.hits import COPY_LOADED, LOADED, Hits
from tallygate.runner.statements import MEASURED, statements_on

_FILES = 400
_QUOTED = 1000


@dataclass(frozen=True)
class Watch:
    family: str
    changed: list[int]
    others: list[int]
    """The rest of the functions that hold those."""
    added: list[AddedLine]


def watches(crossing: Crossing) -> dict[str, Watch]:
    change, found = crossing.change, {}
    for file in crossing.sources:
        language = language_of(file.path)
        if not file.new_path or not language or language.family not in MEASURED:
            continue
        source = parse(file.path, change.new_bytes(file))
        if not source or file.path.endswith(language.declarations_only):
            continue
        hunks = change.hunks(file)
        added = {line for hunk in hunks for line in hunk.added}
        touched = added | {hunk.added.start for hunk in hunks if not hunk.added}
        spans = (range(each.line, each.end_line + 1) for each in functions_in(source))
        around = {line for span in spans if not touched.isdisjoint(span) for line in span}
        changed = set(statements_on(source, added))
        others = set(statements_on(source, around)) - changed
        rows = split_lines(as_git_numbers_it(change.new_bytes(file)))
        shown = [n for n in sorted(added | changed)[:_QUOTED] if n <= len(rows)]
        quoted = [AddedLine(number=number, text=clip(rows[number - 1])) for number in shown]
        found[file.path] = Watch(language.family, sorted(changed), sorted(others), quoted)
    return found


def all_statements(tree: Tree) -> dict[str, list[int]]:
    """Of the production code in a tree. Nothing if there is too much of it to watch."""
    roles = Roles(tree)
    paths = [
        path
        for path in tree.paths
        if (language := language_of(path)) and language.family in MEASURED
        if not path.endswith(language.declarations_only) and roles.of(path) == "source"
    ]
    parsed = ((path, parse(path, tree.read(path))) for path in paths if not paths[_FILES:])
    return {
        path: sorted(statements_on(source, range(1, source.data.count(b"\n") + 2)))
        for path, source in parsed
        if source
    }


def file_coverage(watched: Watched, hits: Hits, command: str) -> Iterator[Fact[FileCoverage]]:
    for path, lines in watched.items():
        if LOADED in (reached := hits.get(path, {})) and lines:
            executed = sum(str(line) in reached for line in lines)
            said = f"the tests execute {executed} of {counted(len(lines), 'statement')}"
            detail = FileCoverage(executed=executed, missed=len(lines) - executed)
            yield FILE_COVERAGE.fact(said, Evidence(path), command, detail)


def coverage(watched: dict[str, Watch], hits: Hits, command: str) -> Iterator[Fact[Lines] | Gap]:
    for path, watch in watched.items():
        reached = hits.get(path, {})
        if set(reached) == {COPY_LOADED}:
            reason = (
                "the tests import an installed copy of this file, and not the one in the change. "
                "Install the project in editable mode, as with `pip install -e .`."
            )
            yield Gap("test_run", reason, "wrong-code", path, transient=True)
        elif watch.family in hits or watch.family == "go":
            yield _fact(path, watch, reached, command)
        elif watch.changed:
            reason = (
                f"coverage was not measured, since no {watch.family} process took the probe. "
                "It needs Node 20.16 or newer, or a command that keeps $PYTHONPATH."
            )
            yield Gap("line_coverage", reason, NOT_ENTERED, path)


def _fact(path: str, watch: Watch, reached: dict[str, list[str]], command: str) -> Fact[Lines]:
    executed = [line for line in watch.changed if str(line) in reached]
    told = {str(line): reached[str(line)] for line in executed if "" not in reached[str(line)]}
    tests = sorted({test for each in told.values() for test in each})
    position = {test: at for at, test in enumerate(tests)}
    detail: Lines = {
        "loaded": bool(reached),
        "executed": executed,
        "missed": [line for line in watch.changed if str(line) not in reached],
        "othersExecuted": [line for line in watch.others if str(line) in reached],
        "othersMissed": [line for line in watch.others if str(line) not in reached],
        "tests": tests,
        "reachedBy": {line: [position[test] for test in each] for line, each in told.items()},
        "added": watch.added,
    }
    said = (
        f"the tests execute {len(executed)} of {counted(len(watch.changed), 'changed statement')}"
    )
    return LINES.fact(said, Evidence(path, next(iter(detail["missed"]), None)), command, detail)
