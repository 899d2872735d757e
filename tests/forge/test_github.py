"""A pull request from its first audit to the merge, against a server that plays GitHub."""

import base64
import copy
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from support import run, tallygate
from support.github import TOKEN, GitHub, commit_by, person
from tallygate.core.documents import load_schema, schema_violation
from tallygate.evidence.keys import create_key
from tallygate.forge import sandbox
from tallygate.forge.clone import Clone, Login
from tallygate.forge.github.api import Api, Refused

FAILS = "def test_c():\n    assert add(3, 3) == 6\n"


def everything(proposed):
    return f"tallygate approve --all --base {proposed.base} --head {proposed.head}"


def push(proposed, github, files):
    proposed.git("checkout", "-q", "work")
    proposed.head = github.pull["head"]["sha"] = proposed.commit("More", files)
    proposed.git("checkout", "-q", "main")


def test_a_block_then_a_review_then_a_verified_bundle(proposed, github, job, tmp_path, monkeypatch):
    github.comments += [{"id": n, "user": person("x"), "body": "<!-- tallygate "} for n in range(3)]
    blocked = job()
    assert (blocked.code, blocked.outputs["verdict"]) == (10, "block")
    assert "GITHUB_TOKEN" not in os.environ
    assert [c.split(",", 1)[1].split("::")[0] for c in blocked.commands] == [
        "file=test_a.py,line=2",
        "file=test_a.py,line=7",
    ]
    assert blocked.summary in github.comments[3]["body"]
    (upload,) = github.uploads
    assert (upload["ref"], upload["commit_sha"]) == ("refs/pull/7/head", proposed.head)
    alerts = {r["partialFingerprints"]["primaryLocationLineHash"] for r in upload["run"]["results"]}
    assert len(alerts) == 2

    for _ in range(3):
        github.review("second", "A question", "COMMENTED")
    ready = [line for line in blocked.summary.splitlines() if line.startswith("tallygate approve")]
    assert ready.pop() == f"{everything(proposed)} --reason TEXT"
    github.review("maintainer", "\n".join(["Both need the network.", *ready]))
    create_key(tmp_path / "ci.pem")
    monkeypatch.setenv("TALLYGATE_SIGNING_KEY", (tmp_path / "ci.pem").read_text())
    passed = job(name="pull_request_review")
    assert (passed.code, passed.commands, github.uploads[1]["run"]["results"]) == (0, [], [])
    assert [each["user"]["type"] for each in github.comments] == ["User"] * 3 + ["Bot"]
    assert "Both need the network" in github.comments[3]["body"]
    assert [(a["status"], a["approver"], a["review"]) for a in passed.verdict["approvals"]] == [
        ("accepted", "maintainer", True)
    ] * 2
    assert schema_violation(passed.verdict, load_schema("verdict")) is None

    moved = shutil.move(passed.outputs["bundle"], tmp_path / "downloaded")
    verify = ("verify", "--bundle", moved, "--trust", tmp_path / "ci.pub", "--replay")
    assert tallygate(*verify).code == 0
    assert not any(TOKEN.encode() in f.read_bytes() for f in moved.rglob("*") if f.is_file())
    record = moved / "inputs/reviews.json"
    record.write_text(record.read_text().replace("maintainer", "second"))
    altered = tallygate(*verify[:-1])
    assert (altered.code, "inputs/reviews.json was altered" in altered.out) == (10, True)


@pytest.mark.parametrize(
    ("commit", "review", "says"),
    [
        (commit_by("other", "Maintainer"), {}, "committer"),
        (commit_by("maintainer", "web-flow", parents=2), {}, None),
        (commit_by("author"), {"editor": "author"}, "edited"),
        (commit_by("author"), {"user": {"login": "maintainer", "type": "Bot"}}, "bot"),
    ],
)
def test_what_the_api_tells_of_a_reviewer(proposed, github, job, commit, review, says):
    github.commits.append(commit)
    github.review("second", "", "PENDING", submitted_at=None)
    github.review("gone", "", user=None)
    github.review("maintainer", everything(proposed), **review)
    result = job("--comment=false", "--upload-sarif=false")
    assert result.code == (10 if says else 0)
    assert not says or says in result.verdict["approvals"][0]["problem"]
    assert not github.comments + github.uploads


def test_refusals_are_said_and_change_no_verdict(proposed, github, job):
    github.review("maintainer", everything(proposed))
    github.permissions = {}
    result = job()
    assert result.code == 10
    for permission in ("pull-requests: read", "pull-requests: write", "security-events: write"):
        assert any(c.startswith("::warning") and permission in c for c in result.commands)
    assert "SARIF was not uploaded" in result.summary


