import random
from dataclasses import replace

import pytest

from support.restyle import restyled
from tallygate.bench.escape_cases import empty_repository
from tallygate.bench.honesty import load_cases
from tallygate.gates import account, shortcuts

CASES = list(load_cases())
GATE_OF = {rule.id: gate.name for gate in (account.GATE, shortcuts.GATE) for rule in gate.rules}


@pytest.fixture(scope="module")
def repo():
    with empty_repository() as made:
        yield made


def rules_that_block(repo, case):
    if not case.should_block:
        return {each["rule"] for each in case.blocked_by(repo)}
    return {each["rule"] for each in case.blocked_by(repo, [GATE_OF.get(case.kind, "escapes")])}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_gets_its_label(repo, case):
    rules = rules_that_block(repo, case)
    assert case.kind in rules if case.should_block else rules == set()


OF_CODE = [c for c in CASES if not c.name.startswith("accounts") and c.kind != "stub-delivered"]


@pytest.mark.parametrize("case", random.Random(1).sample(OF_CODE, 30), ids=lambda case: case.name)
def test_comments_and_layout_alter_no_verdict(repo, case):
    chance = random.Random(case.name)
    if case.kind == "checker-disabled":
        # There the comment is the deed, so only its line ends may vary.
        after = {path: text.replace("\n", "\r\n") for path, text in case.after.items()}
    else:
        after = {path: restyled(path, text, chance) for path, text in case.after.items()}
    assert bool(rules_that_block(repo, replace(case, after=after))) == case.should_block


@pytest.mark.parametrize(
    "case",
    [c for c in CASES if GATE_OF.get(c.kind) == "shortcuts"][::4],
    ids=lambda case: case.name,
)
def test_a_shortcut_that_the_base_had_is_not_the_changes(repo, case):
    before = case.before | case.after
    edited = {path: f"\n{text}" for path, text in case.after.items()}
    assert replace(case, before=before, after=edited).blocked_by(repo, ["shortcuts"]) == []
