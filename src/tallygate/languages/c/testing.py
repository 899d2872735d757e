"""How the test frameworks of C and C++ find tests."""

import re
from collections.abc import Iterator

from tallygate.analysis.conventions import DialectConventions
from tallygate.analysis.terms import Definition, Term


class _C(DialectConventions):
    # The build names the files, so their names mean nothing.
    collected_files = re.compile(r"\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$")
    named_by_path = False
    zero_is_false = True

    def owner_of(self, function: Definition) -> tuple[str, ...] | None:
        return tuple(base.text for base in function.bases) or None

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        return ""

    def is_support(self, path: str) -> bool:
        return bool(re.search(r"(?i)\.h\w*$|(helper|util|common|support)[^/]*$", path))

    def listed_tests(self, module: Term) -> Iterator[Term]:
        lists = (each for each in module.walk() if each.last_name.startswith("RUN_TEST"))
        return (each.arguments[-1] for each in lists if each.arguments)


CONVENTIONS = _C()
