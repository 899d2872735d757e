"""Real Snakemake runs. Each costs seconds, so one test makes several related points."""

import json
import os
import re
import shutil

import pytest

from support import ROOT, UNGUARDED, Project, run, snapshot_of, tallygate
from tallygate.core.documents import load_schema, schema_violation
from tallygate.core.store import Store
from tallygate.flow import registry

LCOV = "SF:app.py\nDA:1,1\nDA:2,{0}\nDA:3,{0}\nend_of_record\n"


@pytest.fixture
def change(project):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    return project


def audit(tmp_path, *arguments, **how):
    places = ("--out", tmp_path / "out", "--cache", tmp_path / "cache")
    return run("tallygate", "audit", "--base", "HEAD~1", *places, *arguments, **how)


def measured(result):
    return set(re.findall(r"[\w-]+", re.findall(r"measured: (.*);", result.err)[0])) - {"none"}


def results_in(out):
    return {
        name: data for name, data in snapshot_of(out).items() if not name.startswith("evidence")
    }


def snakemake(folder, *arguments, **how):
    return run("snakemake", "-s", ROOT / "Snakefile", "--cores", "2", *arguments, cwd=folder, **how)


@pytest.mark.slow
def test_audits_are_byte_identical_and_agree_with_check(change, tmp_path):
    (tmp_path / "lcov.info").write_text(LCOV.format(0))
    untouched = snapshot_of(change.root)
    first = audit(tmp_path, "--coverage", tmp_path / "lcov.info", "--cores=1", env={"TZ": "UTC"})
    assert first.code == 10
    assert "error[security-fix-removed] app.py:3" in first.out
    assert snapshot_of(change.root) == untouched

    other = tmp_path / "élsewhere {x}"
    clone = change.clone(other / "my copy")
    (other / "renamed.txt").write_text(LCOV.format(0))
    env = {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONHASHSEED": "7"}
    second = audit(
        other, "--coverage=../renamed.txt", "--cores=4", "--json", cwd=clone.root, env=env
    )
    assert second.code == 10
    assert results_in(other / "out") == results_in(tmp_path / "out")
    checked = tallygate("check", "--base=HEAD~1", "--json", "--coverage", tmp_path / "lcov.info")
    assert checked.json == second.json

    schemas = {
        "facts/*": "facts",
        "gates/*": "result",
        "verdict.json": "verdict",
        "*/plan.json": "plan",
    }
    for pattern, schema in schemas.items():
        files = list((tmp_path / "out").glob(pattern))
        assert files
        for file in files:
            assert schema_violation(json.loads(file.read_bytes()), load_schema(schema)) is None


@pytest.mark.slow
def test_only_what_changed_runs_again(change, tmp_path):
    report = tmp_path / "lcov.info"
    report.write_text(LCOV.format(0))
    assert measured(audit(tmp_path, "--coverage", report)) >= {"history", "coverage", "deps"}
    expected = results_in(tmp_path / "out")

    for file in (report, *change.root.rglob("*")):
        os.utime(file)
    clone = change.clone(tmp_path / "second checkout")
    assert measured(audit(tmp_path, "--coverage", report, cwd=clone.root)) == set()
    assert results_in(tmp_path / "out") == expected

    plan = json.loads((tmp_path / "out/evidence/plan.json").read_bytes())
    entry = Store(tmp_path / "cache").path(plan["producers"]["history"]["key"])
    entry.write_bytes(entry.read_bytes().replace(b'"security"', b'"none"'))
    report.write_text(LCOV.format(1))
    again = audit(tmp_path, "--coverage", report)
    readers = {
        name
        for name, producer in registry.producers().items()
        if name in plan["producers"] and any(each.name == "coverage" for each in producer.options)
    }
    assert (again.code, measured(again)) == (10, {"history", "mutants", *readers})
    assert (tmp_path / "out/facts/history.json").read_bytes() == expected["facts/history.json"]
    assert b"entered" in (tmp_path / "out/facts/coverage.json").read_bytes()


@pytest.mark.slow
def test_changed_code_runs_again_and_a_crash_leaves_no_verdict(change, tmp_path):
    copy = tmp_path / "code/tallygate"
    shutil.copytree(ROOT / "src/tallygate", copy, ignore=shutil.ignore_patterns("cases"))
    how = {"env": {"PYTHONPATH": str(copy.parent)}}
    assert audit(tmp_path, "--gate=regressions", **how).code == 10

    with (copy / "producers/history/measure.py").open("a") as source:
        source.write("\n\ndef measure(*_, **__):\n    raise RuntimeError('broken on purpose')\n")
    result = audit(tmp_path, "--gate=regressions", **how)
    assert (result.code, result.out) == (2, "")
    assert "broken on purpose" in result.err
    assert "Traceback" not in result.err
    assert snapshot_of(tmp_path / "out") == {}


@pytest.mark.slow
def test_plain_snakemake_audits_the_example_and_enforce_fails(tmp_path):
    result = snakemake(tmp_path)
    assert result.code == 0
    assert "error[security-fix-removed] billing/export.py:" in result.out
    assert json.loads((tmp_path / "results/audit/verdict.json").read_bytes())["verdict"] == "block"
    assert list(tmp_path.glob("results/runs/logs/judge-regressions.*.log"))
    head = Project(tmp_path / "results/example").git("rev-parse", "HEAD")

    enforced = snakemake(tmp_path, "enforce", env={"TZ": "America/Lima"})
    assert enforced.code != 0
    assert "not a pass" in enforced.err
    assert "rule produce" not in enforced.err
    assert Project(tmp_path / "results/example").git("rev-parse", "HEAD") == head


@pytest.mark.slow
def test_plain_snakemake_passes_a_clean_change_and_then_fails_without_a_stale_verdict(
    project, tmp_path
):
    project.with_security_fix()
    project.git("tag", "1.10")
    project.commit("Add", {"notes.md": "Notes\n"})
    config = ("--config", f"repo={project.root}", "base=1.10", "gates=regressions")
    assert snakemake(tmp_path, "enforce", *config).code == 0
    assert (tmp_path / "results/audit/verdict.json").exists()

    failed = snakemake(tmp_path, *config[:-1], f"coverage={project.root / 'notes.md'}")
    assert failed.code == 2
    assert "is not a coverage report" in failed.err
    assert not (tmp_path / "results/audit/verdict.json").exists()


@pytest.mark.parametrize(
    ("config", "code", "says"),
    [("bsae=main", 1, "'bsae' was unexpected"), ("repo=.", 2, "not a git repository")],
)
def test_bad_config_gets_one_line(tmp_path, config, code, says):
    result = snakemake(tmp_path, "--quiet", "all", "--config", config)
    assert (result.code, len(result.err.splitlines())) == (code, 1)
    assert says in result.err


def test_the_workflow_passes_snakemakes_lint(tmp_path):
    result = snakemake(tmp_path, "--lint")
    assert result.code == 0, result.err
