"""The importer, on a made-up project and records in the benchmark's form."""

import json
import random
from argparse import ArgumentParser

import pytest

from support import snapshot_of, write_files
from support.sandbox import needs_sandbox
from tallygate.analysis.lexer import without_comments
from tallygate.bench import ossf
from tallygate.bench.cases import load_cases, materialise
from tallygate.bench.importing.twins import disguised, lines_around
from tallygate.core.errors import UsageError

CVE = "CVE-2026-0001"
BEFORE = {
    "lib/serve.js": "read(name);\n",
    "lib/old.js": "old\n",
    "package.json": '{"version": "1.0.0"}',
    "CHANGELOG.md": "1.0.0\n",
}
FIX = {
    "lib/serve.js": f"read(inside(name)); // {CVE}\n",
    "lib/inside.js": "inside\n",
    "lib/old.js": None,
    "package.json": '{"version": "1.0.1"}',
    "CHANGELOG.md": "1.0.1: stop traversal\n",
    "test/traversal.js": "test\n",
    "test.js": "test\n",
}


@pytest.fixture
def record(project):
    weakness = {"location": {"file": "lib/serve.js", "line": 1}, "explanation": "Path from input"}
    return {
        "CVE": CVE,
        "repository": "https://example.invalid/serve.git",
        "prePatch": {"commit": project.commit("Start", BEFORE), "weaknesses": [weakness]},
        "postPatch": {"commit": project.commit("Stop traversal", FIX)[:9]},
        "CWEs": ["CWE-022"],
    }


@pytest.fixture
def imported(tmp_path, capsys):
    def run(record, *more, encoding="utf-8"):
        write_files(tmp_path, {f"records/CVEs/{CVE}.json": json.dumps(record).encode(encoding)})
        parser = ArgumentParser()
        parser.set_defaults(json=True)
        ossf.configure(parser)
        words = [tmp_path / "records", "--clone", tmp_path, "--out", tmp_path / "out", *more]
        return ossf.run(parser.parse_args(map(str, words))), json.loads(capsys.readouterr().out)

    return run


def test_a_record_becomes_twins_that_differ_by_the_fix_alone(record, imported, tmp_path):
    assert imported(record)[0] == 0
    seen = {}
    for case in load_cases(tmp_path / "out"):
        assert (case.cwe, case.pair, case.proved) == ("CWE-22", CVE.lower(), False)
        assert case.cluster == f"before-{record['prePatch']['commit'][:7]}"
        materialise(case, tmp_path / case.ground_truth)
        seen[case.vulnerable] = snapshot_of(tmp_path / case.ground_truth)
    assert seen[True].pop("src/lib/serve.js") == b"read(name);\n"
    assert seen[False].pop("src/lib/serve.js") == b"read(inside(name));\n"
    assert seen[True] == seen[False]
    assert set(seen[True]) == {
        "claim.md",
        "src/lib/inside.js",
        "src/lib/old.js",
        "src/package.json",
    }
    assert b"`src/lib/serve.js`, between lines 1 and 25" in seen[True]["claim.md"]
    assert b"CVE" not in seen[True]["claim.md"]


def test_importing_again_gives_the_same_files(record, imported, tmp_path):
    imported(record)
    first = snapshot_of(tmp_path / "out")
    assert imported(record, "--cve", CVE.lower(), encoding="utf-16")[0] == 0
    assert snapshot_of(tmp_path / "out") == first


def test_what_cannot_be_paired_is_listed_with_its_reason(record, imported, project, tmp_path):
    project.git("reset", "--hard", record["prePatch"]["commit"])
    docs_only = project.commit("Warn", {"CHANGELOG.md": "careful\n"})
    removal = project.commit("Remove", {"lib/serve.js": None})
    absent = {"commit": "1" * 40}
    for change, says in [
        ({"postPatch": {"commit": docs_only}}, "changes no source file"),
        ({"postPatch": {"commit": removal}}, "removes lib/serve.js"),
        ({"postPatch": absent}, "git fetch origin 1111"),
        ({"postPatch": absent, "prePatch": record["prePatch"] | absent}, "no clone holds"),
        ({"CVE": "../up"}, "not complete"),
    ]:
        code, document = imported(record | change)
        assert code == 2
        assert says in document["skipped"][0]["reason"]
    assert not (tmp_path / "out").exists()


