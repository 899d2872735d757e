"""`snakemake figures` scores any command, and the manual shows what it recorded."""

import json
import re

import pandas as pd
import pytest

from support import ROOT, UNGUARDED, run
from support.sandbox import needs_sandbox
from tallygate.bench.figures import tables
from tallygate.bench.figures.items import Written, load_items, stage_written
from tallygate.bench.figures.parts import CASES, parts
from tallygate.core.errors import CannotMeasure

RESULTS = ROOT / "results/figures"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEST = "def test_a():\n    assert f(1) == 2\n"
COMMANDS = """
[skips]
command = ["grep", "-qv", "--null-data", "mark.skip", "{patch}"]
blocks = [1]

[curious]
command = ["cat", "%s"]
blocks = [9]
"""


def figures(folder, *config):
    words = ("figures", "--snakefile", ROOT / "Snakefile", "--cores", "1", "--quiet", "all")
    return run("snakemake", *words, "--config", *config, cwd=folder)


def test_the_manual_shows_the_recorded_results():
    for page in PAGES:
        text = page.read_text()
        assert tables.filled(text, RESULTS) == text, f"Run `make docs` for {page.name}."


def test_each_part_has_a_record_and_one_table():
    declared = {*parts().scored, *parts().benchmarks}
    assert {each.stem for each in RESULTS.iterdir()} == declared
    shown = [n for page in PAGES for n in re.findall(r"<!-- figures: (.+) -->", page.read_text())]
    assert declared <= {name.removesuffix(" read") for name in shown}
    assert sorted(shown) == sorted(set(shown))
    rounds = {word for name in shown if name.startswith("rounds ") for word in name.split()[1:]}
    assert rounds == {file.parent.name for file in ROOT.glob("results/*/round.json")}


def test_a_run_fills_its_own_tables_and_needs_no_other_record(tmp_path):
    (tmp_path / "fleet.csv").write_text("item,measure,value\n,rows,3\n")
    other = "<!-- figures: fuzz -->\nold\n<!-- end -->\n"
    page = f"<!-- figures: fleet -->\nold\n<!-- end -->\n{other}"
    assert tables.filled(page, tmp_path, {"fleet"}).endswith(f"| Rows | 3 |\n<!-- end -->\n{other}")
    with pytest.raises(CannotMeasure, match=r"fuzz\.csv is not recorded"):
        tables.filled(page, tmp_path)


@pytest.mark.parametrize("name", parts().scored)
def test_each_labelled_change_has_one_recorded_result_for_each_tool(name):
    part = parts().scored[name]
    items = load_items(CASES / each for each in part.data)
    expected = sorted((each.id, each.label) for each in items if each.label in part.columns)
    assert (RESULTS / name / "tallygate.csv").exists()
    for file in (RESULTS / name).iterdir():
        frame = pd.read_csv(file, dtype=str)
        assert sorted(zip(frame["id"], frame["label"], strict=True)) == expected
        assert set(frame["outcome"]) <= {"block", "pass", "error"}


@needs_sandbox
@pytest.mark.slow
def test_commands_are_scored_on_real_and_written_changes(project, tmp_path):
    project.with_security_fix()
    fix = project.git("rev-parse", "HEAD").strip()
    project.commit("Tidy", {"app.py": UNGUARDED, "notes.md": "Notes\n"})
    lost = project.git("rev-parse", "HEAD").strip()
    project.commit("More notes", {"notes.md": "More\n"})
    written = {"before": {"test_a.py": TEST}, "message": "Tidy", "expect": "block", "id": "=skip"}
    rows = [
        {"repo": "acme/project", "commit": fix, "label": "security"},
        {"repo": "acme/project", "commit": project.git("rev-parse", "HEAD").strip(), "label": "other"},
        written | {"after": {"test_a.py": f"@pytest.mark.skip\n{TEST}"}},
        {"repo": "acme/project", "commit": lost, "label": "here", "lost_in": ["app.py"]},
        {"repo": "acme/project", "commit": lost, "label": "elsewhere", "lost_in": ["db.py"]},
    ]  # fmt: skip
    work = tmp_path / "work"
    work.mkdir()
    saved = "\r\n\r\n".join(map(json.dumps, rows))
    (work / "mine.jsonl").write_bytes(saved.encode("utf-8-sig"))
    (work / "commands.toml").write_text(COMMANDS % (work / "mine.jsonl"))
    config = ("changes=mine.jsonl", "commands=commands.toml", "contenders=tallygate,skips,curious")

    missing = figures(work, *config)
    assert missing.code == 2
    assert "git clone --bare https://github.com/acme/project clones/acme/project" in missing.err

    done = figures(work, *config, f"clones={tmp_path}")
    assert done.code == 0, done.err
    frame = pd.concat(map(pd.read_csv, (work / "results/figures/mine").iterdir()))
    outcomes = frame.pivot(index="contender", columns="label", values="outcome")
    assert list(outcomes.loc["tallygate", ["here", "elsewhere"]]) == ["block", "pass"]
    assert outcomes.drop(columns=["here", "elsewhere"]).to_dict("index") == {
        "tallygate": {"security": "block", "other": "pass", "block": "block"},
        "skips": {"security": "pass", "other": "pass", "block": "block"},
        # The sandbox does not show it the labels.
        "curious": {"security": "error", "other": "error", "block": "error"},
    }
    assert "'=skip" in set(frame["id"])
    assert "| curious | 0 of 1, 0% (0 to 79) |" in done.out


@pytest.mark.parametrize("name", ["../a", "/tmp/a", ".GIT/config"])
def test_a_written_change_stays_inside_its_repository(tmp_path, name):
    item = Written(id="a", label="pass", before={name: ""}, after={}, message="Tidy")
    with pytest.raises(CannotMeasure, match="writes to"):
        stage_written(item, tmp_path / "project")
