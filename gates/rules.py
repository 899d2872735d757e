"""Holds a change to the rules in the project's ledger."""

from collections.abc import Iterator

from tallygate.core.facts import Fact
from tallygate.core.gate import Facts, Finding, Gate, Line, Rule
from tallygate.core.policy import Policy
from tallygate.producers.rules.facts import LEDGER_REWRITTEN, MATCH, RULE_RETIRED, Match

VIOLATED = Rule(
    id="rule-violated",
    summary="The change breaks a rule of this project",
    why="A maintainer recorded this rule and asked for it to be enforced.",
    remedy="Change the code to follow the rule, or ask a person to supersede it.",
)
NOTED = Rule(
    id="rule-not-followed",
    summary="The change departs from a rule that is not enforced",
    why="A maintainer recorded this rule as guidance.",
    remedy="Follow the rule if you can.",
    note=True,
)
REWRITTEN = Rule(
    id="ledger-rewritten",
    summary="Rows of the ledger are deleted or altered",
    why="The ledger is append-only, so that every rule keeps its history.",
    remedy="Restore the rows, and use `tallygate rule supersede` or `tallygate rule forget`.",
)
RETIRED = Rule(
    id="rule-retired",
    summary="An enforced rule is withdrawn or replaced",
    why="It still holds for this change, and will not hold for those that follow.",
    remedy="Have a maintainer confirm that this is meant.",
    mode="advise",
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    report = facts["rules"]
    yield from map(_violation, report.of(MATCH))
    for found, rule in (
        (report.of(LEDGER_REWRITTEN), REWRITTEN),
        (report.of(RULE_RETIRED), RETIRED),
    ):
        for fact in found:
            yield Finding(
                rule=rule.id,
                message=fact.statement,
                file=fact.evidence.file,
                identity=(fact.statement,),
                command=fact.command,
                facts=(fact.id,),
            )


def _violation(fact: Fact[Match]) -> Finding:
    rule, place = fact.detail["rule"], fact.evidence
    details = {
        "Rule": f"{rule['id']}, {rule['check']}" + (f" in {rule['in']}" if "in" in rule else ""),
        "Found": fact.detail["text"],
        "Commit": place.commit and f"{place.commit[:12]} {place.snippet}",
        "Output": fact.detail.get("output"),
    }
    said = place.snippet or f"{place.file} {fact.detail.get('output', '')}"
    return Finding(
        rule=(VIOLATED if rule["enforce"] else NOTED).id,
        message=rule["text"],
        file=place.file,
        line=place.line,
        identity=(rule["id"], fact.detail["text"], "".join(said.split())),
        excerpt=(Line(place.line, place.snippet or "", "+"),) if place.line else (),
        details=tuple((label, text) for label, text in details.items() if text),
        command=fact.command,
        facts=(fact.id,),
    )


GATE = Gate(
    name="rules",
    purpose="Blocks a change that breaks an enforced rule in the project's ledger.",
    needs=("rules",),
    rules=(VIOLATED, NOTED, REWRITTEN, RETIRED),
    judge=judge,
    settings={"skip_commands": {"type": "boolean"}},
)
