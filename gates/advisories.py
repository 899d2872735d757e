"""Blocks a change that brings in a dependency version with a known vulnerability."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.advisories.facts import ADVISORY

INTRODUCED = Rule(
    id="exposure-introduced",
    summary="The change pins a version that an advisory covers",
    why="The project was not exposed to this vulnerability before the change.",
    remedy="Pin a version that has the fix.",
)
REMAINS = Rule(
    id="exposure-remains",
    summary="The new version is covered by an advisory, as the old one was",
    why="The change does not cause this exposure, and does not end it.",
    remedy="Consider a version that has the fix.",
    note=True,
)
NOTICE = Rule(
    id="dependency-notice",
    summary="The change pins a package with a notice, such as that it is unmaintained",
    why="It is no known vulnerability, though it may come to be one.",
    remedy="Read the notice, and consider another package.",
    mode="advise",
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    for fact in facts["advisories"].of(ADVISORY):
        detail = fact.detail
        details = {
            "Summary": detail["summary"],
            "Also known as": ", ".join(detail["aliases"]),
            "Fixed in": ", ".join(detail["fixedIn"]),
        }
        rule = NOTICE if "notice" in detail else INTRODUCED
        yield Finding(
            rule=(REMAINS if detail["previouslyAffectedVersions"] else rule).id,
            message=fact.statement,
            file=fact.evidence.file,
            line=fact.evidence.line,
            identity=(detail["advisory"], detail["dependency"], *detail["affectedVersions"]),
            details=tuple((label, text) for label, text in details.items() if text),
            command=fact.command,
            facts=(fact.id,),
        )


GATE = Gate(
    name="advisories",
    purpose="Blocks a change that pins a dependency version which a given advisory covers.",
    needs=("advisories",),
    rules=(INTRODUCED, REMAINS, NOTICE),
    judge=judge,
)
