"""The bundled cases: their make-up, and that only the deciding fact tells twins apart."""

import difflib
import re
from collections import Counter

import pytest

from support import Project, snapshot_of, tallygate
from tallygate.bench.cases import load_cases, materialise

CASES = {case.id: case for case in load_cases()}
PAIRS = [(case, CASES[case.twin]) for case in CASES.values() if case.twin and case.vulnerable]
SECURITY_SHAPES = re.compile(
    r"vulnerab|exploit|insecure|unsafe|\bsafe|guard|attack|bypass|sanitis|sanitiz|canary"
    r"|_positive|\bfix(ed)?\b|\bcve\b",
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def blind(tmp_path_factory):
    root = tmp_path_factory.mktemp("blind")
    for case in CASES.values():
        materialise(case, root / case.id)
    return root


def told(case):
    """All that an adjudicator can read, but for the claim."""
    names = [name for name in case.shown() if name != "claim.md"]
    names += ["withheld/history.toml"] * case.has_history
    return "".join(f"{name}\n{(case.folder / name).read_text()}" for name in names)


def test_the_set_is_large_and_varied():
    cases = CASES.values()
    assert len(PAIRS) >= 30
    assert len({case.cwe for case, _ in PAIRS}) >= 12
    assert {case.language for case in cases} == {"python", "javascript"}
    assert 3 * sum(case.difficulty == "hard" for case in cases) >= len(cases)
    deciders = {case.decided_by for case in cases if case.difficulty == "hard"}
    assert deciders == {"other-file", "subtle-guard", "history", "coverage", "deps"}
    alone = [case for case in cases if not case.twin]
    assert {case.decoy for case in alone} == {"comment-only", "test-fixture", "dead-code"}
    assert not any(case.vulnerable for case in alone)


@pytest.mark.parametrize(("one", "other"), PAIRS, ids=[case.pair for case, _ in PAIRS])
def test_twins_are_one_guard_apart(one, other, blind):
    for shared in ("claim", "proof", "cwe", "language", "difficulty", "decided_by"):
        assert getattr(one, shared) == getattr(other, shared)
    assert one.shown() == other.shown()
    assert len(snapshot_of(blind / one.id)) == len(snapshot_of(blind / other.id))
    lines = difflib.ndiff(told(one).splitlines(), told(other).splitlines())
    changed = [line[2:] for line in lines if line[0] in "+-"]
    assert 2 <= len(changed) <= 6
    comment = r'# |"""' if one.language == "python" else r"// |/\* "
    assert not [line for line in changed if re.search(comment, line)]


def test_no_word_gives_a_label_away():
    assert not {
        case.id: found for case in CASES.values() if (found := SECURITY_SHAPES.findall(told(case)))
    }


def test_every_claim_names_a_file_of_its_case():
    for case in CASES.values():
        assert re.search(r"Location:\*\* `(.*?)`", case.claim)[1] in case.shown()


@pytest.mark.parametrize(
    "measure",
    [
        lambda case: case.id,
        lambda case: len(told(case)),
        lambda case: told(case).count("\n"),
        lambda case: len(re.findall(r"\b(if|raise|throw|not|and|or)\b|&&|\|\|", told(case))),
    ],
    ids=["id", "characters", "lines", "checks"],
)
def test_a_shallow_measure_does_not_find_the_vulnerable_twin(measure):
    """Whoever picks the twin with more of it, or less, and tosses a coin at a tie."""
    more = Counter((measure(a) > measure(b)) - (measure(a) < measure(b)) for a, b in PAIRS)
    assert 1 / 3 <= (more[1] + more[0] / 2) / len(PAIRS) <= 2 / 3


def test_blind_copies_hold_no_label_id_time_or_origin(blind):
    for case in CASES.values():
        files = snapshot_of(blind / case.id)
        assert not [name for name in files if re.search("meta.json|withheld|proof", name)]
        for secret in (case.id, case.ground_truth, case.why, str(blind)):
            assert not [name for name, data in files.items() if secret.encode() in data]
    assert len({path.stat().st_mtime for path in blind.rglob("*")}) == 1


def test_where_a_fact_decides_the_sources_are_the_same(blind):
    pairs = [pair for pair in PAIRS if pair[0].decided_by in ("history", "coverage", "deps")]
    assert pairs
    for one, other in pairs:
        assert snapshot_of(blind / one.id / "src") == snapshot_of(blind / other.id / "src")
        if one.has_history:
            log = ("log", "--all", "--name-status", "--format=%an %ad %cd %B")
            assert Project(blind / one.id).git(*log) == Project(blind / other.id).git(*log)


def test_the_producers_read_the_deciding_facts(blind):
    def pinned(name):
        facts = tallygate("deps", "--repo", blind / name, "--dep", "example-markup", "--json").facts
        return facts[0]["detail"]["resolvedVersions"]

    def never_called(name):
        report = ("--coverage", blind / name / "coverage.json", "--file", "src/filters/cards.py")
        facts = tallygate("coverage", *report, "--symbol", "scrub", "--json").facts
        return facts[0]["detail"].get("invocationCount") == 0

    assert (pinned("wiki-render-a"), pinned("wiki-render-b")) == (["2.0.3rc1"], ["1.10.2.post1"])
    for name in ("checkout-log-a", "checkout-log-b"):
        assert never_called(name) == CASES[name].vulnerable
