"""How `cargo test` finds tests."""

import re
from collections.abc import Mapping

from tallygate.analysis.conventions import Conventions
from tallygate.analysis.terms import Definition, Term


class _Rust(Conventions):
    collected_files = re.compile(r"^(?!(.*/)?tests/[^/]+/(?!main\.rs))(.*)\.rs$|(^|/)src/.*\.rs$")
    named_by_path = False
    unwrap_asserts = True

    def shipped(self, module: Term) -> list[Term]:
        items = [each for each in module.kids if isinstance(each, Definition)]
        for_tests = [each for each in items if any("test" in d.key for d in each.decorators)]
        has_module = any(each.op == "class" for each in for_tests)
        return [each for each in items if each not in for_tests] if has_module else []

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        return super().stems_near(path, module, imports, used) or used[-2:-1] or ["common"]


CONVENTIONS = _Rust()
