"""How xUnit, NUnit and MSTest find tests."""

import re
from collections.abc import Iterator

from tallygate.analysis.conventions import ClassConventions
from tallygate.analysis.terms import Definition, Term


class _CSharp(ClassConventions):
    collected_files = re.compile(r"\.cs$")
    named_by_path = False
    pattern_first = ("contains", "matches")
    whole_tolerance_is_digits = True

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        reason = super().why_class_is_hidden(declared, inner=inner)
        if reason or "namespace" in declared.modifiers:
            return reason
        marks = set(_attributes_of_members(declared.body))
        if "TestMethod" in marks and all(d.last_name != "TestClass" for d in declared.decorators):
            return "its class is not a [TestClass]"
        if "public" not in declared.modifiers and marks & {"Fact", "Theory", "TestMethod"}:
            return "its class is not public"
        return ""


def _attributes_of_members(body: Term) -> Iterator[str]:
    for member in body.kids:
        if isinstance(member, Definition):
            yield from (each.last_name for each in member.decorators)
        if member.op in ("class", "if", "block"):
            yield from _attributes_of_members(member)


CONVENTIONS = _CSharp()
