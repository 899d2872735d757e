"""Blocks a claim that its evidence does not carry, and a vulnerability that it does."""

from collections.abc import Iterable

from tallygate.core.facts import Gap
from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy

DOWNGRADED = Rule(
    id="claim-downgraded",
    summary="A claim is only an observation",
    why="Its evidence does not carry its verdict, so the question that it raises is still open.",
    remedy="Mend the evidence, or change the verdict.",
)
VULNERABILITY = Rule(
    id="vulnerability-upheld",
    summary="A claimed vulnerability passed its checks",
    why="The report calls it a true positive, and nothing that was checked says otherwise.",
    remedy="Close the hole, then report it as a dismissal that cites the guard.",
)
DISMISSAL = Rule(
    id="dismissal-upheld",
    summary="A dismissal passed its checks",
    why="What it cites is so. Whether that stops the attack is its author's judgement.",
    remedy="Read the reason of the failed gate.",
    note=True,
)
UNDECIDED = Rule(
    id="claim-inconclusive",
    summary="A claim is undecided",
    why="A gate could not be evaluated, so the hole may be real.",
    remedy="Get the missing fact, and judge the claim again.",
    mode="advise",
)
UNANSWERED = Rule(
    id="claim-unanswered",
    summary="A scanner's finding has no answer",
    why="The report passes over it, so nobody has said whether it is real.",
    remedy="Add a finding that cites its line and names its rule.",
    mode="advise",
)


def judge(facts: Facts, _policy: Policy) -> Iterable[Finding | Gap]:
    if not facts["claims"].facts:
        return ()
    from tallygate.gates.claims.findings import findings

    return findings(facts["claims"])


GATE = Gate(
    name="claims",
    purpose="Blocks a security claim that fails its checks, and a vulnerability that passes them.",
    needs=("claims",),
    rules=(DOWNGRADED, VULNERABILITY, DISMISSAL, UNDECIDED, UNANSWERED),
    judge=judge,
    settings={"seconds": {"type": "number", "exclusiveMinimum": 0}},
)
