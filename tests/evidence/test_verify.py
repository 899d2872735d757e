"""Writing, verifying and replaying a bundle in one process."""

import base64
import json
import shutil

import pytest

from support import UNGUARDED, Project
from tallygate.core.change import Change
from tallygate.core.documents import canonical, sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo
from tallygate.evidence import layout as names
from tallygate.evidence.bundle import write_evidence
from tallygate.evidence.envelopes import seal, unseal
from tallygate.evidence.keys import create_key, load_signer
from tallygate.evidence.verify import replay, verify_bundle
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.flow.plan import write_plan


def write_audit(project, out, **more):
    with Repo(project.root) as repo:
        audit = Audit.of(Change.between(repo, "HEAD~1"), gates=["credentials"], **more)
        outcome, plan = run_in_process(audit), write_plan(audit)
    documents = {names.PLAN: plan, names.VERDICT: outcome.verdict} | dict.fromkeys(names.REPORTS)
    documents |= {names.facts_file(name): each for name, each in outcome.facts.items()}
    documents |= {names.result_file(each["gate"]): each for each in outcome.verdict["gates"]}
    for name, document in documents.items():
        write_atomically(out / name, canonical(document))


@pytest.fixture(scope="module")
def unattested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    project = Project(folder / "project")
    project.commit("Start")
    project.commit("Add export", {"app.py": UNGUARDED})
    write_audit(project, folder / "out")
    return folder / "out"


@pytest.fixture
def bundle(unattested, tmp_path):
    return shutil.copytree(unattested, tmp_path / "bundle")


@pytest.fixture
def signer(tmp_path):
    create_key(tmp_path / "key.pem")
    return load_signer(tmp_path / "key.pem")


def edit(file, **changes):
    file.write_bytes(canonical(json.loads(file.read_bytes()) | changes))


def payload(file):
    return json.loads(base64.b64decode(json.loads(file.read_bytes())["payload"]))


def restate(bundle, signer, **changes):
    said = payload(bundle / names.ENVELOPE)
    said["predicate"] |= changes
    (bundle / names.ENVELOPE).write_bytes(canonical(seal(canonical(said), signer)))


def test_a_verification_says_who_signed_what(bundle, signer):
    write_evidence(bundle, signer)
    (bundle / "facts/.DS_Store").touch()
    assert verify_bundle(bundle, [signer.public_key]).to_json() == {
        "schemaVersion": "1",
        "exitCode": 0,
        "status": "verified",
        "problems": [],
        "verdict": "pass",
        "head": json.loads((bundle / names.PLAN).read_bytes())["subject"]["head"],
        "keyid": signer.public_key.keyid,
        "files": len(payload(bundle / names.ENVELOPE)["predicate"]["files"]),
        "replayed": False,
    }
    stranger = verify_bundle(bundle, [])
    assert (stranger.status, stranger.keyid) == ("untrusted", signer.public_key.keyid)
    assert "--trust" in stranger.problems[0]
    (bundle / names.HTML).write_text("All is well.")
    for trusted in ([], [signer.public_key]):
        assert verify_bundle(bundle, trusted).problems == ["report.html was altered"]


def test_each_step_has_a_signed_link_that_the_layout_requires(bundle, signer):
    write_evidence(bundle, signer)
    keyid, layout = signer.public_key.keyid, payload(bundle / names.LAYOUT)
    assert layout["keys"][keyid]["keyid"] == keyid
    assert len(layout["steps"]) > 4
    for step in layout["steps"]:
        link = payload(bundle / f"evidence/{step['name']}.{keyid[:8]}.link")
        assert step["pubkeys"] == [keyid]
        assert step["expected_materials"][-1] == step["expected_products"][-1] == ["DISALLOW", "*"]
        for path, digest in (link["materials"] | link["products"]).items():
            assert digest == {"sha256": sha256((bundle / path).read_bytes())}


def test_an_unsigned_bundle_says_so(bundle):
    with pytest.raises(CannotMeasure, match="has no evidence/verdict"):
        verify_bundle(bundle, [])
    write_evidence(bundle, None)
    result = verify_bundle(bundle, [])
    assert (result.status, result.keyid, result.exit_code) == ("unsigned", None, 2)
    assert (bundle / "evidence/plan.unsigned.link").exists()
    assert payload(bundle / names.LAYOUT)["keys"] == {}


