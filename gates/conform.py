"""Advises on agent, Action and OpenAPI files that do not fit their formats."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.conform.facts import CONFORMANCE

UNREADABLE = Rule(
    id="parse-error",
    summary="A skill, agent, plugin, hook, MCP, Action or OpenAPI file does not parse",
    why="Its consumer rejects it, often silently: a hook that does not load guards nothing.",
    remedy="Correct the syntax.",
)
VIOLATION = Rule(
    id="schema-violation",
    summary="A skill, agent, plugin, hook, MCP, Action or OpenAPI file breaks its schema",
    why="Its consumer rejects it, or ignores the part that is wrong.",
    remedy="Correct the field.",
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    for fact in facts["conform"].of(CONFORMANCE):
        for error in fact.detail["errors"]:
            yield Finding(
                rule=(VIOLATION if fact.detail["parses"] else UNREADABLE).id,
                message=error["message"],
                file=fact.evidence.file,
                line=error["line"],
                identity=(fact.detail["format"], error["message"]),
                details=(("Schema", fact.detail["schema"]),),
                command=fact.command,
                facts=(fact.id,),
            )


GATE = Gate(
    name="conform",
    purpose="Validates the agent, Action and OpenAPI files that a change touches.",
    needs=("conform",),
    rules=(UNREADABLE, VIOLATION),
    judge=judge,
    mode="advise",
)
