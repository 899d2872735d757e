"""How Bats and shUnit2 find tests."""

import re

from tallygate.analysis.conventions import DialectConventions
from tallygate.analysis.roles import is_named_as_test, is_test_data


class _Shell(DialectConventions):
    collected_files = re.compile(r"(\.bats|[._-]test\.(ba)?sh|(^|/)test_(?!helper)[^/]*\.(ba)?sh)$")
    shares_variables = True

    def reads(self, path: str) -> bool:
        """Another script among the tests mostly runs them, and is read as configuration."""
        is_helper = path.endswith(".bash") or "helper" in path.rpartition("/")[2]
        return is_named_as_test(path) or (is_helper and not is_test_data(path))


CONVENTIONS = _Shell()