def test_a_signature_is_neither_added_nor_taken_away(bundle, signer, tmp_path):
    write_evidence(bundle, signer)
    create_key(tmp_path / "other.pem")
    other, trusted = load_signer(tmp_path / "other.pem"), [signer.public_key]
    envelope = unseal(json.loads((bundle / names.ENVELOPE).read_bytes()))
    envelope.sign(other)
    (bundle / names.ENVELOPE).write_bytes(canonical(envelope.to_dict()))
    assert verify_bundle(bundle, trusted).status == "tampered"
    for key, signed in ((None, True), (other, True), (other, False)):
        restate(bundle, key, signed=signed)
        assert "does not hold" in verify_bundle(bundle, trusted).problems[0]


def test_only_a_statement_as_we_write_it_is_read(bundle, signer):
    write_evidence(bundle, signer)
    file, trusted = bundle / names.ENVELOPE, [signer.public_key]
    file.write_bytes(file.read_bytes() + b" ")
    assert verify_bundle(bundle, trusted).exit_code == 10
    restate(bundle, signer, files=None)
    assert verify_bundle(bundle, trusted).exit_code == 10


def test_a_statement_cannot_vouch_for_files_outside_its_bundle(bundle, signer, tmp_path):
    write_evidence(bundle, signer)
    files = payload(bundle / names.ENVELOPE)["predicate"]["files"]
    (tmp_path / "outside").touch()
    for name in ("../outside", str(tmp_path / "outside"), "absent"):
        restate(bundle, signer, files=files | {name: sha256(b"")})
        assert verify_bundle(bundle, [signer.public_key]).problems == [f"{name} is missing"]
    restate(bundle, signer, files=files)
    (bundle / "gates/extra.json").touch()
    assert verify_bundle(bundle, [signer.public_key]).problems == ["gates/extra.json was added"]


@pytest.mark.parametrize(
    "name", ["facts/credentials.json", "gates/credentials.json", "verdict.json"]
)
def test_replay_names_each_file_that_differs(bundle, name):
    edit(bundle / name, extra=1)
    assert replay(bundle, None, {}) == [f"{name} differs from its replay"]


def test_another_release_is_blamed_only_if_the_bytes_differ(bundle):
    tool = json.loads((bundle / names.PLAN).read_bytes())["tool"]
    edit(bundle / names.PLAN, tool=tool | {"version": "0.0.0"})
    assert replay(bundle, None, {}) == []
    edit(bundle / names.VERDICT, extra=1)
    with pytest.raises(CannotMeasure, match=r"made by tallygate 0\.0\.0"):
        replay(bundle, None, {})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"gates": {"unheard": []}}, "with other code"),
        ({"gates": 1}, "is not a plan"),
        ({"shallow": ["0" * 40]}, "does not hold the history"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_not_replayed(bundle, change, said):
    edit(bundle / names.PLAN, **change)
    with pytest.raises(CannotMeasure, match=said):
        replay(bundle, None, {})


def test_replay_looks_in_the_named_clone_or_else_here(bundle, project, unattested, monkeypatch):
    project.commit("Unrelated")
    with pytest.raises(CannotMeasure, match="does not hold the history"):
        replay(bundle, project.root, {})
    edit(bundle / names.PLAN, locations={"repo": str(bundle / "gone"), "inputs": {}})
    monkeypatch.chdir(unattested.parent / "project")
    assert replay(bundle, None, {}) == []


def test_a_strangers_bundle_without_its_key_does_not_hold(bundle, signer):
    write_evidence(bundle, signer)
    (bundle / names.SIGNER).unlink()
    found = verify_bundle(bundle, [])
    assert (found.status, found.keyid) == ("tampered", None)


def test_facts_that_cannot_be_measured_again_are_replayed_as_recorded(
    project, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHOP_TOKEN", "correct-horse-battery")
    project.commit("Start")
    project.commit("Add a token", {"app.py": "token = 'correct-horse-battery'\n"})
    write_audit(project, tmp_path / "out", options={"secret_env": "SHOP_TOKEN"})
    assert json.loads((tmp_path / "out" / names.VERDICT).read_bytes())["verdict"] == "block"
    monkeypatch.setenv("SHOP_TOKEN", "another-value-altogether")
    assert replay(tmp_path / "out", None, {}) == []