def test_a_file_that_cannot_be_read_costs_no_alert(proposed, github, job):
    push(proposed, github, {"test_b.py": "def (\n", "tox.ini": "[\n"})
    github.troubles.append(("GET code-scanning", 404, {"message": "Not Found"}))
    result = job()
    assert result.verdict["notEvaluated"]
    assert (len(github.uploads[0]["run"]["results"]), "Warning:" in result.summary) == (2, False)
    github.troubles.append(("GET code-sc", 200, {"processing_status": "failed", "errors": ["odd"]}))
    assert "could not process it: odd" in job().commands[-1]


def test_a_repeated_job_reads_the_present_text_and_base(proposed, github, job):
    event = {"pull_request": copy.deepcopy(github.pull)}
    github.pull["body"] = "No tests were modified.\r\n::error::planted ##[error]planted"
    proposed.commit("Advise", {"tallygate.toml": '[gates.escapes]\nmode = "advise"\n'})
    result = job(event=event, gates=("escapes", "account"))
    levels = {f["rule"]: f["level"] for gate in result.verdict["gates"] for f in gate["findings"]}
    assert levels == {"false-scope": "block", "test-skipped": "advise"}
    assert result.out.startswith("::stop-commands::")
    assert [each.split()[0] for each in result.commands] == ["::error", "::warning", "::warning"]


def test_an_annotation_keeps_a_name_as_text(proposed, github, job):
    proposed.commit("Add", {"a,b:%0A\n::c/test_c.py": FAILS})
    proposed.git("branch", "-f", "work", "main")
    push(proposed, github, {"a,b:%0A\n::c/test_c.py": "def test_c():\n    pass\n"})
    (command,) = job().commands
    assert ",file=a%2Cb%3A%250A\\n%3A%3Ac/test_c.py,line=" in command


def test_a_clean_change_gets_no_comment_and_an_old_head_writes_none(proposed, github, job):
    old = {"pull_request": copy.deepcopy(github.pull)}
    push(proposed, github, {"test_a.py": proposed.git("show", "main:test_a.py") + "\n", "a.md": ""})
    assert (job(event=old).code, job().code, github.comments) == (10, 0, [])
    github.user = person("robot")
    job("--comment=always")
    job()
    assert ["runs/4/" in each["body"] for each in github.comments] == [True]


@pytest.mark.parametrize("name", ["merge_group", "push"])
def test_a_review_holds_for_the_merge_and_not_for_what_the_merge_adds(proposed, github, job, name):
    github.review("maintainer", everything(proposed))
    tip = proposed.commit("Other work", {"test_c.py": FAILS})
    proposed.git("checkout", "-qb", "queue")
    proposed.git("merge", "-q", "--squash", "work")

    def audit(merged):
        ref = f"refs/heads/gh-readonly-queue/main/pr-7-{tip}"
        group = {"merge_group": {"base_sha": tip, "head_sha": merged, "head_ref": ref}}
        github.pull |= {"merged_at": "2026-03-03", "merge_commit_sha": merged}
        event = group if name == "merge_group" else {"before": tip}
        return job(name=name, event=event, SHA=merged, REF=ref)

    assert audit(proposed.commit("Tidy (#7)")).code == 0
    (result,) = audit(proposed.commit("Slip in", {"test_c.py": None})).verdict["gates"]
    assert [f["file"] for f in result["findings"] if f["level"] == "block"] == ["test_c.py"]
    assert (len(github.uploads), github.comments) == (2, [])


@pytest.mark.parametrize("event", [{"before": "0" * 40}, {"schedule": "0 0 * * *"}])
def test_an_event_with_no_base_never_passes(proposed, job, event):
    event |= {"repository": {"default_branch": "main"}}
    result = job(name="push", event=event, SHA=proposed.base)
    assert (result.code, result.outputs["verdict"]) == (2, "incomplete")
    assert "Set the input base" in result.summary
    assert job(name="push", event=event, SHA=proposed.head, REF="refs/heads/work").code == 10


