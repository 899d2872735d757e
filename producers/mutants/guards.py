"""Whether a guard that a change rewrites is still checked, where reading could not tell.

A guard that was loosened may pass its test too, so a pass is not enough. All of this must hold:

- On the base, the tests notice every way of making the guard do less.
- Those tests, as the base has them, pass on the head. They execute all that took the guard's place,
  and notice every way of making that do less. So it has no exception that they do not know.
- The change does not swap a pattern or a constant of the guard for another.
- With their inputs varied, the tests pass on the head wherever they pass on the base.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tallygate.analysis.functions import functions_in
from tallygate.analysis.syntax import Source, language_of, parse
from tallygate.core.facts import Evidence, Fact, FactReport
from tallygate.core.git import Tree
from tallygate.core.sandbox.layers import Files
from tallygate.core.text import counted
from tallygate.producers.history.facts import DELETION, DISABLEMENT, PROTECTION
from tallygate.producers.mutants.edits import Edit
from tallygate.producers.mutants.facts import GUARD_CHECKED, GuardChecked
from tallygate.producers.mutants.loosening import TAKEN_OUT, constants_on, loosenings
from tallygate.producers.mutants.trying import Bench, choice_of
from tallygate.producers.runs.study import Study
from tallygate.producers.runs.variants import varied
from tallygate.runner.adapting import Choice
from tallygate.runner.bed import Trial
from tallygate.runner.statements import MEASURED, statements_on

_GUARDS, _BREAKAGES = 3, 30

Lines = dict[str, set[int]]


@dataclass
class _Guard:
    """What the change takes of one security fix."""

    lines: Lines = field(default_factory=dict)
    facts: list[str] = field(default_factory=list)
    is_lost: bool = False
    """Whether reading showed a way round it, which no test can talk away."""


def guards_checked(study: Study, bench: Bench, history: FactReport) -> Iterator[Fact[GuardChecked]]:
    in_doubt = [(fix, g) for fix, g in _guards(history).items() if g.lines and not g.is_lost]
    # A guard may have moved into data, or into a language in which nothing is broken.
    if not in_doubt or any(
        file.new_path not in (None, *study.watches) for file in study.crossing.sources
    ):
        return
    for fix, guard in in_doubt[:_GUARDS]:
        if detail := _Proof(study, bench, guard).found():
            said = (
                f"the guard of {fix[:12]} is rewritten, and {detail['tests'][0]} still holds it: "
                f"the base's tests notice all {counted(detail['old'], 'breakage')} of the old code "
                f"and all {detail['new']} of the new, and both sides agree on "
                f"{counted(detail['variants'], 'variant')} of their input"
            )
            path = min(guard.lines)
            place = Evidence(path, min(guard.lines[path]))
            yield GUARD_CHECKED.fact(said, place, study.again, detail)


def _guards(history: FactReport) -> dict[str, _Guard]:
    found: dict[str, _Guard] = {}
    for fact in history.of(DELETION, DISABLEMENT):
        if fact.detail["classification"] != "security":
            continue
        guard = found.setdefault(fact.evidence.commit or "", _Guard())
        guard.facts.append(fact.id)
        guard.is_lost |= fact.detail.get("reverted", False)
        for line in (e for e in fact.detail["lines"] if e["partOfFix"] and e["role"] == "source"):
            guard.is_lost |= line.get("flow") == "lost" or line["fate"] == "disabled"
            if line["fate"] in ("deleted", "rewritten") and line.get("flow") not in (
                "kept",
                "gone",
            ):
                guard.lines.setdefault(line["file"], set()).add(line["line"])
    for each in history.of(PROTECTION):
        if "grounds" in each.detail.get("origin", {}):
            guard = found.setdefault(each.evidence.commit or "", _Guard())
            guard.facts.append(each.id)
            guard.is_lost |= each.detail["state"] in ("lost", "optional") or each.detail["newPath"]
            for position in each.detail["lines"]:
                guard.lines.setdefault(position["file"], set()).add(position["line"])
    return found


def _sources(tree: Tree, lines: Lines) -> dict[str, Source]:
    paths = (p for p in lines if (language := language_of(p)) and language.family in MEASURED)
    return {path: source for path in paths if (source := parse(path, tree.read(path)))}


def _constants(sources: dict[str, Source], lines: Lines) -> set[str]:
    return {each for path, source in sources.items() for each in constants_on(source, lines[path])}


def _passing(trial: Trial) -> set[str]:
    return {name for name in trial.tests if trial.outcome(name) == "passed"}


class _Proof:
    def __init__(self, study: Study, bench: Bench, guard: _Guard) -> None:
        self.study, self.bench, self.guard = study, bench, guard
        self.base, self.head = study.change.base, study.change.head
        self.old = _sources(study.change.before, guard.lines)
        self.layer = study.crossing.base_tests
        self.choice = Choice()

    def found(self) -> GuardChecked | None:
        if len(self.old) < len(self.guard.lines) or not self._choose_tests():
            return None
        before = self._noticing(self.base, {}, self.old, self.guard.lines)
        holding = {name for edit in before if edit.rank == TAKEN_OUT for name in before[edit]}
        if not holding or not (lines := self._replacement(set().union(*before.values()))):
            return None
        new = _sources(self.study.change.after, lines)
        was, now = _constants(self.old, self.guard.lines), _constants(new, lines)
        # No set of tests shows that two patterns refuse the same.
        if was - now and now - was:
            return None
        after = self._noticing(self.head, self.layer, new, lines)
        if not holding <= set().union(*after.values()) or not (
            variants := self._agree(holding, was | now)
        ):
            return None
        return {
            "tests": sorted(holding),
            "doubts": sorted(self.guard.facts),
            "old": len(before),
            "new": len(after),
            "variants": variants,
        }

    def _run(self, commit: str, files: Files) -> Trial:
        return self.study.bed.run(commit, files, self.choice, seconds=self.study.patience)

    def _choose_tests(self) -> bool:
        """Those that reach the guard on the base. False if none does."""
        lines = self.guard.lines
        watched = {path: sorted(statements_on(self.old[path], lines[path])) for path in lines}
        hits = self.study.bed.run(self.base, watched=watched).hits
        reaching = {
            test
            for path, statements in watched.items()
            for line in statements
            for test in hits.get(path, {}).get(str(line), ())
        }
        # What runs as a module loads belongs to no test, and serves those that reach the rest.
        self.choice = choice_of(reaching - {""})
        return bool(reaching) or not any(watched.values())

    def _noticing(
        self, commit: str, layer: Files, sources: dict[str, Source], lines: Lines
    ) -> dict[Edit, set[str]]:
        """The tests that notice each breakage. Empty unless every one is noticed."""
        edits = [e for path in sources for e in loosenings(path, sources[path], lines[path])]
        if len(edits) > _BREAKAGES:
            return {}
        sound = _passing(self._run(commit, layer))
        trials = self.bench.each(
            lambda e: self._run(commit, {**layer, e.path: e.applied_to(sources[e.path].data)}),
            edits,
        )
        found = [sound & trial.failing if trial else set() for trial in trials]
        return dict(zip(edits, found, strict=True)) if all(found) else {}

    def _replacement(self, tests: set[str]) -> Lines:
        """The added lines that those tests pass through. Empty if they fail, or miss a branch."""
        study = self.study
        trial = study.bed.run(self.head, self.layer, self.choice, watched=study.watched)
        if not tests <= _passing(trial) & _passing(study.head) or tests & study.flaky:
            return {}
        found: Lines = {}
        for file in study.crossing.sources:
            reached = {int(line) for line in trial.hits.get(file.path, {})}
            if not reached or not (source := parse(file.path, study.change.new_bytes(file))):
                continue
            added = {line for hunk in study.change.hunks(file) for line in hunk.added}
            spans = [range(each.line, each.end_line + 1) for each in functions_in(source)]
            entered = {
                n for span in spans if not reached.isdisjoint(span[1:] or span) for n in span
            }
            if entered & set(study.watches[file.path].changed) - reached:
                return {}
            found[file.path] = added - ({n for span in spans for n in span} - entered)
        return found

    def _agree(self, holding: set[str], hints: set[str]) -> int:
        """How many variants of the tests pass on the base. 0 if one of them fails on the head."""
        study = self.study
        known = filter(None, map(study.before.test_of, sorted(holding)))
        copies = varied(list(dict.fromkeys(known)), study.change.before, hints)
        self.choice = study.choice(copies.files)
        passed = set(filter(copies.of, _passing(self._run(self.base, copies.files))))
        if passed and passed <= _passing(self._run(self.head, self.layer | copies.files)):
            return len(passed)
        return 0
