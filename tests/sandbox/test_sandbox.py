import fcntl
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from support import snapshot_of, write_files
from support.sandbox import needs_sandbox
from tallygate.core.errors import UsageError
from tallygate.core.policy import Policy
from tallygate.core.sandbox import (
    Limits,
    Sandbox,
    SandboxUnavailable,
    own_package_folders,
    policy_folders,
)
from tallygate.evidence.key_paths import own_key_path
from tallygate.evidence.keys import create_key

WAYS = [
    pytest.param({}, marks=needs_sandbox, id="overlay"),
    pytest.param({"overlay": False}, marks=needs_sandbox, id="copy"),
    pytest.param({"isolated": False}, id="no-sandbox"),
]


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path / "work", {"a.txt": "a\n", "sub/b.txt": "b\n", "run.sh": "echo old\n"})
    (tmp_path / "work/run.sh").chmod(0o755)
    return tmp_path / "work"


def shell(sandbox, script):
    return sandbox.run(["sh", "-c", script])


def python(sandbox, code):
    return sandbox.run([sys.executable, "-S", "-c", code])


@pytest.mark.parametrize("way", WAYS)
def test_writes_succeed_and_are_discarded(folder, way):
    before = snapshot_of(folder)
    run = shell(Sandbox(folder, **way), "echo x > a.txt && rm -r sub && echo y > c && cat a.txt c")
    assert (run.ok, run.stdout) == (True, b"x\ny\n")
    assert snapshot_of(folder) == before


@pytest.mark.parametrize("way", WAYS)
def test_files_are_laid_over_the_folder(folder, tmp_path, way):
    (tmp_path / "outside").mkdir()
    (folder / "link").symlink_to(tmp_path / "outside")
    before = snapshot_of(tmp_path)
    files = {"run.sh": b"#!/bin/sh\necho new\n", "sub/b.txt": None, "x/y": b"y\n", "link/z": b"z\n"}
    run = shell(Sandbox(folder, files=files, **way), "./run.sh; ls sub; cat x/y link/z a.txt")
    assert run.stdout == b"new\ny\nz\na\n"
    assert snapshot_of(tmp_path) == before
    with pytest.raises(UsageError, match="not inside"):
        Sandbox(folder, files={"../x": b""}, **way).run(["true"])


@pytest.mark.parametrize("way", WAYS)
def test_the_callers_environment_is_seen_only_by_name(folder, monkeypatch, way):
    monkeypatch.setenv("PRIVATE", "private-value")
    monkeypatch.setenv("GRANTED", "granted-value")
    run = Sandbox(folder, pass_env=["GRANTED"], env={"SET": "1"}, **way).run(["env"])
    assert b"private-value" not in run.stdout
    assert {b"GRANTED=granted-value", b"SET=1"} <= set(run.stdout.splitlines())
    assert run.record["environment"] == ["GRANTED"]
    assert "granted-value" not in str(run.record)
    assert run.record["sandbox"] == ("none" if "isolated" in way else "bubblewrap")


@pytest.mark.parametrize("way", WAYS)
def test_stdin_exit_codes_and_capped_output(folder, way):
    sandbox = Sandbox(folder, limits=Limits(output_bytes=1000), **way)
    assert sandbox.run(["cat"], b"given").stdout == b"given"
    assert shell(sandbox, "exit 1").exit_code == 1
    assert sandbox.run(["no-such-program"]).exit_code == 127
    run = sandbox.run(["seq", "100000"])
    assert run.ok and run.truncated and len(run.stdout) < 1100
    assert run.stdout.startswith(b"1\n2\n") and run.stdout.endswith(b"\n100000\n")


@needs_sandbox
def test_home_and_signing_key_are_hidden(folder, monkeypatch):
    (Path.home() / "diary").write_text("dear diary")
    create_key(own_key_path())
    create_key(folder / "ci.pem")
    monkeypatch.setenv("TALLYGATE_KEY", str(folder / "ci.pem"))
    script = f"cat {Path.home()}/diary ~/diary {own_key_path()} ci.pem a.txt"
    assert shell(Sandbox(folder), script).stdout == b"a\n"
    assert shell(Sandbox(folder, read_only=[own_key_path().parents[1]]), script).stdout == b"a\n"
    with pytest.raises(UsageError, match="holds the home folder"):
        Sandbox(Path.home()).run(["true"])


