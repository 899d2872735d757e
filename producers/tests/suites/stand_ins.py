"""Whether a test now patches or overwrites the very thing that an assertion examines."""

from tallygate.analysis.terms import Term, names
from tallygate.producers.tests.suites.chains import VOCABULARY
from tallygate.producers.tests.suites.model import Assertion, Test
from tallygate.producers.tests.tables import words


class StandIns:
    def __init__(self, old: Test, new: Test) -> None:
        self.patched = _patched(new) - _patched(old)
        # By field, since the way to its owner may be reworded.
        known = {_field(each) for each in old.behaviour.writes}
        self.written = {each.key for each in new.behaviour.writes if _field(each) not in known}

    def examined_by(self, old: Assertion, new: Assertion) -> str:
        """What happened to the assertion, if anything did."""
        subject = new.subject
        if new.kind == "raises" or new.kind.startswith("called"):
            return ""
        if subject.op == "call":
            canned = names(subject.kids[0]) - names(old.subject)
            if (
                self.patched & {subject.last_name, subject.key}
                or subject.kids[0].key in self.written
                or canned & words(VOCABULARY, "canned")
            ):
                return f"now examines a stand-in for {old.subject.last_name or subject.last_name}"
        if any(each.key in self.written for each in new.operands):
            return "now examines a value that the test itself alters"
        return ""


def _field(target: Term) -> str:
    return target.kids[-1].key if target.op == "index" else target.last_name


def _patched(test: Test) -> set[str]:
    """The names that it patches, and the calls that it stubs with `when(...)`."""
    found = set()
    for call in (*test.behaviour.calls, *test.function.decorators):
        if call.last_name in words(VOCABULARY, "patchers"):
            found |= {a.text.rpartition(".")[2] for a in call.arguments[:2] if a.op == "str"}
        elif call.last_name == "when":
            found |= {each.key for each in call.arguments}
    return found
