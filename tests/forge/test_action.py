"""The Action's own shell, and the workflows that the manual shows."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

from support import BIN, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
SHELL = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
ADVISORY = {
    "id": "TEST-2026-1",
    "modified": "2026-01-01T00:00:00Z",
    "summary": "A made-up flaw",
    "affected": [
        {
            "package": {"ecosystem": "PyPI", "name": "left"},
            "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "2.0"}]}],
        }
    ],
}


def audit_step(folder, variables, inputs):
    """Runs it with the inputs put in as the runner would, and gives its outputs."""
    (folder / "tallygate-venv").symlink_to(BIN.parent)
    step = next(step for step in STEPS if step.get("id") == "audit")
    values = {name: each["default"] for name, each in ACTION["inputs"].items()} | inputs
    given = {
        name: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", text)[1]]
        for name, text in step["env"].items()
    }
    subprocess.run([*SHELL, step["run"]], env=os.environ | variables | given, check=True)
    return dict(line.split("=", 1) for line in (folder / "output").read_text().splitlines())


@pytest.mark.slow
def test_a_forced_push_that_lowers_a_dependency_fails_the_job(
    proposed, github, job_environment, tmp_path
):
    proposed.commit("Pin", {"requirements.txt": "left==2.0\n"})
    replaced = proposed.commit("Notes", {"notes.md": "Notes\n"})
    proposed.git("reset", "-q", "--hard", "HEAD~1")
    head = proposed.commit("Tidy", {"requirements.txt": "left==1.0\n"})
    clone = proposed.clone(tmp_path / "a clone", "--depth=1")
    (tmp_path / "osv records.json").write_text(json.dumps(ADVISORY))
    folder, variables = job_environment(
        "push", {"before": replaced}, SHA=head, REF="refs/heads/main"
    )
    inputs = {"path": str(clone.root), "advisories": str(tmp_path / "osv records.json")}
    outputs = audit_step(folder, variables, inputs | {"token": variables["GITHUB_TOKEN"]})
    assert outputs["verdict"] == "block"
    assert "TEST-2026-1" in github.uploads[0]["run"]["results"][0]["message"]["text"]
    assert replaced not in (folder / outputs["bundle"] / "verdict.json").read_text()
    last = subprocess.run([*SHELL, STEPS[-1]["run"]], env=os.environ | {"CODE": outputs["code"]})
    assert last.returncode == 10


def test_a_misspelt_input_fails_the_job(job_environment):
    folder, variables = job_environment("push", {})
    assert audit_step(folder, variables, {"run-tests": "yes please"}) == {"code": "1"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_steps_and_the_documented_workflows(project):
    # It reads only the inputs of an action, so the steps are also given as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"audit": {"runs-on": "ubuntu-latest", "steps": STEPS}},
    }
    pages = "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
    documented = [each for each in re.findall("(?s)```yaml\n(.*?)```", pages) if "runs-on" in each]
    assert len(documented) >= 3
    workflows = [yaml.safe_dump(steps, sort_keys=False), *documented]
    project.write({"action.yml": (ROOT / "action.yml").read_text()})
    for number, text in enumerate(workflows):
        text = re.sub(r"OWNER/tallygate@\w+", "./", text)
        project.write({f".github/workflows/{number}.yml": text})
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