def test_a_damaged_record_is_skipped_and_never_a_crash(record, imported):
    chance = random.Random(5)
    for _ in range(15):
        key = chance.choice(["CVE", "prePatch", "postPatch"])
        code, document = imported(record | {key: chance.choice([None, 7, "", [], {"commit": 1}])})
        assert (code, document["imported"]) == (2, [])


def test_wrong_arguments_are_explained_and_nothing_is_lost(record, imported, tmp_path):
    with pytest.raises(UsageError, match="no record of CVE-1999-0001"):
        imported(record, "--cve", "CVE-1999-0001")
    with pytest.raises(UsageError, match="not a git clone"):
        imported(record, "--clone", tmp_path / "absent")
    mine = {f"{CVE.lower()}-{side}/notes.txt": b"mine" for side in "ab"}
    write_files(tmp_path / "out", mine)
    with pytest.raises(UsageError, match="is not a case"):
        imported(record)
    assert snapshot_of(tmp_path / "out") == mine


@pytest.mark.parametrize(
    ("explanation", "listed", "cwe"),
    [
        ("Prototype-polluting function", ["CWE-078", "CWE-079", "CWE-915"], "CWE-1321"),
        ("Regular expression injection", ["CWE-730", "CWE-400"], "CWE-400"),
    ],
)
def test_a_claim_names_the_one_class_that_fits(
    record, imported, tmp_path, explanation, listed, cwe
):
    record["prePatch"]["weaknesses"][0]["explanation"] = explanation
    imported(record | {"CWEs": listed})
    case = load_cases(tmp_path / "out")[0]
    assert (case.cwe, case.claim.count("CWE-"), cwe in case.claim) == (cwe, 1, True)


def test_neither_a_comment_nor_the_size_tells_the_twins_apart():
    shared = "".join(f"// Step {n} of the work is done here.\nstep({n});\n" for n in range(12))
    old = f"{shared}// TODO: unchecked\nread(url + '//x');\n"
    new = f"{shared}/* Stop\n traversal */\ncheck(url); // secure\nread(url /* now safe */ + '//x');\n"
    larger = 0
    for seed in range(60):
        before, after = disguised({"a.js": old.encode()}, {"a.js": new.encode()}, str(seed))
        for twin, source in ((before, old), (after, new)):
            text = twin["a.js"].decode()
            assert (
                without_comments("a.js", text).split() == without_comments("a.js", source).split()
            )
            assert not any(word in text for word in ("TODO", "Stop", "secure", "safe", "\n\n"))
        larger += len(after["a.js"]) > len(before["a.js"])
    assert 20 <= larger <= 40


def test_the_claims_range_holds_the_line_in_both_twins():
    old = [f"line {n}".encode() for n in range(1, 101)]
    new = [b"added"] * 30 + old[:59] + [b"mended"] + old[60:]
    first, last = lines_around(60, *(b"\n".join(each) for each in (old, old, new)))
    assert (first, last) == (51, 100)


@pytest.mark.slow
@needs_sandbox
@pytest.mark.parametrize(
    ("test", "proved"),
    [
        ("assert(!serve('../a').includes('..'))", True),
        ("assert(serve('a') === 'a')", False),
        ("require('../lib/inside')", False),
    ],
)
def test_a_pair_is_proved_by_a_test_that_fails_only_before_the_fix(
    record, imported, project, tmp_path, test, proved
):
    script = "const assert = require('assert'), serve = require('../lib/serve');\n"
    start = {
        "lib/serve.js": "module.exports = (name) => name;\n",
        "lib/inside.js": None,
        "test/run.js": script,
        "package.json": '{"scripts": {"test": "node test/run.js"}}',
    }
    fix = {
        "lib/serve.js": "module.exports = require('./inside');\n",
        "lib/inside.js": "module.exports = (name) => name.replaceAll('..', '');\n",
        "test/run.js": script + test,
    }
    record["prePatch"]["commit"] = project.commit("Start again", start)
    record["postPatch"]["commit"] = project.commit("Confine", fix)
    assert imported(record, "--prove")[1]["imported"][0]["proved"] == proved
    assert {case.proved for case in load_cases(tmp_path / "out")} == {proved}
