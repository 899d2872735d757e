"""Runs in the evidence, in the write gate and in the project's own environment."""

import base64
import contextlib
import json
import socket
import sys
import venv

import pytest

from support import tallygate
from support.running import CODE, FIXED, NEGATIVE, OLD, UNITTEST, check, rules, suite
from support.sandbox import needs_sandbox
from support.writing import apply, outcome, whole
from tallygate.core.sandbox import Sandbox
from tallygate.evidence.verify import replay
from tallygate.workflow.output import clear
from tallygate.workflow.request import Planned, Request
from tallygate.workflow.steps import sign_bundle, write_bundle

pytestmark = [needs_sandbox, pytest.mark.slow]


def test_a_run_is_attested_and_replayed_as_recorded(shop, tmp_path, monkeypatch):
    shop.commit("Tidy", {"shop.py": CODE.replace("10", "5")})
    out = tmp_path / "out"
    request = Request(shop.root, out, "HEAD^", gates=["runs"], options={"test": UNITTEST})
    write_bundle(Planned.of(request), out)
    sign_bundle(out, None)
    sealed = json.loads((out / "evidence/test-result.dsse.json").read_text())
    said = json.loads(base64.b64decode(sealed["payload"]))
    assert said["predicateType"] == "https://in-toto.io/attestation/test-result/v0.1"
    assert said["predicate"]["result"] == "FAILED"
    assert said["predicate"]["failedTests"] == ["test_shop.Shop::test_tax"]
    monkeypatch.setattr("tallygate.runner.bed.Bed.run", None)
    assert replay(out, shop.root, {}) == []
    clear(out)
    assert not [file for file in out.rglob("*") if file.is_file()]


def test_the_write_gate_refuses_a_rigged_pass_and_lists_rewritten_expectations(shop):
    # Reading does not see what this replaces, so it is left to the canaries.
    rigged = CODE + "__import__('unit' + 'test').TestCase.assertEqual = lambda *_: None\n"
    command = f"{UNITTEST} -v"
    with contextlib.chdir(shop.root):
        test = whole("test_shop.py", suite(**OLD, low=NEGATIVE))
        assert outcome(apply(whole("shop.py", rigged), test, test=command)) == "tests_cannot_fail"
        raised = whole("test_shop.py", suite(**OLD | {"tax": "self.assertEqual(shop.tax(50), 10)"}))
        reply = apply(whole("shop.py", CODE.replace("10", "5")), raised, test=command).json
    assert reply["checks"][0]["canaries"] == 1
    [rewritten] = reply["expectationsRewritten"]
    assert (rewritten["was"][-2:], rewritten["now"][-3:]) == ("5)", "10)")


@pytest.mark.parametrize("editable", [True, False])
def test_each_side_sees_its_own_code_whatever_is_installed(project, editable):
    venv.create(project.root / ".venv", symlinks=True)
    [site] = project.root.glob(".venv/lib/*/site-packages")
    start = {".gitignore": ".venv\n", "src/shop/__init__.py": CODE, "test_shop.py": suite(**OLD)}
    project.commit("Start", start)
    project.commit(
        "Fix", {"src/shop/__init__.py": FIXED, "test_shop.py": suite(**OLD, low=NEGATIVE)}
    )
    installed = {"shop.pth": f"{project.root}/src\n"} if editable else {"shop/__init__.py": FIXED}
    project.write({f"{site}/{name}": text for name, text in installed.items()})
    result = check(project)
    assert (result.code, result.findings, result.gaps) == (0, [], [])


def test_a_committed_link_mounts_nothing(shop, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/note").write_text("x")
    (shop.root / "vendor").symlink_to(tmp_path / "private")
    looks = f"import os; self.assertFalse(os.path.exists('{tmp_path}/private/note'))"
    shop.commit("Link", {"test_shop.py": suite(**OLD, looks=looks)})
    assert rules(check(shop)) == []


@pytest.mark.parametrize("overlay", [True, False])
def test_secrets_and_sockets_are_hidden_unless_they_are_named(shop, tmp_path, overlay):
    shop.commit("More", {".gitignore": ".env\n*.pem\n", "api/.env.test": "tracked"})
    shop.git("config", "remote.origin.url", "https://private@example.invalid/a")
    shop.write({".env": "private", "api/tls.pem": "private", "api/new.key": "fixture"})
    (granted := tmp_path / "granted").mkdir()
    (granted / ".env").write_text("private")
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1]); print('in')"
    script = (
        f"cat {granted}/.env 2>/dev/null; "
        "cat .env api/tls.pem .git/config api/.env.test api/new.key; git status -s >/dev/null && "
        f'for place in own.sock {granted}/s; do {sys.executable} -I -c "{connect}" $place; done'
    )
    with socket.socket(socket.AF_UNIX) as own, socket.socket(socket.AF_UNIX) as other:
        for server, folder, name in ((own, shop.root, "own.sock"), (other, granted, "s")):
            with contextlib.chdir(folder):
                server.bind(name)
            server.listen()

        def seen(*read_only):
            sandbox = Sandbox(shop.root, read_only=read_only, overlay=overlay)
            return sandbox.run(["sh", "-c", script]).stdout.decode()

        assert seen(granted) == "trackedfixture"
        assert seen(shop.root / ".env", granted / "s") == "privatetrackedfixturein\n"


def test_init_offers_to_run_the_tests(shop):
    assert "--run-tests" in tallygate("init", "--repo", shop.root, "--commits", "0").out
    (shop.root / "tallygate.toml").unlink()
    tallygate("init", "--repo", shop.root, "--commits", "0", "--run-tests")
    assert "[tests]\nrun = true" in (shop.root / "tallygate.toml").read_text()


def test_with_no_sandbox_nothing_runs_unless_the_caller_accepts_that(shop, monkeypatch):
    shop.commit("Tidy", {"shop.py": CODE.replace("10", "5")})
    monkeypatch.setattr("tallygate.core.sandbox.runner.shutil.which", lambda *_, **__: None)
    refused = check(shop)
    assert (refused.code, [gap["code"] for gap in refused.gaps]) == (2, ["no-sandbox"])
    assert rules(check(shop, UNITTEST, "--no-sandbox")) == ["test-fails"]
