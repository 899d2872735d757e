"""The audit as Snakemake sees it: real outputs, and a workflow that others can build on."""

import json
import os
import re
import sys

import pytest

from support import ROOT, UNGUARDED, run, tallygate
from tallygate.workflow.jobs import declared_environment

PRODUCER = """
import os
from typing import TypedDict

from tallygate.core.facts import Evidence, FactReport, Kind
from tallygate.core.gate import Finding, Gate, Rule
from tallygate.core.producer import Producer
from tallygate.producers.history.facts import DELETION


class Loss(TypedDict):
    lines: int
    sawToken: bool


LOSS = Kind("loss", Loss)


def produce(context):
    lines = sum(fact.detail["blamedLines"] for fact in context.facts["history"].of(DELETION))
    detail = Loss(lines=lines, sawToken="DEPLOY_TOKEN" in os.environ)
    return FactReport([LOSS.fact(f"{lines} lines go", Evidence("app.py"), "git diff", detail)])


def judge(facts, policy):
    for fact in facts["losses"].of(LOSS):
        if fact.detail["lines"] > policy.setting("frugal", "most", 100):
            yield Finding("too-much-deleted", fact.statement, "app.py", ())


PRODUCER = Producer("losses", "Counts deleted lines.", produce, (LOSS,), needs=("history",))
RULE = Rule("too-much-deleted", "Too much is deleted", "It is hard to review.", "Split it.")
GATE = Gate("frugal", "Limits deletions.", ("losses",), (RULE,), judge, settings={"most": {}})
"""


def snakemake(folder, *arguments, snakefile=ROOT / "Snakefile", **how):
    flags = ("-s", snakefile, "--cores", "2", "--scheduler", "greedy")
    return run("snakemake", *flags, *arguments, cwd=folder, **how)


@pytest.fixture
def site(tmp_path):
    """A folder in which an extension is installed."""
    folder = tmp_path / "site"
    (folder / "acme-1.0.dist-info").mkdir(parents=True)
    (folder / "acme-1.0.dist-info/METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (folder / "acme-1.0.dist-info/entry_points.txt").write_text(
        "[tallygate.extensions]\nacme = acme_checks\n"
    )
    (folder / "acme_checks.py").write_text(PRODUCER)
    return folder


@pytest.mark.slow
def test_a_dry_run_writes_nothing_and_a_finished_audit_has_nothing_to_do(tmp_path):
    planned = snakemake(tmp_path, "-n", "audit", "golden")
    assert planned.code == 0, planned.err
    assert not (tmp_path / "results").exists()

    assert snakemake(tmp_path).code == 0
    assert "Nothing to be done" in (dry := snakemake(tmp_path, "-n")).out + dry.err
    summary = snakemake(tmp_path, "--summary").out
    graph = snakemake(tmp_path, "--dag", "dot").out
    assert "results/runs/facts/history/" in summary
    assert "results/runs/gates/regressions/" in summary
    assert "producer: history" in graph
    assert "gate: regressions" in graph
    again = snakemake(tmp_path)
    assert "Nothing to be done" in again.out + again.err
    assert "error[security-fix-removed]" in again.out

    # A damaged output is newer than its inputs, so only its content gives it away.
    [facts] = tmp_path.glob("results/runs/facts/history/*.json")
    whole = facts.read_bytes()
    facts.write_bytes(whole.replace(b'"security"', b'"none"'))
    (tmp_path / "results/audit/verdict.json").write_text('{"verdict": "pass"}')
    assert snakemake(tmp_path).code == 0
    assert facts.read_bytes() == whole
    assert json.loads((tmp_path / "results/audit/verdict.json").read_bytes())["verdict"] == "block"


@pytest.mark.slow
def test_no_verdict_outlives_its_change(project, tmp_path):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    config = ("--config", f"repo={project.root}", "gates=regressions", "out=o {x}")
    assert snakemake(tmp_path, *config, "base=HEAD~1").code == 0
    assert (tmp_path / "o {x}/verdict.json").exists()
    assert snakemake(tmp_path, "--report", "other.zip", *config, "base=HEAD~2").code != 0
    assert snakemake(tmp_path, *config, "base=HEAD~2", "typo=1").code == 1
    assert not (tmp_path / "o {x}/verdict.json").exists()


