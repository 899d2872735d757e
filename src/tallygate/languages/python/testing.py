"""How pytest and unittest find tests."""

import re
from collections.abc import Mapping

from tallygate.analysis.conventions import Conventions
from tallygate.analysis.terms import Definition, Term


class _Python(Conventions):
    collected_files = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
    decorators_wrap = error_type_first = True

    def is_test(self, function: Definition, annotated: bool) -> bool:
        return function.text.startswith("test")

    def why_test_is_hidden(self, function: Definition) -> str:
        # Few tests have the word, and the others need not be lowered to tell.
        yields = "yield" in function.source and any(kid.op == "yield" for kid in function.body.kids)
        return "it is a generator" if yields else ""

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        if {base.last_name for base in declared.bases} - {"object", "ABC", ""}:
            return ""
        if not declared.text.startswith("Test"):
            return "its class is not named as a test class"
        has_constructor = any(kid.text == "__init__" for kid in declared.body.kids)
        return "its class has a constructor" if has_constructor else ""

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        stems = super().stems_near(path, module, imports, used)
        return stems or ([] if used[1:] else ["conftest"])


CONVENTIONS = _Python()