@needs_sandbox
def test_mounts(folder, tmp_path):
    write_files(tmp_path, {"data/open": "open\n", "data/answers/key": "key\n", "out/.keep": ""})
    sandbox = Sandbox(
        folder,
        at=Path("/case"),
        read_only=[tmp_path / "data"],
        writable=[tmp_path / "out"],
        masked=[tmp_path / "data/answers", folder / "a.txt"],
    )
    data = tmp_path / "data"
    script = f"pwd; cat a.txt {data}/open {data}/answers/key; touch {data}/new {tmp_path}/out/new"
    assert shell(sandbox, script).stdout == b"/case\nopen\n"
    assert (tmp_path / "out/new").exists() and not (data / "new").exists()


@needs_sandbox
def test_the_hosts_loopback_needs_a_grant(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert b"ConnectionRefusedError" in python(Sandbox(folder), connect).stderr
        assert python(Sandbox(folder, network=True), connect).ok
    own = "import socket as s; l = s.create_server(('localhost', 0)); s.create_connection(l.getsockname())"
    assert python(Sandbox(folder), own).ok


@needs_sandbox
def test_nothing_outlives_the_time_limit(folder, tmp_path):
    (tmp_path / "out").mkdir()
    lock = tmp_path / "out/lock"
    sandbox = Sandbox(folder, writable=[lock.parent], limits=Limits(seconds=2))
    run = shell(sandbox, f"setsid flock {lock} sh -c 'echo held; sleep 900' & sleep 900")
    assert (run.exceeded, run.ok, run.stdout) == ("time", False, b"held\n")
    # The lock comes free only when its detached holder is dead.
    assert shell(Sandbox(folder, writable=[lock.parent]), f"flock -w 30 {lock} true").ok
    with lock.open() as stream:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)


@needs_sandbox
def test_memory_is_capped(folder):
    sandbox = Sandbox(folder, limits=Limits(memory_bytes=40 << 20))
    assert b"MemoryError" in python(sandbox, "bytearray(80 << 20)").stderr
    assert shell(sandbox, "head -c 60000000 /dev/zero > big; sleep 900").exceeded == "memory"
    several = "import os, time; os.fork(); os.fork(); x = b'x' * (15 << 20); time.sleep(900)"
    assert python(sandbox, several).exceeded == "memory"


@needs_sandbox
def test_toolchains_under_the_home_folder_are_read_only_and_recorded(folder, tmp_path, monkeypatch):
    tool = tmp_path / "home/.nvm/v1/bin/tool"
    write_files(tool.parent, {"tool": '#!/bin/sh\necho ran; touch "$0.new"\n'})
    tool.chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NVM_DIR", raising=False)
    monkeypatch.setenv("PATH", f"{tool.parent}:{os.environ['PATH']}")
    run = Sandbox(folder).run(["tool"])
    assert run.stdout == b"ran\n" and b"Read-only" in run.stderr
    assert "~/.nvm" in run.record["toolchains"]


@needs_sandbox
def test_tallygate_can_be_imported_without_its_cases(folder):
    cases = own_package_folders()[0] / "cases"
    sandbox = Sandbox(folder, read_only=own_package_folders(), masked=[cases])
    code = f"import os, tallygate.gates; print(os.listdir({str(cases)!r}))"
    assert sandbox.run([sys.executable, "-c", code]).stdout == b"[]\n"


def fake_bubblewrap(tmp_path, monkeypatch, script):
    write_files(tmp_path, {"bin/bwrap": f"#!/bin/sh\n{script}\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def test_it_refuses_without_a_working_bubblewrap(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match=r"not installed.*--no-sandbox"):
        Sandbox(folder).run(["true"])
    fake_bubblewrap(tmp_path, monkeypatch, "echo 'bwrap: No permissions' >&2; exit 1")
    with pytest.raises(SandboxUnavailable, match=r"cannot start here.*No permissions"):
        Sandbox(folder).run(["true"])


@needs_sandbox
def test_a_refused_overlay_becomes_a_copy(folder, tmp_path, monkeypatch):
    script = f'case "$*" in *--tmp-overlay*) exit 1;; esac; exec {shutil.which("bwrap")} "$@"'
    fake_bubblewrap(tmp_path, monkeypatch, script)
    assert shell(Sandbox(folder), "rm a.txt; cat sub/b.txt").stdout == b"b\n"
    assert (folder / "a.txt").exists()


def test_policy_folders(folder):
    assert policy_folders(Policy({"sandbox": {"folders": ["sub", "no"]}}), folder) == (
        folder / "sub",
    )
    with pytest.raises(UsageError, match="holds the home folder"):
        policy_folders(Policy({"sandbox": {"folders": ["~"]}}), folder)
