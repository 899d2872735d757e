"""Advises on new or edited tests that would pass for a wrong result."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.bias.facts import TEST_SHAPE

_PIN_IT = "Assert the value that is expected."
RULES = (
    Rule(
        "no-assertion",
        "A test asserts nothing",
        "It notices a crash, and no wrong result.",
        _PIN_IT,
    ),
    Rule(
        "tautological",
        "A test asserts only what is always true",
        "No change to the code can make its assertions fail.",
        _PIN_IT,
    ),
    Rule(
        "smoke-only",
        "A test asserts only that there is a result",
        "Any wrong result passes.",
        _PIN_IT,
    ),
    Rule(
        "range-only",
        "A test asserts only that a result lies in a range",
        "Any wrong result in that range passes.",
        _PIN_IT,
    ),
    Rule(
        "symmetric-input",
        "A test passes only equal numbers as arguments",
        "Code that swaps or ignores an argument passes.",
        "Add a case with different arguments.",
    ),
    Rule(
        "source-inspecting",
        "A test reads the source code that it should run",
        "It passes while the words are there, whatever they do.",
        "Call the code, and assert on what happens.",
    ),
)


def judge(facts: Facts, _policy: Policy) -> Iterator[Finding]:
    for fact in facts["bias"].of(TEST_SHAPE):
        for trait, line in fact.detail["traits"].items():
            if trait in fact.detail.get("traitsAtBase", ()):
                continue
            yield Finding(
                rule=trait,
                message=GATE.rule(trait).summary.replace("A test", fact.detail["test"], 1),
                file=fact.evidence.file,
                line=line,
                identity=(fact.detail["test"],),
                command=fact.command,
                facts=(fact.id,),
            )


GATE = Gate(
    name="bias",
    purpose="Finds new or edited tests whose assertions a wrong result would satisfy.",
    needs=("bias",),
    rules=RULES,
    judge=judge,
    mode="advise",
)
