"""Families of three, and sets by name."""

import json
import shutil

import pytest

from support.rounds import write_cases, write_families
from support.sandbox import needs_sandbox
from tallygate.bench.cases import BUNDLED, SETS, find_cases, load_cases
from tallygate.bench.prove import prove
from tallygate.bench.rounds import compare, load
from tallygate.bench.rounds.design import Layout, design_of, tasks_of
from tallygate.bench.rounds.reports import FALSE, TRUE
from tallygate.core.errors import UsageError


def test_a_set_is_found_by_name_unless_a_folder_of_cases_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hard").mkdir()
    assert (find_cases("basic"), find_cases("Hard")) == (BUNDLED, SETS["hard"])
    assert find_cases("hard") == SETS["hard"]
    write_cases(tmp_path / "hard")
    assert find_cases("hard").resolve() == tmp_path / "hard"


@pytest.mark.parametrize(
    "change", [{"variant": "complete"}, {"family": None}, {"variant": "partial"}]
)
def test_a_variant_must_fit_its_label_and_have_a_family(tmp_path, change):
    meta = write_families(tmp_path) / "f0-incomplete/meta.json"
    meta.write_text(json.dumps(json.loads(meta.read_text()) | change))
    with pytest.raises(UsageError, match="variant"):
        load_cases(tmp_path)


@needs_sandbox
def test_a_true_sibling_stands_in_for_a_control(tmp_path):
    assert [prove(case)["status"] for case in load_cases(write_families(tmp_path))] == 3 * [
        "proved"
    ]
    for variant in ("vulnerable", "incomplete"):
        shutil.rmtree(tmp_path / f"f0-{variant}")
    assert prove(*load_cases(tmp_path))["status"] == "unproved"


def test_no_batch_holds_two_of_a_family(tmp_path):
    cases = load_cases(write_families(tmp_path, 7))
    for size in range(1, 25):
        tasks = tasks_of(cases, 1, size, size)
        assert len({(task.context, task.case[:2]) for task in tasks}) == 21
        contexts = [task.context for task in tasks]
        assert max(map(contexts.count, contexts)) <= size


def test_a_family_is_one_trial_and_is_separated_only_as_a_whole(tmp_path):
    cases = write_families(tmp_path / "cases", 4)
    right = {case.id: TRUE if case.vulnerable else FALSE for case in load_cases(cases)}
    for name, verdicts in (("right", right), ("fooled", right | {"f0-incomplete": FALSE})):
        (tmp_path / name).write_text(json.dumps(verdicts))
    fooled = load(tmp_path / "fooled", cases)
    scores = fooled.scores.set_index(["by", "group", "metric"])
    separated = scores.loc["all", "all", "families-separated"]
    assert (separated["hits"], separated["total"]) == (3, 4)
    assert scores.loc["all", "all", "accuracy"]["clusters"] == 4
    assert scores.loc["variant", "incomplete", "recall"]["estimate"] == 0.75
    rows = compare(load(tmp_path / "right", cases), fooled).set_index("metric")
    assert rows.loc["families-separated", "difference"] == 0.25


@pytest.mark.parametrize("name", [name for name, folder in SETS.items() if folder.is_dir()])
def test_a_round_can_be_planned_on_each_bundled_set(name):
    cases = load_cases(SETS[name])
    design = design_of(Layout(SETS[name], runs=1), cases, [1], 10)
    assert len(design["tasks"]) == len(cases)
    assert all(case["traits"]["size"] > 0 for case in design["cases"])