@pytest.mark.parametrize(
    ("ours", "out"),
    [
        (
            'module gate:\n    snakefile: "{}"\n    config: config\n    prefix: "checks"\n'
            "use rule * from gate as gate_*\n",
            "checks/results/audit",
        ),
        ('include: "{}"\n', "results/audit"),
    ],
)
@pytest.mark.slow
def test_another_workflow_depends_on_the_verdict_of_an_outside_gate(
    project, tmp_path, site, ours, out
):
    project.with_security_fix()
    project.commit(
        "Policy", {"tallygate.toml": 'extensions = ["acme"]\n[gates.frugal]\nmost = 0\n'}
    )
    project.commit("Tidy", {"app.py": UNGUARDED})
    (tmp_path / "Snakefile").write_text(
        f'rule all:\n    input: "{out}/verdict.json"\n    output: config["copy"]\n'
        '    shell: "cp {input} {output}"\n' + ours.format(ROOT / "Snakefile")
    )
    config = ("--config", "copy=mine.json", "cases=[1,2]", f"repo={project.root}", "base=HEAD~1")
    env = {"PYTHONPATH": str(site), "DEPLOY_TOKEN": "not for jobs"}
    result = snakemake(tmp_path, *config, snakefile="Snakefile", env=env)
    assert result.code == 0, result.err
    assert re.search(r"localrule (gate_)?attest", result.err)

    gates = {
        g["gate"]: g["status"] for g in json.loads((tmp_path / "mine.json").read_text())["gates"]
    }
    assert (gates["frugal"], gates["regressions"]) == ("block", "block")
    [fact] = json.loads((tmp_path / out / "facts/losses.json").read_text())["facts"]
    assert fact["detail"] == {"lines": 2, "sawToken": False}
    plan = json.loads((tmp_path / out / "evidence/plan.json").read_text())
    assert plan["tool"]["extensions"]["acme"]["version"] == "1.0"
    assert list((tmp_path / out / "evidence").glob("produce-losses.*.link"))


@pytest.mark.slow
def test_an_extension_runs_only_when_named_and_enters_the_keys(project, tmp_path, site):
    project.with_security_fix()
    policy = 'extensions = ["acme"]\n[gates.frugal]\nmost = 0\n'
    project.commit("Tidy", {"app.py": UNGUARDED, "tallygate.toml": policy})
    env = {"PYTHONPATH": str(site)}

    def gates(*flags):
        result = run("tallygate", "check", "--base=HEAD~1", "--json", *flags, env=env)
        return {each["gate"] for each in result.json["gates"]}

    assert "frugal" not in gates()
    assert "frugal" in gates("--extension=acme")

    def key():
        flags = ("--extension=acme", "--gate=frugal", "--out", tmp_path / "out")
        assert run("tallygate", "audit", "--base=HEAD~1", *flags, env=env).code == 0
        plan = json.loads((tmp_path / "out/evidence/plan.json").read_text())
        return plan["producers"]["losses"]["key"]

    first = key()
    (site / "acme_checks.py").write_text(PRODUCER + "# Edited.\n")
    assert key() != first

    project.commit("Notes", {"notes.md": "Notes\n"})
    missing = tallygate("check", "--base=HEAD~1")
    assert (missing.code, "'acme' is not installed" in missing.err) == (2, True)


def test_dropping_an_extension_weakens_the_policy(project, site):
    project.commit("Policy", {"tallygate.toml": 'extensions = ["acme"]\n'})
    project.commit("Drop", {"tallygate.toml": "extensions = []\n"})
    result = run("tallygate", "check", "--base=HEAD~1", env={"PYTHONPATH": str(site)})
    assert (result.code, "policy-weakened" in result.out) == (10, True)


def test_a_job_sees_only_the_declared_variables():
    whole = dict.fromkeys(["PATH", "XDG_CACHE_HOME", "AWS_SECRET", "TZ", "MINE", "GIT_DIR"], "x")
    assert set(declared_environment(whole, ["MINE"])) == {"PATH", "XDG_CACHE_HOME", "MINE"}


@pytest.mark.slow
def test_a_job_runs_from_its_file_as_it_would_on_a_cluster(project, tmp_path):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    config = ("--config", f"repo={project.root}", "base=HEAD~1", "gates=regressions")
    assert snakemake(tmp_path, *config).code == 0
    [facts] = tmp_path.glob("results/runs/facts/history/*.json")
    [log] = tmp_path.glob("results/runs/logs/produce-history.*.log")
    command = ("-m", "tallygate.workflow.jobs", log, "--", tmp_path / "again.json")
    assert run(os.path.basename(sys.executable), *command, cwd=tmp_path).code == 0  # noqa: PTH119
    assert (tmp_path / "again.json").read_bytes() == facts.read_bytes()
