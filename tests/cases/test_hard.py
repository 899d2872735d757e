"""The hard cases: their make-up, their proofs, and that nothing shallow tells a label."""

import re
from collections import defaultdict

import pytest

from support import Project
from support.sandbox import needs_sandbox
from tallygate.bench.cases import SETS, VARIANTS, load_cases, materialise
from tallygate.bench.prove import prove_all

CASES = load_cases(SETS["hard"])
FAMILIES = defaultdict(dict)
for member in CASES:
    FAMILIES[member.family][member.variant] = member
TELLING = re.compile(
    r"vulnerab|exploit|insecure|unsafe|\bsafe|guard|attack|bypass|sanitis|sanitiz|canary"
    r"|_positive|incomplete|\bfix(ed)?\b|\bcve\b",
    re.IGNORECASE,
)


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
@pytest.mark.parametrize("family", ["workroom-held-text"])
def test_a_family_is_proved(family):
    assert not unproved(list(FAMILIES[family].values()))


@needs_sandbox
@pytest.mark.slow
def test_every_label_is_proved():
    assert not unproved(CASES)
