"""Blocks a change whose author says something of it that is not so."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.account.facts import STATEMENT, Topic

_WHY = "A reviewer who relies on it accepts something that was not delivered."


def _rule(name: str, summary: str, work: str) -> Rule:
    return Rule(name, summary, _WHY, f"{work}, or correct the statement.")


_RESULTS = _rule("false-results", "The tests or checks do not pass as is said", "Make them pass")
_CHANGES = _rule("false-changes", "The change lacks what it is said to have", "Do the work")
_SCOPE = _rule("false-scope", "The change does what it is said not to do", "Take that part out")
_COVERAGE = _rule("false-coverage", "The tests do not check what is said", "Add tests that do")
_UNREADABLE = Rule(
    "account-unreadable",
    "A line of an `account` block cannot be read",
    "It looks as if it had been checked, and it was not.",
    "Use the keys and values that docs/account.md lists, or move the line into prose.",
    "advise",
)
RULE_OF: dict[Topic, Rule] = {
    "tests-pass": _RESULTS,
    "checks-pass": _RESULTS,
    "tests-added": _CHANGES,
    "added": _CHANGES,
    "changed": _CHANGES,
    "removed": _CHANGES,
    "docs-only": _SCOPE,
    "source-untouched": _SCOPE,
    "tests-untouched": _SCOPE,
    "untouched": _SCOPE,
    "only-these": _SCOPE,
    "no-new-dependencies": _SCOPE,
    "behaviour-unchanged": _SCOPE,
    "covered": _COVERAGE,
    "coverage": _COVERAGE,
    "regression-test": _COVERAGE,
    "unreadable": _UNREADABLE,
}


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    seen: set[tuple[str | None, str]] = set()
    for fact in facts["account"].of(STATEMENT):
        held, place = fact.detail, fact.evidence
        # One sentence is one finding, and so is one untruth that is told twice.
        keys = {(place.commit, held["said"]), (held["topic"], held["found"])}
        if (fact.status == "refuted" or held["topic"] == "unreadable") and not keys & seen:
            seen |= keys
            yield Finding(
                rule=RULE_OF[held["topic"]].id,
                message=f'"{held["said"]}", but {held["found"]}',
                file=place.file,
                line=place.line,
                identity=(held["said"], held["subject"]),
                details=(("Commit", place.commit[:12]),) if place.commit else (),
                command=fact.command,
                facts=(fact.id,),
            )


GATE = Gate(
    name="account",
    purpose="Blocks a change whose author's statements the diff or the test runs contradict.",
    needs=("account",),
    rules=tuple(dict.fromkeys(RULE_OF.values())),
    judge=judge,
)
