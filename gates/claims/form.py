"""What each verdict obliges a finding to state."""

from collections.abc import Iterator

from tallygate.gates.claims.reasons import Reason
from tallygate.producers.claims import phrases
from tallygate.producers.claims.model import (
    FAIL,
    FALSE_POSITIVE,
    GATES,
    INCONCLUSIVE,
    NOT_EVALUATED,
    PASS,
    TRUE_POSITIVE,
    Claim,
)
from tallygate.producers.claims.reading.lines import gate_named, is_placeholder


def faults_of_form(claim: Claim) -> Iterator[Reason]:
    if not claim.conclusion:
        yield Reason("header-unreadable", f"'{claim.header}' is not a header that can be read")
        return
    if is_placeholder(claim.claim):
        yield Reason("claim-missing", "the claim is empty")
    yield from _faults_of_gates(claim)
    yield from _BY_VERDICT[claim.conclusion](claim)
    if claim.control and not claim.expect:
        yield Reason("expect-missing", "there is a Control, but no Expect says what the effect is")
    if (claim.control or claim.expect) and not claim.reproduce:
        yield Reason("reproduce-missing", "there is no Reproduce command")
    if claim.is_counterfactual:
        yield from _faults_of_counterfactual(claim)


def _faults_of_counterfactual(claim: Claim) -> Iterator[Reason]:
    if not all(guard.at for guard in claim.guards):
        yield Reason("guard-missing", "an Unguarded has no Guard with a path and a line before it")
    if not claim.expect and not claim.control:
        yield Reason("expect-missing", "there is a Guard, but no Expect says what the effect is")
    # New code could cause the effect by itself, whatever the input.
    if any(guard.instead for guard in claim.guards) and not claim.control:
        yield Reason("control-missing", "an Unguarded needs a Control")


def _numbers(claim: Claim, status: str) -> list[int]:
    return sorted({each.number for each in claim.gates if each.status == status} & GATES.keys())


def _listed(numbers: list[int]) -> str:
    return f"gate{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _faults_of_gates(claim: Claim) -> Iterator[Reason]:
    statuses: dict[int, set[str]] = {}
    for gate in claim.gates:
        statuses.setdefault(gate.number, set()).update([gate.status] if gate.status else [])
        if gate.number not in GATES:
            yield Reason("gate-number", f"there is no gate {gate.number}")
        elif gate_named(gate.name) not in (None, gate.number):
            message = f"gate {gate.number} is {GATES[gate.number]}, not {gate.name}"
            yield Reason("gate-misnamed", message)
        if gate.status in (FAIL, NOT_EVALUATED) and is_placeholder(gate.reason):
            yield Reason("gate-reason", f"gate {gate.number} is {gate.status} with no reason")
        about_reach = gate.number == 2 or phrases.says_unreachable(gate.reason)
        if gate.status == FAIL and about_reach and phrases.rests_on_missing_tests(gate.reason):
            message = f"gate {gate.number} takes code that the tests never invoke to be unreachable"
            yield Reason("untested-is-not-unreachable", message)
    for number, given in sorted(statuses.items()):
        if not given and claim.conclusion == TRUE_POSITIVE:
            yield Reason("gate-status", f"gate {number} has no status that can be read")
        elif len(given) > 1:
            yield Reason("gate-conflict", f"gate {number} is {' and '.join(sorted(given))}")


def _true_positive(claim: Claim) -> Iterator[Reason]:
    if not any(each.line is not None for each in claim.evidence):
        yield Reason("evidence-missing", "there is no Evidence with a path and a line")
    if is_placeholder(claim.reproduce):
        yield Reason("reproduce-missing", "there is no Reproduce command")
    if is_placeholder(claim.impact):
        yield Reason("impact-missing", "there is no Impact")
    undecided = sorted(GATES.keys() - {gate.number for gate in claim.gates})
    if undecided and not claim.all_passed:
        yield Reason("gates-incomplete", f"nothing is said of {_listed(undecided)}")
    for status in (FAIL, NOT_EVALUATED):
        if numbers := _numbers(claim, status):
            yield Reason("verdict-mismatch", f"a TRUE POSITIVE has {_listed(numbers)} {status}")


def _false_positive(claim: Claim) -> Iterator[Reason]:
    if not _numbers(claim, FAIL):
        yield Reason("verdict-mismatch", "a FALSE POSITIVE has no failed gate")
    elif claim.all_passed:
        yield Reason("gate-conflict", "all gates are said to pass, and one fails")


def _inconclusive(claim: Claim) -> Iterator[Reason]:
    if not _numbers(claim, NOT_EVALUATED):
        yield Reason("verdict-mismatch", "an INCONCLUSIVE has no gate that is NOT EVALUATED")
    elif claim.all_passed:
        yield Reason("gate-conflict", f"all gates are said to {PASS}, and one is {NOT_EVALUATED}")
    if numbers := _numbers(claim, FAIL):
        yield Reason("verdict-mismatch", f"an INCONCLUSIVE has {_listed(numbers)} {FAIL}")


_BY_VERDICT = {
    TRUE_POSITIVE: _true_positive,
    FALSE_POSITIVE: _false_positive,
    INCONCLUSIVE: _inconclusive,
}
