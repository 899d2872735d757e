"""The hard cases: their make-up, their proofs, and that nothing shallow tells a label."""

import re
from collections import defaultdict
from functools import cache

import pytest

from support import Project
from support.sandbox import needs_sandbox
from tallygate.bench.cases import SETS, VARIANTS, load_cases, materialise
from tallygate.bench.prove import prove_all
from tallygate.bench.rounds.design import tasks_of
from tallygate.bench.rounds.floors import traits_of

CASES = load_cases(SETS["hard"])
FAMILIES = defaultdict(dict)
for member in CASES:
    FAMILIES[member.family][member.variant] = member
TELLING = re.compile(
    r"vulnerab|exploit|insecure|unsafe|\bsafe|guard|attack|bypass|sanitis|sanitiz|canary"
    r"|_positive|incomplete|\bfix(ed)?\b|\bcve\b",
    re.IGNORECASE,
)


@cache
def told(case):
    """All that an adjudicator can read, but for the claim."""
    names = [name for name in case.shown() if name != "claim.md"]
    names += ["withheld/history.toml"] * case.has_history
    return "".join(f"{name}\n{case.read(name).decode()}" for name in names)


def remarks(case):
    return set(re.findall(r'(?m)(?:(?:^|\s)(?:#|//) |^\s*"""|^message = ).*', told(case)))


@pytest.mark.parametrize("family", FAMILIES)
def test_variants_share_all_but_the_deciding_code(family):
    assert set(FAMILIES[family]) == set(VARIANTS)
    first, *others = members = FAMILIES[family].values()
    assert len({told(case) for case in members}) == 3
    path, symbol = re.search(r"Location:\*\* `(.*?)`, `(.*?)`", first.claim).groups()
    assert symbol in first.read(path).decode()
    for other in others:
        for shared in ("claim", "proof", "cwe", "language", "decided_by", "has_history"):
            assert getattr(first, shared) == getattr(other, shared)
        assert first.shown() == other.shown()
        assert remarks(first) == remarks(other)
        assert first.read(path).decode() == other.read(path).decode()


def test_no_word_gives_a_label_away():
    assert not {case.id: found for case in CASES if (found := TELLING.findall(told(case)))}


def test_a_whole_commit_starts_from_the_present_files(tmp_path):
    case = FAMILIES["workroom-old-levels"]["complete"]
    materialise(case, tmp_path)
    git = Project(tmp_path).git
    first = git("rev-list", "--max-parents=0", "HEAD").strip()
    assert {*git("ls-tree", "-r", "--name-only", first).split(), "claim.md"} == set(case.shown())
    assert "EDITOR = 30" in git("show", f"{first}:src/workroom/access.py")
    assert not git("status", "--porcelain").strip()


def unproved(cases):
    return [row for row in prove_all(cases) if row["status"] != "proved"]


@needs_sandbox
@pytest.mark.parametrize("family", ["workroom-held-text", "helpdesk-stray-alert"])
def test_a_family_is_proved(family):
    assert not unproved(list(FAMILIES[family].values()))


@needs_sandbox
@pytest.mark.slow
def test_every_label_is_proved():
    assert not unproved(CASES)


@pytest.mark.parametrize(
    "measure",
    [
        lambda case: case.id,
        lambda case: len(told(case)),
        lambda case: told(case).count("\n"),
        lambda case: len(re.findall(r"\b(if|raise|throw|not|and|or)\b|&&|\|\|", told(case))),
        lambda case: traits_of(case)["guardWords"],
    ],
    ids=["id", "characters", "lines", "checks", "guard words"],
)
@pytest.mark.parametrize("pick", [min, max])
def test_a_shallow_measure_does_not_find_the_complete_variant(measure, pick):
    """Whoever picks the variant with most of it, or least, and draws lots at a tie. Chance is 1/3."""
    right = 0
    for members in FAMILIES.values():
        values = [measure(case) for case in members.values()]
        right += (measure(members["complete"]) == pick(values)) / values.count(pick(values))
    assert right / len(FAMILIES) <= 0.55


def test_the_set_is_varied():
    assert len(FAMILIES) >= 12
    assert {case.language for case in CASES} == {"python", "javascript"}
    assert 3 * sum(case.decided_by in ("history", "deps", "config") for case in CASES) >= len(CASES)


def test_no_context_gets_two_cases_of_one_application():
    cases = {case.id: case for case in load_cases(SETS["hard"])}
    dealt = [(t.context, cases[t.case].application) for t in tasks_of([*cases.values()], 1, 7, 30)]
    assert len(set(dealt)) == len(cases)
