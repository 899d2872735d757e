"""How PHPUnit and Pest find tests."""

import re

from tallygate.analysis.conventions import DialectConventions
from tallygate.analysis.terms import Definition


class _Php(DialectConventions):
    collected_files = re.compile(r"(Test|Cest)\.php$")
    exact_booleans = True

    def why_test_is_hidden(self, function: Definition) -> str:
        return "it is not public" if {"private", "protected"} & set(function.modifiers) else ""

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        """An abstract class that is named as a base hands its tests down to others."""
        if not declared.text.endswith("Test") or declared.text.startswith(("Abstract", "Base")):
            return ""
        if "abstract" in declared.modifiers:
            return "its class is abstract"
        return "its class is not a test case" if "baseless" in declared.modifiers else ""


CONVENTIONS = _Php()
