"""Whether the tests of a change do the work of one that it removes, as after a rewrite.

The old test must pass on the head's code. Then the code that it reaches is broken in many small
ways, the parts that are most its own first, and the head's tests must notice all that it does.
"""

from collections.abc import Iterator

from tallygate.analysis.syntax import language_of, parse
from tallygate.core.facts import Fact
from tallygate.core.gate import Facts
from tallygate.core.text import counted
from tallygate.producers.mutants.edits import Edit, edits_in
from tallygate.producers.mutants.facts import STILL_CHECKED, StillChecked
from tallygate.producers.mutants.trying import Bench
from tallygate.producers.runs.facts import COMPARED
from tallygate.producers.runs.lines import all_statements
from tallygate.producers.runs.study import Study, is_failing
from tallygate.producers.tests.facts import KINDS
from tallygate.runner.adapting import Choice

_BREAKAGES, _FEWEST, _REMOVALS = 24, 2, 5


def still_checked(study: Study, bench: Bench, facts: Facts) -> Iterator[Fact[StillChecked]]:
    passing = [
        name
        for each in facts["runs"].of(COMPARED)
        if each.detail.get("onHeadCode") == "pass" and each.detail.get("replaced")
        for name in each.detail["tests"]
    ]
    removals = facts["tests"].of(KINDS["test_removed"]) if passing else []
    for removal in [each for each in removals if not each.detail["removedSubjects"]][:_REMOVALS]:
        path, written = removal.evidence.file, removal.detail.get("tests", [])
        names = {
            name: test.qualified_name
            for name in passing
            if (test := study.before.test_of(name)) and test.path == path
            if test.qualified_name in written
        }
        if set(names.values()) != set(written) or not names:
            continue
        if number := _inherited(study, bench, path, names):
            said = (
                f"{written[0]} is removed, but passes on the new code, and the new tests notice "
                f"all {counted(number, 'breakage')} that it notices"
            )
            detail: StillChecked = {"tests": written, "removal": removal.id, "breakages": number}
            yield STILL_CHECKED.fact(said, removal.evidence, study.again, detail)


def _family(path: str) -> str:
    return language.family if (language := language_of(path)) else ""


def _inherited(study: Study, bench: Bench, path: str, names: dict[str, str]) -> int:
    """How many breakages the old tests notice, or 0 unless the head's notice every one."""
    tree, layer = study.change.after, study.crossing.base_tests
    watched = {p: lines for p, lines in all_statements(tree).items() if _family(p) == _family(path)}
    sources = {each: source for each in watched if (source := parse(each, tree.read(each)))}
    ids = tuple(sorted(set(map(study.before.id_of, names))))
    probed = study.bed.run(study.change.head, layer, Choice((path,)), watched=watched)
    ranked: list[tuple[int, Edit]] = []
    for each, source in sources.items():
        reached = {
            int(line): len(tests)
            for line, tests in probed.hits.get(each, {}).items()
            if not path.endswith(".py") or not {"", *ids}.isdisjoint(tests)
        }
        edits = edits_in(each, source, [line for line in reached if line > 0])
        ranked += [(reached[edit.statement], edit) for edit in edits if edit.function]
    ranked.sort(key=lambda pair: (pair[0], pair[1].rank))
    old = Choice((path,), ids if path.endswith(".py") else ())
    new = study.choice(map(study.after.file_of, study.new))
    patience = 5 + 3 * study.probed.seconds

    def compared(edit: Edit) -> str:
        broken = {edit.path: edit.applied_to(sources[edit.path].data)}
        before = bench.run(layer | broken, old, patience)
        if not any(is_failing(before, name) for name in names):
            return "neither"
        return "both" if bench.verdict(bench.run(broken, new, patience)) == "noticed" else "lost"

    found = bench.each(compared, [edit for _, edit in ranked[:_BREAKAGES]])
    number = found.count("both")
    return number if number >= _FEWEST and not {None, "lost"} & set(found) else 0
