"""Rounds under real Snakemake, in the real sandbox."""

import fcntl
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest

from support import BIN, ROOT, run, snapshot_of, tallygate, write_files
from support.rounds import ask_all, old_report, report, write_cases
from support.sandbox import needs_sandbox
from tallygate.bench.cases import BUNDLED, load_cases
from tallygate.bench.rounds.adjudicators.scanner import adjudicate
from tallygate.bench.rounds.design import Layout
from tallygate.bench.rounds.launch import Adjudicator
from tallygate.bench.rounds.planning import Plan
from tallygate.bench.rounds.reports import FALSE, INCONCLUSIVE, TRUE, read_report
from tallygate.core.sandbox import Run, Sandbox

SNOOP = """
import json, os, sys
found = []
for top in {tops!r}:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in (".venv", "__pycache__")]
        telling = ("meta.json", "round.json", "job.json", "claim.md", "HEAD", "deps.json", "SKILL.md")
        found += [os.path.relpath(os.path.join(folder, n)) for n in names if n in telling]
seen = json.dumps([sorted(set(found)), os.environ.get("LOGIN"), os.environ.get("OTHER")])
open(sys.argv[1], "w").write(seen + "\\n" + {report!r})
"""


def script(folder, source, arguments=""):
    (folder / "judge.py").write_text(source)
    return f"{shlex.join([sys.executable, str(folder / 'judge.py')])} {arguments}"


@pytest.mark.slow
def test_golden_and_replay_under_snakemake_and_one_flipped_verdict(tmp_path):
    recorded = {
        path.parent for name in ("round.json", "reports") for path in ROOT.glob(f"results/*/{name}")
    }
    assert ROOT / "results/bandit" in recorded
    for folder in recorded:
        shutil.copytree(folder, tmp_path / "results" / folder.name)
    flags = ("--snakefile", ROOT / "Snakefile", "--cores", 2, "--scheduler", "greedy")
    done = run("snakemake", "golden", "replay", *flags, cwd=tmp_path)
    assert done.code == 0, done.out + done.err
    for folder in recorded:
        assert re.search(f"results/{folder.name}: .*: the same scores, byte for byte", done.out)
    out = tmp_path / "results/runs/golden"
    for name in ("verdicts.json", "scores.json", "scores.csv", "answers.csv", "report.html"):
        assert "no measurement" in (out / name).read_text()
    scored = tallygate("bench", "score", out / "verdicts.json")
    assert (scored.code, f"{len(load_cases())} cases" in scored.out) == (0, True)
    (out / "verdicts.json").write_text((out / "verdicts.json").read_text().replace(TRUE, FALSE, 1))
    assert tallygate("bench", "score", out / "verdicts.json").code == 10


@needs_sandbox
@pytest.mark.parametrize("aided", [False, True])
def test_an_adjudicator_that_looks_for_the_labels_finds_only_its_case(tmp_path, monkeypatch, aided):
    """Even with the folder of the cases, the round, installed copies and results/ granted."""
    write_cases(tmp_path / "cases")
    monkeypatch.setenv("LOGIN", "a-long-login-value")
    monkeypatch.setenv("OTHER", "not granted")
    installed = "lib/python3.11/site-packages/tallygate/cases/claims/a/meta.json"
    write_files(tmp_path, {f"env/{installed}": "{}", f"deep/active/{installed}": "{}"})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "deep/active"))
    granted = [tmp_path, BUNDLED.parent, ROOT / "results"]
    tops = [".", *map(str, granted), str(ROOT / ".git"), str(ROOT / "src/tallygate/cases")]
    command = script(tmp_path, SNOOP.format(tops=tops, report=old_report(TRUE)), "{report}")
    adjudicator = Adjudicator(command, variables=["LOGIN"], folders=granted)
    record = ask_all(tmp_path, adjudicator, skill=aided, facts=aided)
    assert record.design["blindness"]["sandboxed"]
    for task in record.tasks:
        found, login, other = json.loads(record.report(task).splitlines()[0])
        aids = [f"facts/{task.blind_id}/deps.json", "skill/SKILL.md"] if aided else []
        assert found == [f"{task.blind_id}/claim.md", *aids]
        assert login not in (None, "a-long-login-value")
        assert other is None
    assert not any(str(tmp_path).encode() in data for data in snapshot_of(record.folder).values())


