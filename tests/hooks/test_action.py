import os
import shutil
import subprocess

import pytest
import yaml

from support import BIN, ROOT, UNGUARDED

STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
SHELL = ["bash", "-eo", "pipefail", "-c"]


def action(tmp_path, clone, base):
    """Runs the audit step as for a push to main. Gives its outputs and the job's summary."""
    (tmp_path / "tallygate-venv").symlink_to(BIN.parent)
    audit = next(step for step in STEPS if step.get("id") == "audit")
    env = os.environ | dict.fromkeys(audit["env"], "") | {"RUNNER_TEMP": str(tmp_path)}
    env |= {"BASE": base, "HEAD": "HEAD", "DEFAULT_BRANCH": "main", "REPOSITORY": str(clone.root)}
    env |= {name: str(tmp_path / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    subprocess.run([*SHELL, audit["run"]], env=env, check=True)
    outputs = dict(line.split("=") for line in (tmp_path / "GITHUB_OUTPUT").read_text().split())
    return outputs, (tmp_path / "GITHUB_STEP_SUMMARY").read_text()


def test_the_action_fetches_what_a_forced_push_replaced_and_fails_the_job(project, tmp_path):
    project.with_security_fix()
    replaced = project.commit("Notes", {"notes.md": "Notes\n"})
    project.git("reset", "-q", "--hard", "HEAD~1")
    project.commit("Tidy", {"app.py": UNGUARDED})
    outputs, summary = action(tmp_path, project.clone(tmp_path / "clone"), replaced)
    assert outputs["verdict"] == "block"
    assert "security-fix-removed" in summary
    assert "security-fix-removed" in (tmp_path / outputs["bundle"] / "audit.sarif").read_text()
    last = subprocess.run([*SHELL, STEPS[-1]["run"]], env=os.environ | {"CODE": outputs["code"]})
    assert last.returncode == 10


@pytest.mark.parametrize(
    ("base", "depth", "says"),
    [
        ("0" * 40, [], "range is empty"),
        ("", [], "Set the input base"),
        (None, ["--depth=1"], "fetch"),
    ],
)
def test_the_action_never_passes_what_it_has_no_base_for(project, tmp_path, base, depth, says):
    fix = project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    clone = project.clone(tmp_path / "clone", *depth)
    outputs, summary = action(tmp_path, clone, fix if base is None else base)
    assert (outputs["verdict"], outputs["code"]) == ("incomplete", "2")
    assert says in summary


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_steps_and_the_documented_workflow(project):
    text = (ROOT / "action.yml").read_text()
    action = yaml.safe_load(text)
    # It reads only the inputs of an action, so the steps are also given as a workflow's.
    steps = {
        "on": {
            "workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}
        },
        "jobs": {"audit": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    }
    documented = (ROOT / "docs/hooks.md").read_text().rpartition("```yaml\n")[2].partition("```")[0]
    project.write(
        {
            "action.yml": text,
            ".github/workflows/steps.yml": yaml.safe_dump(steps),
            ".github/workflows/use.yml": documented.replace("OWNER/tallygate@TAG_OR_COMMIT", "./"),
        }
    )
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
