"""The helpers and constants whose change may alter a test that is itself left alone."""

from collections import defaultdict

from tallygate.analysis.terms import same_tree
from tallygate.core.regexes import lazy_regex
from tallygate.producers.tests.sides import Side
from tallygate.producers.tests.suites import Suite, Test
from tallygate.producers.tests.suites.cases import rows

WORD = lazy_regex(r"[\w$]+")


def redefined(before: Side, after: Side) -> set[str]:
    """The names of those that changed, and of those that use them."""
    old, new = (
        {(name, tuple(texts)) for each in side.changed for name, texts in each.definitions.items()}
        for side in (before, after)
    )
    was, now = _helpers(before), _helpers(after)
    changed = {name for name, _ in old ^ new if _matters(was[name], now[name])}
    uses = [(name, set(WORD.findall(" ".join(texts)))) for name, texts in new]
    while more := {name for name, used in uses if name not in changed and used & changed}:
        changed |= more
    return changed


def is_reformatted(old: Test, new: Test) -> bool:
    return old.header == new.header and same_tree(old.function, new.function)


def _helpers(side: Side) -> dict[str, list[tuple[Suite, Test]]]:
    found = defaultdict(list)
    for suite in side.changed:
        for helper in suite.helpers:
            found[helper.name].append((suite, helper))
    return found


def _matters(was: list[tuple[Suite, Test]], now: list[tuple[Suite, Test]]) -> bool:
    if not was and not now:
        return True
    pairs = zip(was, now, strict=False)
    if len(was) == len(now) and all(is_reformatted(old, new) for (_, old), (_, new) in pairs):
        return False
    return not all(_only_prepares(*each) for each in (*was, *now))


def _only_prepares(suite: Suite, helper: Test) -> bool:
    """Whether it decides nothing, so that the many tests which call it need not be followed.

    That can be told only in Go and Rust, where a helper cannot patch the code under test.
    """
    style = suite.conventions
    if not (style.unwrap_asserts or style.reports_to_handle) or helper.header:
        return False
    if {"recover", "catch_unwind"} & helper.function.mentions.keys():
        return False
    checks_its_steps = all(
        (each.spelling == "unwrap" or (each.kind == "null" and style.reports_to_handle))
        and each.subject.op in ("call", "index")
        for each in helper.assertions
    )
    is_table = rows(helper.function.body, suite.lookup) is not None
    return checks_its_steps and not helper.markers and not is_table
