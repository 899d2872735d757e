"""How `cargo test` finds tests."""

import re
from collections.abc import Mapping

from tallygate.analysis.conventions import Conventions
from tallygate.analysis.terms import Term


class _Rust(Conventions):
    collected_files = re.compile(r"^(?!(.*/)?tests/[^/]+/(?!main\.rs))(.*)\.rs$|(^|/)src/.*\.rs$")
    named_by_path = False
    unwrap_asserts = True

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        return super().stems_near(path, module, imports, used) or used[-2:-1] or ["common"]


CONVENTIONS = _Rust()
