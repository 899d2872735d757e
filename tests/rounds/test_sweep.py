"""Sweeps, leaderboards, budgets, and what makes a round another round."""

import shutil

import pytest
from scipy.stats import false_discovery_control

from support import ROOT, run, tallygate, write_files
from support.rounds import ask_all, proved_report, report, write_cases, write_families
from support.sandbox import needs_sandbox
from tallygate.bench.rounds import load, steps
from tallygate.bench.rounds.launch import Adjudicator
from tallygate.bench.rounds.reports import FALSE, TRUE
from tallygate.bench.rounds.usage import Budget
from tallygate.core.errors import CannotMeasure, UsageError

CONFIG = """
cases = "cases"
runs = 1

[arms.plain]

[arms.feedback]
strict = true
feedback = true

[adjudicators.learner]
command = "sh judge.sh {case} {report}"
allow_read = ["answers"]

[adjudicators.key]
command = "golden"
arms = ["plain"]
"""


@pytest.mark.slow
@needs_sandbox
def test_a_sweep_runs_every_arm_resumes_and_ranks(tmp_path):
    """The learner dismisses whatever has a guard, until the gate hands its answer back."""
    answers = tmp_path / "answers"
    files = {
        "sweep.toml": CONFIG,
        "answers/open.md": proved_report(TRUE, "../key", "src/app.py:2"),
        "answers/guarded.md": report(FALSE, "src/app.py:2"),
        "answers/round.md": proved_report(TRUE, "a/../../key", "src/app.py:4"),
        "answers/whole.md": proved_report(FALSE, "a/../..", "src/app.py:2", "Guard: src/app.py:2"),
        "judge.sh": f"""answer=open
grep -q raise "$1/src/app.py" && answer=guarded
grep -qs dismissal-unproved feedback/* && answer=whole && grep -q startswith "$1/src/app.py" && answer=round
cp {answers}/$answer.md "$2"
""",
    }
    write_files(write_families(tmp_path / "cases").parent, files)
    out = tmp_path / "out"
    done = tallygate(
        "bench", "sweep", tmp_path / "sweep.toml", "--out", out, "--cores", 1, "--json"
    )
    ranked = [
        (each["name"], each["scores"][done.json["metric"]]["hits"]) for each in done.json["rounds"]
    ]
    assert ranked == [
        ("key, plain (no measurement)", 1),
        ("learner, feedback", 1),
        ("learner, plain", 0),
    ]
    assert load(out / "learner+feedback").to_json()["feedback"]["wrongToRight"] == 1
    assert 'href="./learner%2Bplain/report.html"' in (out / "leaderboard.html").read_text()
    board = (out / "leaderboard.json").read_bytes()
    config = ("--config", f"sweep={tmp_path / 'sweep.toml'}", f"out={out}")
    again = run("snakemake", "sweep", "-s", ROOT / "Snakefile", "--cores", 1, *config, cwd=tmp_path)
    assert again.code == 0, again.err
    assert (out / "leaderboard.json").read_bytes() == board


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('arms = ["plain"]', 'arms = ["plane"]', "unknown arm"),
        ("strict = true", "stict = true", "stict"),
        ("[adjudicators.key]", '[adjudicators."../key"]', "not valid"),
        ('"golden"', '"openai"', "for key: the openai adjudicator needs a model"),
        ("runs = 1", "runs = ", "not TOML"),
    ],
)
def test_a_faulty_config_is_refused_before_any_work(tmp_path, old, new, said):
    config = CONFIG.replace(old, new).replace("sh judge.sh {case} {report}", "golden")
    write_files(write_families(tmp_path / "cases").parent, {"s.toml": config, "answers/a": ""})
    done = tallygate("bench", "sweep", tmp_path / "s.toml", "--out", tmp_path / "out")
    assert (done.code, said in done.err, (tmp_path / "out").exists()) == (1, True, False)


def test_a_leaderboard_of_the_first_releases_rounds_corrects_its_tests():
    rounds = [ROOT / "results" / name for name in ("bandit", "model-assisted", "model-plain")]
    board = tallygate("bench", "leaderboard", *rounds, "--json").json
    assert [(each["place"], each["aheadOf"]) for each in board["rounds"]] == [
        (1, [3]),
        (2, [3]),
        (3, []),
    ]
    adjusted = false_discovery_control([test["p"] for test in board["tests"]], method="by")
    assert [test["adjustedP"] for test in board["tests"]] == pytest.approx(adjusted, rel=1e-3)
    assert board["rounds"][0]["scores"]["mcc"]["estimate"] == 1


def judge(root, usage=""):
    files = {
        "judge/run.sh": f"cat {root}/judge/answer.py; echo '{usage}'",
        "judge/answer.py": report(TRUE),
    }
    write_files(root, files)
    return f"sh {root}/judge/run.sh {{case}}"


def test_a_budget_stops_a_round_and_a_larger_one_resumes_it(tmp_path):
    write_cases(tmp_path / "cases", 2)
    command = judge(tmp_path, '{"usage": {"input_tokens": 1000000, "output_tokens": 0}}')
    for cost, answered in ((3, 2), (3, 2), (100, 4)):
        priced = Adjudicator(command, no_sandbox=True, price=[2, 9], budget=Budget(cost))
        record = ask_all(tmp_path, priced)
        assert sum(map(record.answered, record.tasks)) == answered
        if answered < 4:
            with pytest.raises(CannotMeasure, match=r"2 of 4 answers to go: .*cost: 4 of 3"):
                steps.validate({"out": record.folder, "budget": {"cost": cost}}, [], [])


def test_a_budget_that_cannot_be_kept_stops_the_round(tmp_path):
    write_cases(tmp_path / "cases")
    record = ask_all(tmp_path, Adjudicator(judge(tmp_path), no_sandbox=True, budget=Budget(5)))
    assert len(record.pending()) == 1
    assert "did not state its cost" in Budget(5).why_spent(record)


@pytest.mark.parametrize("sandboxed", [pytest.param(True, marks=needs_sandbox), False])
def test_a_changed_module_or_setting_makes_it_another_round(tmp_path, monkeypatch, sandboxed):
    shutil.rmtree(write_cases(tmp_path / "cases") / "p0-guarded")
    monkeypatch.setenv("STYLE", "brief")
    monkeypatch.setenv("API_KEY", "the-first-long-key")
    command, folders = judge(tmp_path), [tmp_path / "judge"] * sandboxed
    given = Adjudicator(
        command, folders=folders, no_sandbox=not sandboxed, variables=["STYLE", "API_KEY"]
    )
    ask_all(tmp_path, given)
    monkeypatch.setenv("API_KEY", "the-second-long-key")
    write_files(tmp_path, {"judge/__pycache__/answer.pyc": ""})
    assert not ask_all(tmp_path, given).pending()
    with monkeypatch.context() as patched, pytest.raises(UsageError, match="can read"):
        patched.setenv("STYLE", "long")
        ask_all(tmp_path, given)
    (tmp_path / "judge/answer.py").write_text(report(FALSE))
    with pytest.raises(UsageError, match="can read"):
        ask_all(tmp_path, given)
