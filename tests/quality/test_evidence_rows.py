import base64
import json
import os
import shutil
import subprocess

import pytest

from tallygate.evidence.envelopes import signer_among, unseal
from tallygate.evidence.keys import create_key, load_signer

ROW = {
    "gate_id": "audit-harness:ci:crap-score",
    "result": "PASS",
    "input_hash": "sha256:" + "a" * 64,
    "policy_hash": "sha256:" + "b" * 64,
}


def emit(harness, *flags, **fields):
    return harness("emit-evidence", *flags, stdin=json.dumps(ROW | fields))


@pytest.mark.parametrize(
    ("fields", "decision", "reasons", "skipped"),
    [
        ({}, "pass", [], []),
        ({"result": "FAIL", "failure_mode": "over"}, "fail", ["over"], []),
        (
            {"result": "ADVISORY", "metadata": {"reason": "no tool", "indeterminate": True}},
            "advisory",
            ["no tool"],
            ["crap-score"],
        ),
        ({"result": "NOT_APPLICABLE"}, "error", ["crap-score: error"], ["crap-score"]),
    ],
)
def test_a_row_becomes_a_statement(harness, fields, decision, reasons, skipped):
    statement = emit(
        harness, "--commit-sha", "abc1234", "--runner-version", "x@1.2.3", **fields
    ).json
    predicate = statement["predicate"]
    assert statement["subject"] == [{"name": ROW["gate_id"], "digest": {"sha256": "a" * 64}}]
    assert (predicate["gate_decision"], predicate["gate_reasons"]) == (decision, reasons)
    assert predicate["coverage"]["dimensions_skipped"] == skipped
    assert (predicate["gate_version"], predicate["commit_sha"]) == ("1.2.3", "abc1234")
    assert predicate["policy_ref"] == f"{ROW['policy_hash']}:.harness-hash"


def test_bad_input_writes_nothing(harness):
    token = "ghp_" + "aB3dE5gH7" * 4
    results = [
        *(harness("emit-evidence", "--output", "o", stdin=text) for text in ("", "[]", "3", "{}")),
        emit(harness, "--output", "o", result="MAYBE"),
        emit(harness, "--output", "o", "--commit-sha", "main"),
        emit(harness, "--output", "o", metadata={"note": token}),
    ]
    assert [result.code for result in results] == [1] * 7
    assert token not in results[-1].err
    assert not (harness.folder / "o").exists()


def test_our_key_signs_the_statement_itself(harness, tmp_path):
    create_key(key := tmp_path / "key.pem")
    envelope = unseal(emit(harness, "--key", key).json)
    assert signer_among(envelope, [load_signer(key).public_key])
    assert json.loads(envelope.payload)["predicate"]["gate_decision"] == "pass"
    assert emit(harness, "--sign").json["signatures"]


def test_statements_are_appended_to_a_bundle(harness):
    for result in ("PASS", "FAIL"):
        assert emit(harness, "--append-to", "bundle.json", result=result).code == 0
    bundle = json.loads((harness.folder / "bundle.json").read_text())
    assert [each["predicate"]["gate_decision"] for each in bundle] == ["pass", "fail"]


def test_each_way_in_which_cosign_fails_has_its_code(harness, program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    log = ("--rekor-url", "http://127.0.0.1:1")
    assert emit(harness, "--keyless").code == 2
    program("cosign", "echo no identity >&2; exit 1")
    assert emit(harness, "--keyless").code == 3
    answer = "echo ';; flags: qr rd ra{}; QUERY: 1'; echo 'a. 60 IN {} 0 issue b'".format
    for flags, record, code in (("", "CAA", 4), (" ad", "SOA", 4), (" ad", "CAA", 3)):
        program("dig", answer(flags, record))
        assert emit(harness, *log).code == code


@pytest.mark.skipif(not shutil.which("cosign"), reason="cosign is not installed")
@pytest.mark.slow
def test_the_real_cosign_signs_the_statement_itself(harness, monkeypatch):
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    monkeypatch.setenv("COSIGN_PASSWORD", "")
    subprocess.run(["cosign", "generate-key-pair"], cwd=harness.folder, env=os.environ, check=True)
    result = emit(harness, "--key", "cosign.key")
    assert result.code == 0, result.err
    payload = base64.b64decode(result.json["payload"])
    assert json.loads(payload)["predicate"]["gate_id"] == ROW["gate_id"]
    public = serialization.load_pem_public_key((harness.folder / "cosign.pub").read_bytes())
    signed = b"DSSEv1 28 application/vnd.in-toto+json %d %b" % (len(payload), payload)
    public.verify(
        base64.b64decode(result.json["signatures"][0]["sig"]), signed, ec.ECDSA(hashes.SHA256())
    )
