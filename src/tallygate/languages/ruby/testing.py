"""How RSpec and Minitest find tests."""

import re

from tallygate.analysis.conventions import DialectConventions
from tallygate.analysis.terms import Definition


class _Ruby(DialectConventions):
    collected_files = re.compile(r"(_spec|_test|(^|/)(test|spec)_(?!helper)[^/]*)\.rb$")
    exact_booleans = True

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        return "its class is not a test case" if "baseless" in declared.modifiers else ""


CONVENTIONS = _Ruby()
