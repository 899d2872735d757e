import hashlib
import json
import random
import tomllib

import pytest

from support import ROOT, run
from tallygate.core.edits import Edit
from tallygate.producers.conform.kinds import PLACES, kinds_of
from tallygate.producers.conform.measure import SCHEMAS, measure

CORPUS = tomllib.loads((ROOT / "cases/conform.toml").read_text())
SKILL = "---\nname: tidy\ndescription: Tidies.\n---\n"


def test_every_format_passes_its_valid_samples_and_fails_its_malformed_ones(harness):
    result = harness("fp-rate", "--json", "--max-fp-rate", "0")
    assert result.code == 0
    assert [name.rpartition("conform-")[2] for name in result.json["gates"]] == sorted(PLACES)
    for rates in result.json["gates"].values():
        assert min(rates["valid_samples"], rates["malformed_samples"]) >= 2
        assert rates["fp_samples"] == rates["fn_samples"] == []


def test_a_row_names_its_schema_by_digest(harness):
    (row,) = harness(
        "conform", files={"SKILL.md": SKILL.replace("\n", "\r\n").encode("utf-8-sig")}
    ).json
    digest = hashlib.sha256((SCHEMAS / row["metadata"]["schema_id"]).read_bytes()).hexdigest()
    assert (row["result"], row["policy_hash"]) == ("PASS", f"sha256:{digest}")
    assert digest[:12] in row["metadata"]["schema_id"]


@pytest.mark.parametrize(
    ("text", "failure"),
    [("no front matter", "parse-error"), (SKILL.replace("tidy", "A B"), "schema-violation")],
)
def test_a_fault_advises_unless_strict(harness, text, failure):
    result = harness("conform", files={"SKILL.md": text})
    assert (result.code, result.json[0]["failure_mode"]) == (0, f"conform:{failure}")
    assert harness("conform", "--strict").code == 1
    assert harness("conform", files={"tallygate.toml": 'gates.conform.mode = "block"'}).code == 1


def test_an_audit_gives_the_line_and_not_the_value(check):
    config = json.dumps(
        {"mcpServers": {"db": {"command": "db", "env": ["PASSWORD=hunter22"]}}}, indent=1
    )
    result = check("conform", {"SKILL.md": "broken long ago"}, {".mcp.json": config})
    assert [(f["file"], f["line"], f["level"]) for f in result.findings] == [
        (".mcp.json", 5, "advise")
    ]
    assert "hunter22" not in result.out


def test_a_cycle_of_aliases_is_refused():
    (fact,) = measure([("action", Edit("action.yml", b"a: &a [*a]"))]).facts
    assert not fact.detail["parses"]


def test_mangled_samples_never_crash():
    draw = random.Random(3)
    files = [
        pair for sample in CORPUS["valid"].values() for pair in sample.items() if kinds_of(pair[0])
    ]
    for path, text in draw.choices(files, k=400):
        words = text.split(" ")
        words[draw.randrange(len(words))] = draw.choice(
            ["[]", "{},", "1,", "null,", "\n", '"a",', "*x", "\0", "? [a]"]
        )
        assert len(measure([(kinds_of(path)[0], Edit(path, " ".join(words).encode()))]).facts) == 1


def test_fp_rate_measures_any_gate_with_intervals(harness):
    feature = "Feature: F\n Scenario: S\n  {} a\n".format
    files = {
        "c/valid/one/a.feature": feature("Given"),
        "c/valid/mislabelled/a.feature": feature("And"),
        "c/valid/inherited/before/a.feature": feature("And"),
        "c/valid/inherited/after/a.feature": feature("And"),
        "c/valid/inherited/after/b.txt": "b",
        "c/malformed/caught/a.feature": feature("And"),
        "c/malformed/missed/a.txt": "a",
    }
    result = harness(
        "fp-rate",
        "--corpus",
        "c",
        "--gate",
        "gherkin",
        "--json",
        "--max-fp-rate",
        "0.05",
        files=files,
    )
    rates = result.json["gates"]["gherkin"]
    assert (result.code, rates["fp_samples"], rates["fn_samples"]) == (
        1,
        ["mislabelled"],
        ["missed"],
    )
    assert (rates["fp_rate"], rates["fp_interval"]) == (1 / 3, [0.0615, 0.7923])
    assert harness("fp-rate", "--corpus", "c/valid").code == 2


def test_fp_rate_is_a_snakemake_target(tmp_path):
    done = run(
        "snakemake",
        "-s",
        ROOT / "Snakefile",
        "-c1",
        "fp-rate",
        "--config",
        "max_fp_rate=0.05",
        cwd=tmp_path,
    )
    assert done.code == 0, done.err
    assert len(json.loads((tmp_path / "results/runs/fp-rate.json").read_text())["gates"]) == 8
