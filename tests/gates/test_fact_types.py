"""The declared types of facts: their schemas, and what the gates make of each kind."""

import json
import re
from typing import get_args

import pytest

from support import ROOT
from tallygate.core.change import Change
from tallygate.core.documents import canonical, schema_violation
from tallygate.core.git import Repo
from tallygate.flow import registry
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.flow.schemas import DETAILS, detail_schema
from tallygate.gates import escapes
from tallygate.producers.tests.facts import Happening
from tallygate.workflow.example import build_example


@pytest.mark.parametrize("name", registry.producers())
def test_the_shipped_schema_is_that_of_the_types(name):
    made = canonical(detail_schema(registry.producers()[name]))
    assert (DETAILS / f"{name}.schema.json").read_bytes() == made, "run `make docs`"


def violation(producer, fact):
    return schema_violation(fact, json.loads((DETAILS / f"{producer}.schema.json").read_bytes()))


def test_facts_of_today_and_of_the_first_release_fit_their_schemas(tmp_path):
    build_example(tmp_path / "example")
    with Repo(tmp_path / "example") as repo:
        reports = list(run_in_process(Audit.of(Change.between(repo, "main"))).facts.items())
    stored = (ROOT / "tests/stored").glob("*/**/facts/*.json")
    reports += [(file.stem, json.loads(file.read_bytes())) for file in stored]
    facts = [(name, fact) for name, report in reports for fact in report["facts"]]
    assert {"history", "tests", "profile"} <= {name for name, _ in facts}
    assert [name for name, fact in facts if violation(name, fact)] == []

    name, fact = next(each for each in facts if each[0] == "history")
    assert violation(name, fact | {"detail": fact["detail"] | {"classification": "maybe"}})


def test_every_kind_that_a_table_names_is_declared_and_has_a_rule():
    tables = (ROOT / "producers/tests").rglob("*.toml")
    named = {kind for file in tables for kind in re.findall(r'kind = "(\w+)"', file.read_text())}
    assert named <= set(get_args(Happening)) == escapes.RULE_OF.keys()
    assert set(escapes.RULE_OF.values()) <= {rule.id for rule in escapes.GATE.rules}
