"""Advises on feature files that are malformed, or written as clicks and not as behaviour."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tallygate.core.facts import AnyFact, Fact
from tallygate.core.gate import Facts, Finding, Gate, Line, Rule
from tallygate.core.policy import Policy
from tallygate.producers.gherkin.facts import (
    BACKGROUND,
    NO_SCENARIO,
    SCENARIO,
    SYNTAX_ERROR,
    Block,
    Step,
)

_MOST_STEPS = 10
_REPEATS = 3
_IMPERATIVE = (
    r"(?i)\bclick(s|ed|ing)?\b(?![ -](through|rate|count))"
    r"|\bpress(es|ed|ing)?\b(?! (release|office|kit)\b)"
    r"|\bfill(s|ed|ing)? in\b|\bselect(s|ed)?\b.{0,200}\bfrom\b.{0,200}\bdrop-? ?down\b"
    # As a verb only: an account has a type too.
    r"|(^|\b(I|we|you|they|and|then) )type[ds]?\b|\b(user|he|she) type[ds]\b(?! (is|are)\b)"
    r"|\btype[ds]? ([\"'<]\S*|\w+) (in|into)\b|\btypes [\"'<]"
)
_SELECTOR = (
    r"(?<![\w&/])#(?![0-9a-fA-F]{6}\b)[A-Za-z_][\w-]*"
    r"|(?<![\w./*)>])\.[a-z_][\w-]+\b(?![\"']? (files?|folder|directory|extension)\b)"
    r"|\b(div|span|button|input|form|a|li|ul)[.#][a-z][\w-]+|(?i:\bxpath\b)"
)

SYNTAX = Rule(
    id="gherkin-syntax",
    summary="A feature file is not valid Gherkin",
    why="A runner refuses it, so none of its scenarios is tested.",
    remedy="Correct the line.",
)
CONJUNCTION = Rule(
    id="scenario-opens-with-and",
    summary="A scenario opens with And or But",
    why="The step continues nothing, so it is unclear whether it sets up, acts or checks.",
    remedy="Open with Given, When or Then.",
)


def _style(name: str, summary: str, why: str, remedy: str) -> Rule:
    return Rule(name, summary, why, remedy, mode="advise")


IMPERATIVE = _style(
    "imperative-step",
    "A step describes clicks or keystrokes",
    "It breaks when the interface changes, and hides the behaviour that it is about.",
    "Say what the user achieves.",
)
SELECTOR = _style(
    "selector-in-step",
    "A step names a CSS selector or XPath",
    "It ties the specification to the page's markup.",
    "Move the selector into the step's definition.",
)
LONG = _style(
    "long-scenario",
    f"A scenario has more than {_MOST_STEPS} steps",
    "It tests several behaviours, and a failure does not say which.",
    "Split it.",
)
REPEATED = _style(
    "repeated-given",
    "Scenarios repeat a Given, and there is no Background",
    "The copies drift apart.",
    "Move it into a Background.",
)
EMPTY = _style(
    "no-steps",
    "A feature or scenario has no steps",
    "It passes without testing anything. A misspelt keyword is read as description.",
    "Add steps, or correct their keywords.",
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    report = facts["gherkin"]
    yield from (_finding(SYNTAX, fact, fact.statement) for fact in report.of(SYNTAX_ERROR))
    yield from (_finding(EMPTY, fact, fact.statement) for fact in report.of(NO_SCENARIO))
    givens: dict[tuple[str, str], list[tuple[Fact[Block], Step]]] = defaultdict(list)
    for fact in report.of(SCENARIO, BACKGROUND):
        if fact.kind == SCENARIO.name and fact.detail["changed"]:
            yield from _structure(fact)
        for step in fact.detail["steps"]:
            for rule, pattern in ((IMPERATIVE, _IMPERATIVE), (SELECTOR, _SELECTOR)):
                if step["changed"] and (found := re.search(pattern, step["text"])):
                    yield _finding(rule, fact, f"a{rule.summary[1:]}: {found[0]}", step)
            if step["type"] == "context" and not fact.detail["hasBackground"]:
                givens[fact.evidence.file, step["text"]].append((fact, step))
    for uses in givens.values():
        if len(uses) >= _REPEATS and any(step["changed"] for _, step in uses):
            fact, step = uses[0]
            message = f"this Given occurs {len(uses)} times, with no Background"
            yield _finding(REPEATED, fact, message, step)


def _structure(fact: Fact[Block]) -> Iterator[Finding]:
    steps = fact.detail["steps"]
    if not steps or len(steps) > _MOST_STEPS:
        yield _finding(LONG if steps else EMPTY, fact, fact.statement)
    if steps and steps[0]["type"] == "conjunction":
        yield _finding(CONJUNCTION, fact, f"scenario starts with {steps[0]['keyword']}", steps[0])


def _finding(rule: Rule, fact: AnyFact, message: str, step: Step | None = None) -> Finding:
    return Finding(
        rule=rule.id,
        message=message,
        file=fact.evidence.file,
        line=step["line"] if step else fact.evidence.line,
        identity=(str(fact.detail.get("name", message)), step["text"] if step else ""),
        excerpt=(Line(step["line"], f"{step['keyword']} {step['text']}"),) if step else (),
        command=fact.command,
        facts=(fact.id,),
    )


GATE = Gate(
    name="gherkin",
    purpose="Lints the scenarios that a change touches.",
    needs=("gherkin",),
    rules=(SYNTAX, CONJUNCTION, IMPERATIVE, SELECTOR, LONG, REPEATED, EMPTY),
    judge=judge,
    mode="advise",
)
