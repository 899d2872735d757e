"""Floors, coefficients, corrected labels and usage, against values that are worked out by hand."""

import json
import math
import random

import numpy as np
import pytest
from scipy.stats import binom

from support import tallygate
from support.rounds import write_cases, write_families
from tallygate.bench.cases import load_cases
from tallygate.bench.rounds import load
from tallygate.bench.rounds.adjudicators.endpoint import keep_reply
from tallygate.bench.rounds.design import Layout, describe, design_of
from tallygate.bench.rounds.floors import floors
from tallygate.bench.rounds.inference import sign_flip_test, smallest_difference
from tallygate.bench.rounds.reports import FALSE, TRUE
from tallygate.bench.rounds.summaries import f1, mcc
from tallygate.bench.rounds.usage import printed_usage, read_usage


def test_floors_show_what_a_shortcut_can_and_cannot_tell(tmp_path):
    cases = write_families(tmp_path, 2)
    for claim in cases.glob("*/claim.md"):
        claim.write_text("See `src/app.py`, near line 2.")
    rows = {row.pop("shortcut"): row for row in floors(list(map(describe, load_cases(cases))))}
    assert rows["guessing"] == {"accuracy": 0.6667, "balancedAccuracy": 0.5, "separated": 0.3333}
    assert rows["cited-line"] == rows["guessing"]
    # The complete fix is the middle one in size, so no ranking finds it.
    assert rows["size"] == {"accuracy": 0.6667, "balancedAccuracy": 0.75, "separated": 0}
    for fixed in cases.glob("*-complete/src/app.py"):
        fixed.write_text(fixed.read_text() + "validate = sanitise = None\n")
    [*_, words] = floors(list(map(describe, load_cases(cases))))
    assert (words["shortcut"], words["accuracy"], words["separated"]) == ("guard-words", 1, 1)


def test_mcc_is_the_correlation_of_labels_and_verdicts():
    chance = random.Random(3)
    for _ in range(30):
        caught, missed, alarms, cleared = (chance.randint(1, 9) for _ in range(4))
        rows = [(1, 1)] * caught + [(1, 0)] * missed + [(0, 1)] * alarms + [(0, 0)] * cleared
        assert mcc((caught, missed, 0, alarms, cleared, 0)) == pytest.approx(
            np.corrcoef(rows, rowvar=False)[0, 1]
        )
    assert (mcc((0, 0, 5, 0, 0, 5)), mcc((5, 0, 0, 0, 0, 0))) == (0, None)
    assert mcc((4, 0, 1, 0, 5, 0)) == pytest.approx(45 / math.sqrt(58 * 50))
    assert f1((6, 1, 1, 2, 9, 9)) == 0.75


def test_the_smallest_difference_is_shown_four_times_in_five():
    assert sign_flip_test([1] * 6) < 0.05 < sign_flip_test([1] * 5)
    assert binom.sf(5, 20, smallest_difference(20)) == pytest.approx(0.8)
    assert smallest_difference(5) is None


