"""How JUnit, kotlin.test and Kotest find tests."""

import re
from collections.abc import Mapping

from tallygate.analysis.conventions import ClassConventions
from tallygate.analysis.dialects import TITLED
from tallygate.analysis.terms import Definition, Term


class _Kotlin(ClassConventions):
    # Gradle looks at every class of the tests' source set, whatever its name.
    collected_files = re.compile(r"^(?!(.*/)?src/(main|\w+Main)/).*\.kt$")
    named_by_path = False
    several_expected = has_rare_frameworks = True
    harmless_catches = frozenset({"Exception"})

    def why_test_is_hidden(self, function: Definition) -> str:
        return "it is private" if "private" in function.modifiers else ""

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        if TITLED in declared.modifiers:
            return ""
        is_nested = any(each.last_name == "Nested" for each in declared.decorators)
        if "inner" in declared.modifiers and not is_nested:
            return "its inner class is not @Nested"
        return super().why_class_is_hidden(declared, inner=inner)

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        """A function outside any class may be in a file of any name."""
        return [*super().stems_near(path, module, imports, used), *(() if used[1:] else ("/",))]

    def is_support(self, path: str) -> bool:
        return not re.search(r"(Tests?|Spec)\.kt$", path)

    def stems_of(self, path: str) -> list[str]:
        return [*super().stems_of(path), *(("/",) if self.is_support(path) else ())]


CONVENTIONS = _Kotlin()
