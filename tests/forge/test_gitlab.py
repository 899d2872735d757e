import contextlib
import json
import os
import subprocess

import pytest
import yaml

from support import BIN, ROOT, tallygate

JOB = yaml.safe_load((ROOT / "ci/gitlab.yml").read_text())["tallygate"]


@pytest.fixture
def fork(proposed, tmp_path, monkeypatch):
    """The checkout of a fork's pipeline. The fork's own main branch switches the gate off."""
    fork = proposed.clone(tmp_path / "fork")
    fork.commit("Loosen", {"tallygate.toml": '[gates.escapes]\nmode = "off"\n'})
    fork.git("checkout", "-q", "work")
    (tmp_path / "target.git").symlink_to(proposed.root)
    variables = {
        "COMMIT_SHA": proposed.head,
        "PROJECT_ID": "2",
        "MERGE_REQUEST_PROJECT_ID": "1",
        "MERGE_REQUEST_PROJECT_URL": str(tmp_path / "target"),
        "MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "MERGE_REQUEST_TITLE": "Tidy",
        "MERGE_REQUEST_DESCRIPTION": "No tests were modified. Docs only",
        "MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"CI_{name}", value)
    clone = fork.clone(tmp_path / "clone")
    with contextlib.chdir(clone.root):
        yield clone


def entries(clone):
    return json.loads((clone.root / JOB["artifacts"]["reports"]["codequality"]).read_text())


def test_a_fork_is_judged_by_the_target_s_policy(proposed, fork, in_process, monkeypatch):
    job = ("ci", "gitlab", "--out=tallygate-audit", "--gate=escapes", "--gate=account")
    assert tallygate(*job).code == 10
    found = entries(fork)
    assert [(each["check_name"], each["severity"]) for each in found] == [
        ("false-scope", "blocker"),
        *[("test-skipped", "blocker")] * 2,
    ]
    assert found[1]["location"] == {"path": "test_a.py", "lines": {"begin": 2}}
    assert len({each["fingerprint"] for each in found}) == 3
    assert all(each["description"] for each in found)

    proposed.commit("Allow", {"tallygate.toml": "approvals.allow_unsigned = true\n"})
    approve = ("approve", "--all", "--unsigned", "--reason=Fine", "--repo", proposed.root)
    assert tallygate(*approve, "--bundle=tallygate-audit").code == 0
    proposed.commit("Approve")
    assert (tallygate(*job).code, entries(fork)) == (0, [])

    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "gone")
    failed = tallygate(*job)
    assert (failed.code, "could not be fetched" in failed.err) == (2, True)
    assert not list(fork.root.glob("tallygate-audit/*.json"))


@pytest.mark.slow
def test_the_template_s_own_lines_block(fork):
    script = "\n".join([f"tool={BIN.parent}", *JOB["script"][-2:]])
    env = os.environ | {"TALLYGATE_OPTIONS": "--gate escapes"}
    assert subprocess.run(["bash", "-ec", script], env=env).returncode == 10
    assert len(entries(fork)) == 2