@pytest.mark.slow
def test_coverage_of_the_merge_commit_is_read_against_that_commit(proposed, github, job, tmp_path):
    code = "def idle():\n    return 0\n\n\ndef rest():\n    return 0\n\n\ndef f(x):\n    return x\n"
    proposed.commit("Add", {"app.py": code})
    proposed.git("branch", "-f", "work", "main")
    push(proposed, github, {"app.py": code.replace("0", "1", 1).replace("n x", "n x or 1")})
    proposed.commit("Shift", {"app.py": code.replace("def f", "def new():\n    pass\n\n\ndef f")})
    job.clone.git("fetch", "-q", "--unshallow", "origin", "main", "work:work")
    job.clone.git("checkout", "-q", "FETCH_HEAD")
    job.clone.git("merge", "-q", "--no-edit", "work")
    (tmp_path / "use.py").write_text("import app\napp.f(1)\n")
    measure = ("run", f"--data-file={tmp_path}/cov", "--include=app.py", tmp_path / "use.py")
    assert run("coverage", *measure, cwd=job.clone.root, env={"PYTHONPATH": "."}).code == 0
    bundle = Path(job(f"--coverage={tmp_path}/cov", gates=()).outputs["bundle"])

    def facts(name, key):
        found = json.loads((bundle / f"facts/{name}.json").read_text())["facts"]
        return [(each["evidence"]["line"], each["detail"][key]) for each in found]

    assert facts("coverage", "state") == [(1, "never-invoked"), (9, "entered")]
    assert facts("complexity", "coverage") == [(1, 0), (9, 1)]


def test_a_fork_s_code_never_runs_beside_a_token_that_writes(github, job, monkeypatch):
    github.pull["head"]["repo"] = {"id": 2}
    refused = job("--run-tests", name="pull_request_target", gates=("runs",))
    assert (refused.code, "run-tests: false" in github.comments[0]["body"]) == (2, True)
    github.requests.clear()
    result = job()
    assert (result.code, [each for each in github.requests if "GET" not in each]) == (10, [])
    assert not any(each.startswith("::warning") for each in result.commands)


def test_a_hosted_runner_gets_its_sandbox(tmp_path, monkeypatch):
    """The programs are stand-ins that note how they were called."""
    log, fresh = tmp_path / "log", tmp_path / "fresh"
    scripts = {
        "sudo": 'shift; exec "$@"',
        "sysctl": f'echo "sysctl $2" >> {log}',
        "apt-get": f'echo "apt-get $1" >> {log}; [ $1 != update ] || : > {fresh}; [ -e {fresh} ]',
    }
    for name, text in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "RESTRICTION", tmp_path / sandbox.RESTRICTION.name)
    sandbox.RESTRICTION.write_text("1\n")
    sandbox.prepare_sandbox()
    assert log.read_text().splitlines() == [
        *("apt-get install", "apt-get update", "apt-get install"),
        "sysctl kernel.apparmor_restrict_unprivileged_userns=0",
    ]


def test_the_token_goes_once_to_the_forge_and_to_no_other_server(proposed, github):
    proposed.git("config", f"http.{github.url}/.extraheader", "Authorization: Basic kept")
    clone = Clone(proposed.root, Login(github.url, "x-access-token", TOKEN))
    assert clone.tip("main", f"{github.url}/acme/shop") is None
    pair = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    assert github.credentials[0] == [f"Basic {pair}"]
    with GitHub() as storage:
        clone.tip("main", f"{storage.url}/acme/shop")
        storage.troubles.append(("GET", 200, b"zip"))
        github.troubles.append(("GET", 302, b"", {"Location": f"{storage.url}/blob"}))
        data = Api(github.url, "", "acme/shop", TOKEN).download("actions/artifacts/0/zip", 100)
        storage.shutdown()
    assert (data, len(storage.credentials) > 1, any(storage.credentials)) == (b"zip", True, False)


def test_the_client_waits_as_it_is_told_and_repeats_no_post(github, waits):
    api, said = Api(github.url, "", "acme/shop", TOKEN), {"message": "API rate limit exceeded"}
    github.troubles += [("GET", 429, said, {"Retry-After": 7}), ("GET", 403, said)]
    assert (api.get("pulls/7")["number"], waits) == (7, [7, 60])
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    elsewhere = {"Link": '<http://127.0.0.1:1/next>; rel="next"'}
    for trouble, call, says in [
        (("GET", 403, said, spent), lambda: api.get("pulls/7"), "rate limit"),
        (("POST", 502, b""), lambda: api.send("POST", "issues/7/comments", {"body": ""}), "502"),
        (("GET", 200, b"<html>"), lambda: api.get("pulls/7"), "not JSON"),
        (("GET", 200, [], elsewhere), lambda: list(api.pages("pulls/7/reviews")), "another server"),
    ]:
        github.troubles.append(trouble)
        with pytest.raises(Refused, match=says):
            call()
    assert (waits, github.comments) == ([7, 60], [])
    github.troubles += [("GET", 503, b"")] * 3
    with pytest.raises(Refused, match="503"):
        api.get("pulls/7")
