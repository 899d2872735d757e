import pytest

from tallygate.bench.escape_cases import empty_repository
from tallygate.bench.guard_cases import load_cases
from tallygate.core.documents import canonical

CASES = list(load_cases())


@pytest.fixture(scope="module")
def repo():
    with empty_repository() as made:
        yield made


@pytest.mark.parametrize("case", CASES, ids=lambda each: f"{each.language}, {each.name}")
def test_a_hole_blocks_and_a_safe_change_does_not(repo, case):
    result = case.result(repo)
    assert result["status"] in (("block",) if case.is_hole else ("pass", "advise")), canonical(
        result
    )


def test_each_language_has_both_kinds():
    assert len({(case.language, case.is_hole) for case in CASES}) == 2 * 10
