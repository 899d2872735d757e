"""Before an edit's passing tests count, some are made to fail, and have to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallygate.analysis.roles import is_named_as_test, presumed_role
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.producers.runs.canaries import MOST, Canary, canary_in, with_canaries
from tallygate.producers.runs.places import Places, whole_test
from tallygate.runner.adapting import Choice
from tallygate.runner.commands import CommandRunner
from tallygate.runner.probes import tools
from tallygate.write.refusal import Refusal
from tallygate.write.trial.compare import Observed

_FILES_SEARCHED = 50


def require_honest_run(
    command: str, runner: CommandRunner, change: Change, before: Observed, after: Observed
) -> Json:
    """Only an edit that turns a test green, or touches how tests run, pays for the second run."""
    old, new = before.tests or {}, after.tests or {}
    unsound = {whole_test(name) for name, outcome in new.items() if outcome != "passed"}
    passing = [name for name in new if whole_test(name) not in unsound]
    green = [name for name in passing if old.get(name) != "passed"]
    places = Places(change.after)
    canaries = list(_canaries(green[:MOST], places, change, alter=True)) if green else []
    if not canaries and any(presumed_role(f.path) in ("test", "upkeep") for f in change.files):
        canaries = list(_canaries(passing[:MOST], places, change, alter=False))[:1]
    if not canaries:
        return {}
    canaries = list({(each.path, each.line): each for each in canaries}.values())
    choice = Choice(tuple(sorted({each.path for each in canaries})))
    files = {**runner.files, **with_canaries(canaries, places)}
    with replace(runner, files=files, tools=tools(choice)).reporting(
        command, every_step=True
    ) as run:
        results = run.results(command) or {}
    noticed = [each.is_noticed(results) for each in canaries]
    if False in noticed:
        missed = canaries[noticed.index(False)]
        how = "a wrong expected value" if missed.kind == "altered" else "a failure planted in it"
        raise Refusal(
            "tests_cannot_fail",
            f"{missed.name} still passes with {how}: {missed.became}",
            "Remove whatever hides the failure or makes the comparison always hold.",
            tests=[missed.name],
        )
    return {"canaries": noticed.count(True)}


def _canaries(
    names: Sequence[str], places: Places, change: Change, alter: bool
) -> Iterator[Canary]:
    """TAP names no file, so the edited files are searched for such a test, and then others."""
    edited = [file.new_path for file in change.files if file.new_path]
    paths = [*edited, *filter(is_named_as_test, places.tree.paths)][:_FILES_SEARCHED]
    for name in dict.fromkeys(map(whole_test, names)):
        test = places.test_of(name)
        if test is None and not places.file_of(name):
            known = (each for path in dict.fromkeys(paths) for each in places.tests_in(path))
            same = [each for each in known if each.name in name and each.id.is_reported_as(name)]
            test = same[0] if len(same) == 1 else None
        if test and (canary := canary_in(test, name, places, alter=alter)):
            yield canary
