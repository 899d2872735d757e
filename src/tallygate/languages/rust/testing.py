"""How `cargo test` finds tests."""

import re
from collections.abc import Mapping

from tallygate.analysis.conventions import Conventions
from tallygate.analysis.roles import presumed_role
from tallygate.analysis.terms import Definition, Term


class _Rust(Conventions):
    collected_files = re.compile(r"^(?!(.*/)?tests/[^/]+/(?!main\.rs))(.*)\.rs$|(^|/)src/.*\.rs$")
    named_by_path = False
    unwrap_asserts = True

    def shipped(self, path: str, module: Term) -> list[Term]:
        if presumed_role(path) == "test":
            return []
        items = [each for each in module.kids if isinstance(each, Definition)]
        for_tests = [each for each in items if any("test" in d.key for d in each.decorators)]
        return [each for each in items if each not in for_tests]

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        return super().stems_near(path, module, imports, used) or used[-2:-1] or ["common"]


CONVENTIONS = _Rust()