@needs_sandbox
@pytest.mark.parametrize(
    ("shell", "ending"),
    [
        ("echo no >&2; exit 3", "crash"),
        ("sleep 60", "timeout"),
        ("echo unsure > {report}", "invalid"),
        ("ln -s /etc/passwd {report}", "invalid"),
        ("true", "missing"),
    ],
)
def test_failures_are_retried_and_counted(tmp_path, shell, ending):
    shutil.rmtree(write_cases(tmp_path / "cases") / "p0-guarded")
    limit = 200 if ending == "timeout" else 60_000
    adjudicator = Adjudicator(f"sh -c '{shell}' {{case}}", timeout_ms=limit)
    for retry_failed, attempts in ((False, 2), (False, 2), (True, 4)):
        record = ask_all(tmp_path, adjudicator, retry_failed)
        assert [each["ending"] for each in record.attempts(record.tasks[0])] == [ending] * attempts


@needs_sandbox
def test_a_failure_leaves_its_cause_and_no_credential(tmp_path, monkeypatch):
    shutil.rmtree(write_cases(tmp_path / "cases") / "p0-guarded")
    monkeypatch.setenv("LOGIN", "a-long-login-value")
    command = """node -e 'throw new TypeError("refused " + process.env.LOGIN)' {case}"""
    record = ask_all(tmp_path, Adjudicator(command, retries=0, variables=["LOGIN"]))
    [attempt] = record.attempts(record.tasks[0])
    assert attempt["detail"].startswith("it exited with 1: TypeError: refused")
    assert "Node.js" in (record.folder / "logs/case-01-run1.log").read_text()
    assert not any(b"a-long-login" in data for data in snapshot_of(record.folder).values())


def test_an_interruption_between_attempts_loses_none_and_adds_none(tmp_path, monkeypatch):
    shutil.rmtree(write_cases(tmp_path / "cases") / "p0-guarded")
    adjudicator = Adjudicator("false", retries=2, no_sandbox=True)
    with monkeypatch.context() as patched:
        patched.setattr(Sandbox, "run", Mock(side_effect=[Run(7, b"", b""), KeyboardInterrupt]))
        with pytest.raises(KeyboardInterrupt):
            ask_all(tmp_path, adjudicator)
    record = ask_all(tmp_path, adjudicator)
    details = [attempt["detail"] for attempt in record.attempts(record.tasks[0])]
    assert details == [f"it exited with {code}" for code in (7, 1, 1)]


@needs_sandbox
def test_a_program_installed_by_npm_finds_its_packages(tmp_path, monkeypatch):
    shutil.rmtree(write_cases(tmp_path / "cases") / "p0-guarded")
    packages = {
        "judge/cli.js": "#!/usr/bin/env node\nconsole.log(require('answer'))",
        "answer/index.js": f"module.exports = {json.dumps(report(TRUE))}",
    }
    write_files(tmp_path / "npm/lib/node_modules", packages)
    (tmp_path / "npm/bin").mkdir()
    (tmp_path / "npm/bin/judge").symlink_to("../lib/node_modules/judge/cli.js")
    (tmp_path / "npm/bin/judge").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "npm/bin"), prepend=os.pathsep)
    record = ask_all(tmp_path, Adjudicator("judge"))
    assert record.design["adjudicator"]["name"] == "judge"
    assert record.answered(record.tasks[0])


