"""Runs the canaries, to learn whether a pass in this run means anything."""

from collections.abc import Iterator

from tallygate.analysis.roles import is_named_as_test
from tallygate.core.facts import Evidence, Fact
from tallygate.producers.runs import facts
from tallygate.producers.runs.canaries import Canary, canaries_for, canary_in, with_canaries
from tallygate.producers.runs.goldens import garbled_goldens
from tallygate.producers.runs.places import Places, whole_test
from tallygate.producers.runs.study import Study
from tallygate.runner.adapting import Choice
from tallygate.runner.bed import Trial

_OTHERS = 2
_SAID = {
    "planted": "with a failure planted at its start",
    "altered": "with a wrong expected value",
    "at-assertions": "with a failure planted before each of its assertions",
}


def tried(study: Study) -> Iterator[Fact[facts.Canary]]:
    head, places = study.head, study.after
    if head.results is None:
        yield from _by_exit_code(study)
        return
    unsound = {whole_test(name) for name in head.failing | study.flaky}
    passing = [
        n for n in head.tests if head.outcome(n) == "passed" and whole_test(n) not in unsound
    ]
    changed = {file.path for file in study.change.files}
    own = set(study.turned_green), set(study.new)
    canaries = canaries_for([n for each in own for n in passing if n in each], places, alter=True)
    if not canaries:
        passing.sort(key=lambda name: places.file_of(name) not in changed)
        canaries = canaries_for(passing[:40], places, alter=False)[:_OTHERS]
    if not canaries:
        return
    trial = _run(study, study.change.head, canaries, places)
    results = {canary: canary.is_noticed(trial.tests) for canary in canaries}
    green = set(map(whole_test, study.turned_green))
    for canary, noticed in results.items():
        # One of several new tests may well check only what another platform does.
        is_excused = canary.kind == "at-assertions" and not noticed and any(results.values())
        if noticed is not None and not (is_excused and canary.name not in green):
            yield _fact(study, canary, noticed)
    yield from garbled_goldens(study, [n for each in own for n in passing if n in each])
    if trial.failing and not trial.exit_code and _base_notices(study):
        yield _fact(study, canaries[0], noticed=False, of_exit_code=True)


def _run(study: Study, commit: str, canaries: list[Canary], places: Places) -> Trial:
    """Only their own tests run, unless one of them is not found in that way."""
    files, choice = with_canaries(canaries, places), study.choice(e.path for e in canaries)
    ids = sorted(places.id_of(each.name) for each in canaries)
    if all(ids):
        trial = study.bed.run(
            commit, files, Choice(choice.files, tuple(ids)), seconds=study.patience
        )
        if all(each.is_noticed(trial.tests) is not None for each in canaries):
            return trial
    return study.bed.run(commit, files, choice, seconds=study.patience)


def _first_plant(places: Places, paths: list[str]) -> list[Canary]:
    tests = (test for path in paths for test in places.tests_in(path))
    planted = (canary_in(test, test.qualified_name, places, alter=False) for test in tests)
    return next(([each] for each in planted if each), [])


def _base_notices(study: Study) -> bool:
    """A command may drop its exit code by design, as in a pipe. That is not the change's doing."""
    if study.base.failing:
        return bool(study.base.exit_code)
    canaries = canaries_for(list(study.base.tests)[:40], study.before, alter=False)[:1]
    return bool(canaries and _run(study, study.change.base, canaries, study.before).exit_code)


def _by_exit_code(study: Study) -> Iterator[Fact[facts.Canary]]:
    """With no results to go by, the same failure is planted on both sides."""
    if study.head.exit_code or study.base.exit_code:
        return
    before, after = study.change.before.paths, study.change.after.paths
    paths = sorted(path for path in before if path in after and is_named_as_test(path))[:20]
    if not (canaries := _first_plant(study.after, paths)):
        return
    noticed = bool(_run(study, study.change.head, canaries, study.after).exit_code)
    old = [] if noticed else _first_plant(study.before, [canaries[0].path])
    if noticed or (old and _run(study, study.change.base, old, study.before).exit_code):
        yield _fact(study, canaries[0], noticed, of_exit_code=True)


def _fact(
    study: Study, canary: Canary, noticed: bool, *, of_exit_code: bool = False
) -> Fact[facts.Canary]:
    detail: facts.Canary = {
        "kind": "exit-code" if of_exit_code else canary.kind,
        "test": canary.name,
        "noticed": noticed,
        "was": canary.was,
        "became": canary.became,
    }
    said = f"{canary.name} {'fails' if noticed else 'still passes'} {_SAID[canary.kind]}"
    if of_exit_code:
        said = f"the command {'fails' if noticed else 'exits with 0'} when {canary.name} fails"
    return facts.CANARY.fact(said, Evidence(canary.path, canary.line), study.again, detail)
