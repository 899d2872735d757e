"""What a release stored opens today. Each folder beside this file was written by that release.

The repository's main branch has a policy, pins and a rule ledger. `gated` has a receipt, and
`approved` has seven findings and gaps with their signed approvals. Rounds are in results/.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import tallygate
from tallygate.bench.cases import load_case
from tallygate.core.documents import load_schema, schema_violation
from tallygate.core.facts import FactReport
from tallygate.producers.history.facts import DELETION


@pytest.fixture(params=sorted(path.parent.name for path in Path(__file__).parent.glob("*/audit")))
def stored(request, project):
    folder = Path(__file__).parent / request.param
    history = (folder / "repository.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=history, check=True)
    project.git("checkout", "-qf", "approved")
    return folder


def test_a_bundle_verifies_and_fits_todays_schemas(stored):
    bundle = stored / "audit"
    result = tallygate("verify", "--bundle", bundle, "--trust", stored / "signing-key.pub")
    assert result.code == 0, result.out
    kinds = {
        "facts": "facts/*.json",
        "result": "gates/*.json",
        "verdict": "verdict.json",
        "plan": "evidence/plan.json",
    }
    for schema, pattern in kinds.items():
        documents = [json.loads(path.read_bytes()) for path in bundle.glob(pattern)]
        assert {schema_violation(each, load_schema(schema)) for each in documents} == {None}
    history = FactReport.from_json(json.loads((bundle / "facts/history.json").read_bytes()))
    assert len(history.of(DELETION)) >= 2


def test_a_replay_by_later_code_is_never_called_tampering(stored):
    trust = ("--trust", stored / "signing-key.pub")
    result = tallygate("verify", "--bundle", stored / "audit", *trust, "--replay", "--repo", ".")
    assert result.code == 0 or "Replay it with the versions" in result.err


def test_policy_pins_and_rules_hold_and_every_approval_still_clears_its_finding(stored):
    before = tallygate("check", "--base", "main", "--head", "approved~1", "--json")
    assert {each["gate"] for each in before.findings if each["level"] == "block"} == {
        "escapes",
        "pins",
        "regressions",
        "rules",
    }
    after = tallygate("check", "--base", "main", "--json")
    assert [each["status"] for each in after.json["approvals"]] == ["accepted"] * 7
    assert after.code == 0


def test_the_ledger_lists_its_rules_and_the_manifest_its_pins(stored, project):
    project.git("checkout", "-q", "main")
    listed = tallygate("rule", "list").out
    assert "Log, do not print" in listed and "Prefer small functions" in listed
    assert tallygate("pin", "--check").code == 0


def test_a_receipt_and_a_signed_tip_verify(stored):
    trust = ("--trust", stored / "signing-key.pub")
    result = tallygate(
        "verify", "--branch", "main..gated", *trust, "--tip", stored / "tip.dsse.json", "--json"
    )
    assert (result.code, result.json["status"]) == (0, "verified")


def test_claims_a_search_certificate_and_a_case_open(stored):
    gated = tallygate("gate", stored / "claims.json", "--json")
    assert [each["level"] for each in gated.json["findings"]] == ["grounded"]
    replayed = tallygate("search", "--verify", stored / "search.json", "--json")
    assert replayed.json["status"] == "verified"
    assert load_case(stored / "case").shown() == ["claim.md", "src/usage.py"]


def test_a_fleet_replaces_its_summary_and_keeps_every_field(stored, project, tmp_path):
    out = shutil.copytree(stored / "fleet", tmp_path / "fleet")
    old = json.loads((out / "summary.json").read_bytes())
    (tmp_path / "fleet.csv").write_text(f"name,repo,base,head\nshop,{project.root},main,gated\n")
    assert tallygate("fleet", tmp_path / "fleet.csv", "--out", out).code == 0
    new = json.loads((out / "summary.json").read_bytes())
    assert old.keys() <= new.keys()
    assert old["audits"][0].items() - new["audits"][0].items() == {("repo", "shop")}
