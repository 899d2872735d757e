"""How Jest, Vitest, Mocha and node:test find tests."""

import re

from tallygate.analysis.conventions import Conventions


class _JavaScript(Conventions):
    collected_files = re.compile(
        r"[._-](test|spec|cy)\.[cm]?[jt]sx?$|(^|/)__tests__/.*\.[cm]?[jt]sx?$"
        r"|(^|/)test(-[^/]*)?\.[cm]?js$"
    )
    registers_by_call = exact_booleans = any_throw_fails = True


CONVENTIONS = _JavaScript()
