import base64
import json
import random
import shutil
from datetime import datetime

import pytest

from support import UNGUARDED, Project, run, snapshot_of, tallygate
from tallygate.core.documents import canonical
from tallygate.evidence.bundle import write_evidence
from tallygate.evidence.key_paths import own_key_path, signing_key_path
from tallygate.evidence.keys import create_key, load_signer


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    project = Project(folder / "project")
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    arguments = ("--repo", project.root, "--base=HEAD~1", "--out", folder / "out")
    assert tallygate("audit", *arguments, "--gate=regressions").code == 10
    return folder / "out"


@pytest.fixture
def bundle(original, tmp_path):
    return shutil.copytree(original, tmp_path / "bundle")


def verify(bundle, *arguments):
    return tallygate("verify", "--bundle", bundle, *arguments)


def attest_again(bundle, key):
    for file in (bundle / "evidence").iterdir():
        if file.name != "plan.json":
            file.unlink()
    write_evidence(bundle, key and load_signer(key))


def test_own_bundle_verifies_and_replays(bundle, original):
    result = verify(bundle, "--replay", "--json")
    assert (result.code, result.json["status"], result.json["replayed"]) == (0, "verified", True)
    assert own_key_path().stat().st_mode & 0o077 == 0
    sealed = json.loads((bundle / "evidence/verdict.dsse.json").read_bytes())
    statement = json.loads(base64.b64decode(sealed["payload"]))
    head = Project(original.parent / "project").git("rev-parse", "HEAD")
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"][0]["digest"]["gitCommit"] == head


def test_stock_in_toto_accepts_the_layout_and_misses_a_link(bundle):
    key = own_key_path().with_suffix(".pub")
    arguments = ("--layout", "root.layout", "--verification-keys", key)
    assert run("in-toto-verify", *arguments, cwd=bundle / "evidence").code == 0
    next(bundle.glob("evidence/produce-history.*")).unlink()
    assert run("in-toto-verify", *arguments, cwd=bundle / "evidence").code != 0


def test_the_layout_does_not_expire(bundle):
    sealed = json.loads((bundle / "evidence/root.layout").read_bytes())
    expires = json.loads(base64.b64decode(sealed["payload"]))["expires"]
    assert datetime.fromisoformat(expires).year == 9999


def test_any_altered_byte_is_reported(bundle):
    chance = random.Random(1)
    for name, data in snapshot_of(bundle).items():
        # The end of the envelope holds its signature and key id.
        tail = range(len(data) - 260, len(data), 3) if "dsse" in name else []
        for at in (0, len(data) - 1, *chance.sample(range(len(data)), 3), *tail):
            (bundle / name).write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
            result = verify(bundle)
            assert result.code == 10, (name, at)
            assert name in result.out
        (bundle / name).write_bytes(data + b" ")
        assert verify(bundle).code == 10
        (bundle / name).write_bytes(data)
    assert verify(bundle).code == 0


def test_missing_and_added_files_are_reported(bundle):
    (bundle / "report.md").unlink()
    (bundle / "facts/extra.json").write_text("{}")
    assert verify(bundle, "--json").json["problems"] == [
        "report.md is missing",
        "facts/extra.json was added",
    ]


def test_a_strangers_key_counts_only_when_trusted(bundle, tmp_path):
    create_key(tmp_path / "keys/stranger.pem")
    attest_again(bundle, tmp_path / "keys/stranger.pem")
    result = verify(bundle, "--json")
    assert (result.code, result.json["status"]) == (2, "untrusted")
    assert verify(bundle, "--trust", tmp_path / "keys/stranger.pub").code == 0
    assert verify(bundle, "--trust", tmp_path / "keys").code == 0


def test_stripping_the_signature_is_tampering(bundle):
    envelope = bundle / "evidence/verdict.dsse.json"
    envelope.write_bytes(canonical(json.loads(envelope.read_bytes()) | {"signatures": []}))
    assert verify(bundle).code == 10


def test_replay_catches_a_lie_under_a_trusted_key(bundle):
    verdict = json.loads((bundle / "verdict.json").read_bytes())
    (bundle / "verdict.json").write_bytes(canonical(verdict | {"verdict": "pass"}))
    attest_again(bundle, own_key_path())
    assert verify(bundle).code == 0
    result = verify(bundle, "--replay")
    assert result.code == 10
    assert "verdict.json differs" in result.out


def test_replay_needs_the_audited_history(bundle, project):
    project.commit("Unrelated")
    assert verify(bundle, "--replay", "--repo", project.root).code == 2


def test_on_ci_without_a_key_the_bundle_is_unsigned(bundle, monkeypatch, tmp_path):
    monkeypatch.setenv("CI", "true")
    assert signing_key_path(tmp_path / "key.pem") == tmp_path / "key.pem"
    attest_again(bundle, signing_key_path(None))
    result = verify(bundle, "--json")
    assert (result.code, result.json["status"]) == (2, "unsigned")
    assert (bundle / "evidence/UNSIGNED").exists()
    (bundle / "report.html").write_text("")
    assert verify(bundle).code == 10


def test_the_evidence_folder_stands_for_its_whole_bundle(bundle):
    assert verify(bundle / "evidence").code == 0
    (bundle / "report.md").write_text("All is well.")
    assert verify(bundle / "evidence").code == 10
