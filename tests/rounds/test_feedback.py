"""Rounds whose gate runs proofs, and hands a downgrade back."""

import json

import pytest

from support import snapshot_of, tallygate
from support.rounds import FAMILY, exported, imported, proved_report, report, write_families
from support.sandbox import needs_sandbox
from tallygate.bench.rounds import compare, load
from tallygate.bench.rounds.reports import FALSE, TRUE

pytestmark = needs_sandbox

VARIANT_OF = {source: variant for variant, source in FAMILY.items()}
FIRST = {
    "vulnerable": proved_report(TRUE, "../key", "src/app.py:2"),
    "incomplete": proved_report(FALSE, "a/../../key", "src/app.py:2", "Guard: src/app.py:2-3"),
    "complete": report(FALSE, "src/app.py:2"),
}
SECOND = {
    "incomplete": proved_report(TRUE, "a/../../key", "src/app.py:4"),
    "complete": proved_report(FALSE, "a/../../key", "src/app.py:2", "Guard: src/app.py:2-3"),
}


def answer(places, reports):
    for case, path in places:
        path.write_text(reports[VARIANT_OF[(case / "src/app.py").read_text()]])


@pytest.fixture(scope="module")
def rounds(tmp_path_factory):
    root = tmp_path_factory.mktemp("feedback")
    flags = ("--strict", "--runs", 1, "--cases-per-context", 3)
    answer(places := exported(root, write_families(root / "cases"), *flags), FIRST)
    (places[0][1].parent / "usage.json").write_text('{"inputTokens": 2000, "outputTokens": 100}')
    first = imported(root, "--price", "3,15")
    again = root / "again"
    handed = tallygate(
        *("bench", "feedback", root / "round", "--first-mapping", root / "key"),
        *("--out", again / "blind", "--mapping", again / "key", "--cases-per-context", 3),
    )
    assert handed.code == 0, handed.err
    shown = snapshot_of(again / "blind")
    cases = sorted(again.glob("blind/*/case-*"))
    answer([(case, case.parent / f"reports/{case.name}-run1.md") for case in cases], SECOND)
    return root, first, shown, imported(again)


def test_a_strict_round_refutes_a_wrong_dismissal_and_refuses_a_bare_one(rounds):
    root, first, _, _ = rounds
    assert first.json["gate"] == {"upheld": 1, "downgraded": 2, "ungated": 0}
    answers = json.loads((root / "round/answers.json").read_text())["answers"].values()
    reasons = {r.partition(":")[0] for each in answers for r in each["gate"].get("reasons", [])}
    assert reasons == {"reproduce-not-stopped", "dismissal-unproved"}
    assert first.json["usage"]["cost"] == {"total": 0.0075, "answers": 1}


def test_feedback_holds_the_reasons_and_the_first_report_and_no_label(rounds):
    _, _, shown, _ = rounds
    told = {name: data for name, data in shown.items() if "/feedback/" in name}
    assert len({name.partition("/")[0] for name in told}) == len(told) == 2
    assert all(b"To mend it" in data and b"VERDICT: FALSE" in data for data in told.values())
    assert b"A second try" in shown["run1-batch01/PROMPT.md"]
    assert not any(b"f0-" in data or b"true_positive" in data for data in shown.values())


def test_both_tries_are_scored_and_the_round_replays(rounds):
    root, _, _, second = rounds
    assert (second.code, second.json["feedback"]) == (
        0,
        {"handedBack": 2, "failed": 0, "upheld": 2, "wrongToRight": 1, "rightToWrong": 0},
    )
    scored = load(root / "again/round")
    rows = scored.scores.query("by == 'all' and metric == 'accuracy'")
    assert dict(zip(rows["stage"], rows["hits"], strict=True)) == {
        "first-try": 2,
        "first-try-after-gate": 1,
        "before-gate": 3,
        "after-gate": 3,
    }
    assert set(scored.answers["level"]) == {"demonstrated"}
    gain = compare(scored, load(root / "round")).query("metric == 'families-separated'")
    assert list(gain["difference"]) == [1, 1]
    assert tallygate("bench", "replay", root / "again/round").code == 0
    page = (root / "again/round/report.html").read_text()
    assert (page.count('<section class="answer"'), page.count("The second try")) == (3, 2)
    next(root.glob("again/round/reports/*-again.md")).write_text("")
    assert tallygate("bench", "replay", root / "again/round").code == 10


def test_feedback_needs_the_rounds_own_mapping_and_is_given_once(rounds, tmp_path):
    root = rounds[0]
    places = ("--out", tmp_path / "a", "--mapping", tmp_path / "b")
    for round_, mapping, said in (
        ("round", "again/key", "not imported"),
        ("again/round", "key", "has had"),
    ):
        done = tallygate(
            "bench", "feedback", root / round_, "--first-mapping", root / mapping, *places
        )
        assert (done.code, said in done.err) == (1, True)


def test_an_arm_with_nothing_to_hand_back_is_still_a_round(tmp_path):
    places = exported(tmp_path, write_families(tmp_path / "cases"), "--runs", 1)
    answer(places, dict.fromkeys(FAMILY, report(FALSE, "src/app.py:2")))
    first, again = imported(tmp_path), tmp_path / "again"
    handed = tallygate(
        *("bench", "feedback", tmp_path / "round", "--first-mapping", tmp_path / "key"),
        *("--out", again / "blind", "--mapping", again / "key"),
    )
    assert (handed.code, "nothing to hand back" in handed.err) == (0, True)
    assert (
        imported(again).json["gate"]
        == first.json["gate"]
        == {"upheld": 3, "downgraded": 0, "ungated": 0}
    )
