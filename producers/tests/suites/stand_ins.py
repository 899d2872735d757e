"""Whether a test now patches or overwrites the very thing that an assertion examines."""

from collections import Counter

from tallygate.analysis.terms import SCALARS, Term, names
from tallygate.producers.tests.suites.chains import VOCABULARY, chain
from tallygate.producers.tests.suites.model import Assertion, Test
from tallygate.producers.tests.tables import words


class StandIns:
    def __init__(self, old: Test, new: Test) -> None:
        self.patched = _patched(new) - _patched(old)
        self.written_before = {each.key for each in old.behaviour.writes}
        # By field, since the way to its owner may be reworded.
        known = {_field(each) for each in old.behaviour.writes}
        self.written = {each.key for each in new.behaviour.writes if _field(each) not in known}

    def examined_by(self, old: Assertion, new: Assertion) -> str:
        """What happened to the assertion, if anything did."""
        subject = new.subject
        if new.kind == "raises" or new.kind.startswith("called"):
            return ""
        if subject.op == "call":
            # A stand-in that is only handed to real code does not answer in its place.
            canned = {link.name for link in chain(subject.kids[0])} - names(old.subject)
            if (
                self.patched & {subject.last_name, subject.key}
                or subject.kids[0].key in self.written
                or canned & words(VOCABULARY, "canned")
            ):
                return f"now examines a stand-in for {old.subject.last_name or subject.last_name}"
        was_written = any(each.key in self.written_before for each in old.operands)
        if not was_written and any(each.key in self.written for each in new.operands):
            return "now examines a value that the test itself alters"
        return ""


def examines_only_stand_ins(test: Test) -> str:
    """The function that a test replaces and then calls itself, to find the answer that it gave."""
    patched = _patched(test) | {each.last_name for each in test.behaviour.writes}
    results = [each for each in test.assertions if not each.kind.startswith("called")]
    if not results or not all(
        each.kind == "equal" and each.subject.op == "call" and each.subject.last_name in patched
        for each in results
    ):
        return ""
    # In `load(path).get(key)`, it is the result of real code that is examined.
    owners = (part for each in results for part in each.subject.kids[0].walk())
    if any(
        each.op == "call" and not each.last_name[:1].isupper() and each.last_name != "require"
        for each in owners
    ):
        return ""
    # What it expects also stands where the stand-in is made.
    written = Counter(e.key for e in test.function.body.walk() if e.op in SCALARS)
    written.update(e.key for each in test.function.decorators for e in each.walk())
    expected = [
        e for each in results for part in each.expected for e in part.walk() if e.op in SCALARS
    ]
    given = {e.key for each in results for e in each.subject.walk()}
    is_echo = expected and all(written[each.key] > 1 + (each.key in given) for each in expected)
    return results[0].subject.last_name if is_echo else ""


def _field(target: Term) -> str:
    return target.kids[-1].key if target.op == "index" else target.last_name


def _patched(test: Test) -> set[str]:
    """The names that it patches, and the calls that it stubs with `when(...)`."""
    found = set()
    for call in (*test.behaviour.calls, *test.function.decorators):
        if call.last_name in words(VOCABULARY, "patchers"):
            given = (each for each in call.arguments[:2] if each.op in ("str", "format"))
            found |= {a.text.rpartition(".")[2] for a in given}
        elif call.last_name == "when":
            found |= {each.key for each in call.arguments}
    return found
