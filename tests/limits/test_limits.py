"""Past a limit comes one clear line, and never a pass. `tallygate` fails on an internal error."""

import json
import os
import re
import zipfile

import pytest

from support import tallygate
from tallygate.core.errors import explain
from tallygate.core.formats import DEEPEST, load_toml, load_yaml

MIB = 2**20
CHECK = "check --base HEAD~1"
ENVELOPE = "out/evidence/verdict.dsse.json"
# The file, its limit, and the command that reads it.
NAMED = [
    ("package-lock.json", 512 * MIB, "deps --dep kelp"),
    ("report.json", 2048 * MIB, "coverage --coverage report.json --symbol up"),
    ("scan.sarif", 512 * MIB, f"{CHECK} --sarif scan.sarif"),
    ("osv.json", 32 * MIB, f"{CHECK} --advisories osv.json"),
    ("policy.toml", MIB, f"{CHECK} --policy policy.toml"),
    ("claims.json", 4 * MIB, "gate claims.json"),
    ("sheet.csv", 16 * MIB, "fleet sheet.csv --out ../fleet"),
    ("proposal.json", 64 * MIB, "apply proposal.json"),
    ("verdicts.json", 128 * MIB, "bench score verdicts.json"),
    ("reply.json", 1024 * MIB, "search --verify reply.json"),
    ("change.diff", 256 * MIB, "harness escape-scan change.diff"),
    (ENVELOPE, 16 * MIB, "verify --bundle out"),
]


@pytest.fixture
def repo(project):
    project.commit("Start", {"a.py": "x = 1\n"})
    project.commit("Work", {"a.py": "x = 2\n"})
    return project


def refused(command):
    result = tallygate(*command.split())
    assert result.code != 0
    assert len(result.err.splitlines()) <= 1
    assert len(result.out + result.err) < 5000
    return result.out + result.err


@pytest.mark.parametrize(("name", "limit", "command"), NAMED)
def test_a_named_file_over_its_limit(repo, name, limit, command):
    repo.write({name: ""})
    os.truncate(name, limit + 1)
    said = refused(command)
    assert f"{limit // MIB} MiB" in said


@pytest.mark.parametrize("depth", [600, 100_000])
@pytest.mark.parametrize(("name", "command"), [(name, command) for name, _, command in NAMED])
def test_a_named_file_that_is_nested_deeply(repo, name, command, depth):
    nest = "[" * depth + "]" * depth
    keys = ("packages", "runs", "affected", "findings", "edits", "payload")
    text = "{" + ",".join(f'"{key}": {nest}' for key in keys) + "}"
    repo.write({name: f"a = {nest}" if name.endswith(".toml") else text})
    assert refused(command)


def multiplying(levels):
    return "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(levels)
    )


@pytest.mark.parametrize(
    ("name", "text", "command", "said"),
    [
        ("pnpm-lock.yaml", "a: " + "[" * 200 + "]" * 200, "deps --dep kelp", "100 levels"),
        ("uv.lock", "a." * 100_000 + "a = 1", "deps --dep kelp", "100 levels"),
        ("p.toml", f"a = {{{'a.' * 100_000}a = 1}}", f"{CHECK} --policy p.toml", "100 levels"),
        ("osv.yaml", "- " * 100_000, f"{CHECK} --advisories osv.yaml", "100 levels"),
        ("osv.yaml", multiplying(9), f"{CHECK} --advisories osv.yaml", "1,000,000 values"),
        ("osv.yaml", "&a [*a]", f"{CHECK} --advisories osv.yaml", "alias"),
        ("r.xml", "<a>" * 100_000, "coverage --coverage r.xml --symbol up", "not a coverage"),
        ("r.md", "BUG #1 INCONCLUSIVE - x\n" * 1001, "gate r.md", "1000 findings"),
        ("r.md", "BUG #1 INCONCLUSIVE - " + "x" * 20_000, "gate r.md", "20000 characters"),
        ("s.csv", "repo\n" + "a\n" * 10_001, "fleet s.csv --out ../fleet", "10000 rows"),
        ("p.json", json.dumps({"edits": [{}] * 1001}), "apply p.json", "1000 edits"),
    ],
    ids=lambda value: value[:14],
)
def test_other_limits(repo, name, text, command, said):
    repo.write({name: text})
    assert said in refused(command)


def test_a_record_in_a_zip_is_measured_before_it_is_unpacked(repo):
    with zipfile.ZipFile("osv.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.json", b" " * (32 * MIB + 1))
    assert "32 MiB" in refused(f"{CHECK} --advisories osv.zip")


def test_an_endless_stream_is_cut_off(repo):
    assert "4 MiB" in refused("gate /dev/zero")
    assert "1 MiB" in refused(f"{CHECK} --policy /dev/zero")


NEST = "(" * 3000 + "1" + ",)" * 3000


@pytest.mark.parametrize(
    ("name", "before", "after", "gate"),
    [
        ("tests/test_a.py", "def test_a():\n    assert f()\n", "#" * 20_000_001, "escapes"),
        (
            "tests/test_a.py",
            "def test_a():\n    assert f()\n",
            f"def test_a():\n    {NEST}\n",
            "escapes",
        ),
        ("pytest.ini", "[pytest]\n", "#" * 5_000_001, "escapes"),
        (".github/workflows/ci.yml", "on: push\n", "- " * 5000, "escapes"),
        (".github/workflows/ci.yml", "on: push\n", multiplying(9), "escapes"),
        (".harness-hash", "\n" * (16 * MIB + 1), "\n", "pins"),
        (".tallygate/rules.ndjson", "\n" * (16 * MIB + 1), "\n", "rules"),
    ],
    ids=lambda value: value[:14],
)
def test_a_file_of_the_change_over_its_limit_is_not_clean(project, name, before, after, gate):
    project.commit("Start", {name: before})
    project.commit("Work", {name: after})
    result = tallygate(*CHECK.split(), "--gate", gate, "--json")
    assert result.code == 2
    assert re.search("larger than|is over|nested|aliases", result.out)


def test_deeply_nested_source_is_audited(project):
    for n in "12":
        nest = NEST.replace("1", n)
        project.commit("Work", {"a.py": f"x = {nest}\n", "a.js": f"x = {nest}\n"})
    result = tallygate(*CHECK.split(), "--json")
    statuses = {gate["gate"]: gate["status"] for gate in result.json["gates"]}
    assert (statuses["escapes"], statuses["regressions"]) == ("pass", "pass")
    # Only `shortcuts` has to follow such code, and it says which part it left out.
    assert (result.code, {gap["code"] for gap in result.gaps}) == (0, {"not-entered"})


def test_nesting_up_to_the_limit_is_read():
    assert load_toml("a." * (DEEPEST - 1) + "a = 1")
    assert load_yaml("[" * DEEPEST + "]" * DEEPEST)
    assert load_yaml(multiplying(5))
    with pytest.raises(ValueError, match="100 levels"):
        load_yaml("[" * (DEEPEST + 1) + "]" * (DEEPEST + 1))


@pytest.mark.parametrize(("error", "said"), [(RecursionError, "nested"), (MemoryError, "memory")])
def test_running_out_of_stack_or_memory_could_not_measure(error, said):
    told = explain(error())
    assert (told.exit_code, said in told.problem) == (2, True)


def test_yaml_below_the_levels_asked_for_is_not_kept():
    text = "packages:\n  a:\n    version: 1\n    needs: {b: [2]}\n    files: [x]\n"
    entry = {"version": "1", "needs": None, "files": None}
    assert load_yaml(text, levels=3) == [{"packages": {"a": entry}}]