def wait_until_free(folder):
    """A round's other processes share its lock, and can outlive the first by a moment."""
    handle = os.open(folder, os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    os.close(handle)


@pytest.mark.slow
def test_a_killed_round_resumes_without_asking_again(tmp_path):
    calls, hold, out = tmp_path / "calls", tmp_path / "hold", tmp_path / "out"
    source = f"""
import os, sys, time
case, results, blind_id, run = sys.argv[1:]
with open({str(calls)!r}, "a") as calls:
    calls.write(blind_id + "\\n")
while len(open({str(calls)!r}).readlines()) > 1 and os.path.exists({str(hold)!r}):
    time.sleep(0.05)
real = "os.system" in open(case + "/src/app.py").read()
open(f"{{results}}/{{blind_id}}-run{{run}}.md", "w").write({report(TRUE)!r} if real else {report(FALSE)!r})
"""
    command = [
        "bench",
        "round",
        "--adjudicator",
        script(tmp_path, source),
        "--no-sandbox",
        "--json",
    ]
    command += ["--cases", str(write_cases(tmp_path / "cases")), "--runs", "1", "--cores", "1"]
    command += ["--out", str(out)]
    hold.touch()
    with subprocess.Popen([BIN / "tallygate", *command], start_new_session=True) as first:
        try:
            while first.poll() is None and (
                not calls.exists() or len(calls.read_text().split()) < 2
            ):
                time.sleep(0.05)
            assert "a round is running" in tallygate(*command).err
        finally:
            os.killpg(first.pid, signal.SIGKILL)
            hold.unlink()
    wait_until_free(out)
    done = tallygate(*command)
    assert done.code == 0, done.json
    assert (done.json["sandboxed"], done.json["gate"]["upheld"]) == (False, 2)
    answered, interrupted, again = calls.read_text().split()
    assert answered != interrupted == again
    assert not list(out.glob(".*"))
    assert "another round's answers" in tallygate(*command, "--facts").err


@pytest.mark.slow
def test_a_round_whose_command_alone_is_killed_keeps_its_lock_and_stops_asking(tmp_path):
    calls, hold, out = tmp_path / "calls", tmp_path / "hold", tmp_path / "out"
    shell = f"sh -c 'echo >> {calls}; while test -e {hold}; do sleep 0.05; done' {{case}}"
    command = ["bench", "round", "--adjudicator", shell, "--no-sandbox", "--out", str(out)]
    command += ["--cases", str(write_cases(tmp_path / "cases")), "--retries", "0", "--cores", "1"]
    hold.touch()
    try:
        with subprocess.Popen([BIN / "tallygate", *command]) as first:
            while first.poll() is None and not calls.exists():
                time.sleep(0.05)
            first.kill()
        assert "a round is running" in tallygate(*command).err
    finally:
        hold.unlink()
    wait_until_free(out)
    assert calls.read_text() == "\n"
    assert len(list(out.glob("journal/*.json"))) == 1


@pytest.mark.slow
def test_the_endpoint_gets_one_blind_case_through_the_official_client(tmp_path):
    asked = []
    replies = [
        {"message": {"content": "GATES"}, "finish_reason": "length"},
        {"message": {"content": report(TRUE)}, "finish_reason": "stop"},
    ]

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if "max_tokens" in asked[-1] and len(asked) > 1:
                self.send_error(400, explain="max_tokens is not supported with this model")
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [replies.pop(0)], "usage": {"prompt_tokens": 7}}).encode()
            )

    shutil.rmtree(write_cases(tmp_path / "cases") / "p0-guarded")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        record = ask_all(tmp_path, Adjudicator("openai", model="small", base_url=url, max_tokens=9))
        server.shutdown()
    cut_off, whole = record.attempts(record.tasks[0])
    assert ("--max-tokens" in cut_off["detail"], whole["ending"]) == (True, "answered")
    first, _, request = asked
    assert (first["max_tokens"], request["max_completion_tokens"]) == (9, 9)
    assert whole["usage"]["inputTokens"] == 7
    assert (request["model"], record.label) == ("small", "openai (small)")
    assert "   5      os.system" in request["messages"][0]["content"]
    assert "p0-open" not in str(request)


def test_the_default_folder_is_the_same_each_time_and_a_model_cannot_move_it(tmp_path):
    layout = Layout(write_cases(tmp_path / "cases"))
    first, again, other = (
        Plan(layout, Adjudicator("openai", model=model), None).out
        for model in ("../org/small", "../org/small", "large")
    )
    assert first == again != other
    assert first.parent == other.parent


def test_bandit_scans_python_and_abstains_elsewhere(tmp_path):
    write_files(write_cases(tmp_path), {"js/claim.md": "CWE-78", "js/src/app.js": "eval(x)"})
    verdicts = [
        read_report(adjudicate(tmp_path / n)).verdict for n in ("p0-open", "p0-guarded", "js")
    ]
    assert verdicts == [TRUE, FALSE, INCONCLUSIVE]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--adjudicator", "bandti"], "no adjudicator or program"),
        (["--adjudicator", "sh -c 'open"], "cannot split"),
        (["--adjudicator", "openai"], "--model"),
        (["--adjudicator", "golden", "--runs", 0], "--runs"),
        (["--adjudicator", "golden", "--runs", 3, "--seeds", "1,2"], "one seed for each"),
        (["--adjudicator", "true", "--allow-env", "UNSET=secret"], "variable UNSET is not set"),
        (["--adjudicator", "golden"], "not an empty folder"),
    ],
)
def test_bad_usage_is_refused_before_any_work(tmp_path, flags, said):
    done = tallygate(
        "bench", "round", *flags, "--cases", write_cases(tmp_path / "c"), "--out", tmp_path
    )
    assert (done.code, said in done.err) == (1, True), done.err
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