@pytest.fixture
def scored(tmp_path):
    """Three pairs. The adjudicator calls the safe twin of the first one vulnerable."""
    cases = write_cases(tmp_path / "cases", 3)
    verdicts = {case.id: TRUE if case.vulnerable else FALSE for case in load_cases(cases)}
    (tmp_path / "v.json").write_text(json.dumps(verdicts | {"p0-guarded": TRUE}))
    return lambda: tallygate("bench", "score", tmp_path / "v.json", "--cases", cases, "--json")


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ('[[exclude]]\ncase = "P0-guarded"\nreason = "The fix is incomplete."', 4),
        ('[[relabel]]\ncase = "p0-guarded"\ngroundTruth = "True positive"\nreason = "The fix is incomplete."', 6),
    ],
)  # fmt: skip
def test_a_label_is_excluded_or_changed_with_its_reason(scored, tmp_path, text, cases):
    assert scored().code == 10
    (tmp_path / "cases/corrections.toml").write_text(text.replace("\n", "\r\n"), "utf-8-sig")
    done = scored()
    assert (done.code, done.json["cases"]) == (0, cases)
    assert done.json["corrections"][0]["reason"] == "The fix is incomplete."
    assert next(s["total"] for s in done.json["scores"] if s["metric"] == "pairs-separated") == 2
    folder = tmp_path / "cases"
    design = design_of(Layout(folder, runs=1), load_cases(folder), [1], 1)
    assert (len(design["tasks"]), design["corrections"]) == (cases, done.json["corrections"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[exclude]]\ncase = "p0-open"\nreason = " "', "not valid"),
        ('[[exclude]]\ncase = "p9"\nreason = "r"', "no case"),
        ('[[exclude]]\ncase = "p0-open"\nreason = "r"\n' * 2, "twice"),
        ("relabel = 3", "not valid"),
        ("[[exclude", "not TOML"),
    ],
)
def test_a_faulty_correction_is_refused(scored, tmp_path, text, said):
    (tmp_path / "cases/corrections.toml").write_text(text)
    done = scored()
    assert (done.code, said in done.json["error"]) == (1, True)


def test_unproved_labels_are_scored_apart(scored, tmp_path):
    for meta in tmp_path.glob("cases/p0-*/meta.json"):
        meta.write_text(json.dumps(json.loads(meta.read_text()) | {"proved": False}))
    assert (scored().code, scored().json["unproved"]) == (0, 2)
    rows = load(tmp_path / "v.json", tmp_path / "cases").scores.query("metric == 'accuracy'")
    counts = {row.group: (row.hits, row.total) for row in rows.itertuples()}
    assert (counts["all"], counts["unproved"]) == ((4, 4), (1, 2))


@pytest.mark.parametrize(
    ("output", "usage"),
    [
        ('{"total_cost_usd": 0.5, "usage": {"input_tokens": 1, "cache_read_input_tokens": 2, "output_tokens": 4}}', {"cost": 0.5, "inputTokens": 3, "outputTokens": 4}),
        ('{"usage": {"input_tokens": 9, "cached_input_tokens": 5, "output_tokens": 1}}\ndone', {"inputTokens": 9, "outputTokens": 1}),
        ('{"cost": NaN, "usage": {"prompt_tokens": -1, "completion_tokens": true}}', {}),
        ('the "usage" is unknown', {}),
    ],
)  # fmt: skip
def test_usage_is_read_as_agents_print_it(output, usage):
    assert printed_usage(output) == usage


@pytest.mark.parametrize(
    ("reply", "text", "problem"),
    [
        ({"choices": [{"message": {"content": [{"type": "thinking", "text": "no"}, {"type": "text", "text": "yes"}]}}]}, "yes", ""),
        ({"choices": [{"message": {"content": "<think>VERDICT: no</think>yes"}}], "usage": None}, "yes", ""),
        ({"choices": [{"text": "yes"}]}, "yes", ""),
        ({"choices": [{"message": None}]}, "", ""),
        ({"choices": [7]}, "", ""),
        ({"choices": [{"message": {"content": None, "refusal": "I will not"}}]}, "", "refused: I will not"),
        ({"error": {"message": "overloaded"}}, None, "no choices: overloaded"),
        ([], None, "no choices"),
        ("<html>Bad gateway", None, "not JSON: <html>"),
    ],
)  # fmt: skip
def test_an_odd_reply_is_a_report_or_a_plain_complaint(tmp_path, reply, text, problem):
    said = keep_reply(reply if isinstance(reply, str) else json.dumps(reply), tmp_path / "a.md")
    assert problem in said if problem else said is None
    assert [each.read_text() for each in tmp_path.glob("a.md")] == [text] * (text is not None)
    assert read_usage(tmp_path / "a.usage.json") == {}
