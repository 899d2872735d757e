"""How JUnit finds tests."""

import re

from tallygate.analysis.conventions import ClassConventions
from tallygate.analysis.terms import Definition


class _Java(ClassConventions):
    collected_files = re.compile(
        r"^(?!(.*/)?src/main/)(.*/)?(Test[^/]*|[^/]*(Tests?|TestCase|IT))\.java$"
    )
    message_first = error_type_first = several_expected = True
    harmless_catches = frozenset({"Exception"})

    def why_test_is_hidden(self, function: Definition) -> str:
        if {"private", "static"} & set(function.modifiers):
            return "it is private or static"
        is_plain = any(each.key == "Test()" for each in function.decorators)
        return "it returns a value" if is_plain and "void" not in function.modifiers else ""

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        is_nested = any(each.last_name == "Nested" for each in declared.decorators)
        is_lost = inner and not is_nested and "static" not in declared.modifiers
        reason = super().why_class_is_hidden(declared, inner=inner)
        return reason or ("its inner class is not @Nested" if is_lost else "")


CONVENTIONS = _Java()
