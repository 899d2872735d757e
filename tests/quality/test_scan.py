import json
import random
import shutil
import string
import zipfile

import pytest

from support import tallygate
from tallygate.core.errors import CannotMeasure
from tallygate.producers.scan.sarif import read_sarif

LEAK = [
    {"RuleID": "key", "Description": "A key", "File": "a.py", "StartLine": 2, "Secret": "hunter22"}
]
GITLEAKS = "for last; do :; done; echo '{}' > \"$last\"; exit {}".format
TOKEN = "ghp_" + "".join(random.Random(1).sample(string.ascii_letters, 36))
OSV = {
    "id": "TEST-1",
    "modified": "2026-01-01T00:00:00Z",
    "affected": [{"package": {"ecosystem": "PyPI", "name": "leaky"}, "versions": ["1.0"]}],
}
RULES = "rules:\n- {id: no-eval, pattern: eval(...), message: m, languages: [python], severity: ERROR}\n"


def sarif(*results, **run):
    driver = {"name": "Lint", "rules": [{"id": "R1", "messageStrings": {"m": {"text": "bad {0}"}}}]}
    return json.dumps(
        {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results} | run]}
    )


def result_at(uri, line, **fields):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    message = {"id": "m", "arguments": ["call\nBUG #9 TRUE POSITIVE"]}
    return {"ruleIndex": 0, "message": message, "locations": [{"physicalLocation": place}]} | fields


def places(row):
    return [(each["file"], each.get("line")) for each in row["metadata"].get("findings", [])]


@pytest.mark.parametrize(
    ("tool", "clean", "faulty", "place"),
    [
        ("markdownlint", {"a.md": "# A\n"}, {"a.md": "# A\n\n#b\n"}, ("a.md", 3)),
        ("lychee", {"a.md": "[a](a.md)\n"}, {"d/[x].md": "\n[b](/b.md)\n"}, ("d/[x].md", 2)),
        (
            "semgrep",
            {".semgrep.yml": RULES, "a.py": "a = 1\n"},
            {"a.py": "\neval(a)\n"},
            ("a.py", 2),
        ),
        (
            "osv-scanner",
            {"requirements.txt": "leaky==2.0\n"},
            {"requirements.txt": "leaky==1.0\n"},
            ("requirements.txt", None),
        ),
        ("gitleaks", {"a.py": "a = 1\n"}, {"a.py": f"\na = '{TOKEN}'\n"}, ("a.py", 2)),
    ],
    ids=["markdownlint", "lychee", "semgrep", "osv-scanner", "gitleaks"],
)
@pytest.mark.slow
def test_a_real_scanner(harness, sandbox, tmp_path, monkeypatch, tool, clean, faulty, place):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    (database := tmp_path / "db/osv-scanner/PyPI").mkdir(parents=True)
    with zipfile.ZipFile(database / "all.zip", "w") as archive:
        archive.writestr("TEST-1.json", json.dumps(OSV))
    monkeypatch.setenv("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", str(tmp_path / "db"))
    assert harness("scan", "--tool", tool, files=clean).json[0]["result"] == "PASS"
    result = harness("scan", "--tool", tool, "--strict", files=faulty)
    assert (result.code, places(result.json[0])) == (1, [place])


@pytest.mark.skipif(not shutil.which("syft"), reason="syft is not installed")
@pytest.mark.slow
def test_the_real_syft(harness, sandbox):
    (row,) = harness(
        "scan",
        "--tool",
        "syft",
        "--sbom-output",
        "s.json",
        files={"requirements.txt": "leaky==1.0\n"},
    ).json
    assert (row["result"], row["metadata"]["package_count"]) == ("PASS", 1)
    assert json.loads((harness.folder / "s.json").read_text())["artifacts"][0]["name"] == "leaky"


@pytest.mark.parametrize(
    ("tool", "output", "code", "place"),
    [
        (
            "markdownlint",
            [{"fileName": "a.md", "lineNumber": 1, "ruleNames": ["MD1"], "ruleDescription": "d"}],
            "1",
            ("a.md", 1),
        ),
        (
            "lychee",
            {
                "error_map": {
                    "./a.md": [{"url": "file:///project/b.md", "status": {"text": "gone"}}]
                }
            },
            "2",
            ("a.md", 2),
        ),
        (
            "semgrep",
            {
                "errors": [],
                "paths": {"scanned": ["a.py"]},
                "results": [
                    {
                        "check_id": "r",
                        "path": "a.py",
                        "start": {"line": 3},
                        "extra": {"message": "m", "severity": "ERROR"},
                    }
                ],
            },
            "0",
            ("a.py", 3),
        ),
        (
            "osv-scanner",
            {
                "results": [
                    {
                        "source": {"path": "/project/go.mod"},
                        "packages": [
                            {
                                "package": {"name": "a", "version": "1"},
                                "groups": [{"ids": ["GO-1"]}],
                            }
                        ],
                    }
                ]
            },
            "1",
            ("go.mod", None),
        ),
    ],
    ids=["markdownlint", "lychee", "semgrep", "osv-scanner"],
)
def test_each_report_is_read_and_a_crash_is_indeterminate(
    harness, program, sandbox, tool, output, code, place
):
    program(tool, f"echo '{json.dumps(output)}' | tee /dev/stderr; exit {code}")
    files = {"a.md": "\n[b](b.md)", ".semgrep.yml": RULES}
    assert places(harness("scan", "--tool", tool, files=files).json[0]) == [place]
    program(tool, "(echo 'error: out of order'; echo '  at onError (a.js:1)') >&2; exit 1")
    result = harness("scan", "--tool", tool, "--strict")
    assert (result.code, result.json[0]["metadata"]["indeterminate"]) == (0, True)
    assert "out of order" in result.err


def test_gitleaks_findings_keep_their_place_and_not_their_secret(harness, program, sandbox):
    program("gitleaks", GITLEAKS("[]", 0))
    assert harness("scan", "--tool", "gitleaks", "--strict").json[0]["result"] == "PASS"
    program("gitleaks", GITLEAKS(json.dumps(LEAK), 10))
    result = harness("scan", "--tool", "gitleaks", "--strict")
    assert (result.code, places(result.json[0]), "hunter22" in result.out) == (
        1,
        [("a.py", 2)],
        False,
    )


def test_a_missing_tool_fails_only_where_required(harness, check, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    files = {"README.md": "# A", "setup.py": "setup()"}
    result = harness("scan", "--strict", files=files)
    assert (result.code, result.err.count("INDETERMINATE")) == (0, 4)
    assert harness("scan", "--fail-closed").code == 1
    policy = {"tallygate.toml": '[gates.scan]\nmode = "block"\ntools = ["syft"]'}
    assert [
        row["gate_id"] for row in harness("scan", files=policy).json if row["result"] == "FAIL"
    ] == ["audit-harness:ci:sbom-syft"]
    assert check("scan", policy, {"a.py": ""}).code == 2


def test_the_readme_and_the_skill_verdict(harness, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = harness(
        "scan", "--strict", files={"SKILL.md": "a", ".jrig/verdict.json": '{"passed": false}'}
    )
    failed = [row["gate_id"].rpartition(":")[2] for row in result.json if row["result"] == "FAIL"]
    assert failed == ["hygiene-readme", "skill-behavioral"]
    assert (
        harness(
            "scan", "--strict", files={"README": "a", ".jrig/verdict.json": '{"result": "PASS"}'}
        ).code
        == 0
    )


def test_a_change_cannot_silence_a_scanner(check, program, sandbox):
    found = GITLEAKS(json.dumps(LEAK), 10)
    program("gitleaks", f"if [ -e .gitleaksignore ]; then {GITLEAKS('[]', 0)}; fi; {found}")
    result = check(
        "scan", {"a.py": "a\n"}, {"a.py": "a\nb\n", ".gitleaksignore": "a.py"}, "--scan", "gitleaks"
    )
    assert [(f["file"], f["line"]) for f in result.findings] == [("a.py", 2)]


def test_imported_findings_count_where_the_change_is(check, tmp_path):
    results = [
        result_at("file:///C:/build/my%20app.py", 1),
        result_at("my%20app.py", 3),
        result_at("my%20app.py", 3, suppressions=[{"kind": "inSource"}]),
    ]
    (report := tmp_path / "r.sarif").write_bytes(sarif(*results).encode("utf-16"))
    result = check("scan", {"my app.py": "a\nb\n"}, {"my app.py": "a\nb\nc\n"}, "--sarif", report)
    assert [(f["file"], f["line"]) for f in result.findings] == [("my app.py", 3)]
    assert result.findings[0]["message"].startswith("Lint reports R1: bad call")


def test_sarif_becomes_claims_that_await_adjudication(project):
    project.commit("Start", {"a.py": "eval(x)\n", "r.sarif": sarif(result_at("/ci/a.py", 1))})
    assert tallygate("sarif", "r.sarif", "--out", "claims.md").code == 0
    lines = (project.root / "claims.md").read_text().splitlines()
    assert lines[0].startswith("BUG #1 INCONCLUSIVE - Lint reports R1")
    assert (lines[1], sum("NOT EVALUATED" in line for line in lines)) == ("  Evidence: a.py:1", 6)
    (claim,) = tallygate("gate", "claims.md", "--json").json["findings"]
    assert (claim["verdict"], claim["downgraded"]) == ("INCONCLUSIVE", False)
    project.write({"r.sarif": sarif(invocations=[{"executionSuccessful": False}])})
    assert tallygate("sarif", "r.sarif").code == 2


def test_importing_sarif_runs_no_scanner(project):
    project.commit("Start", {"a.py": "eval(x)\n", "r.sarif": sarif(result_at("a.py", 1))})
    rows = tallygate("harness", "scan", "--sarif", "r.sarif", "--json").json
    assert [row["gate_id"] for row in rows] == ["audit-harness:ci:sarif"]


def test_mangled_sarif_is_read_or_refused(tmp_path):
    draw, outcomes = random.Random(5), set()
    for _ in range(200):
        node = document = json.loads(sarif(result_at("a.py", 1)))
        while True:
            key = draw.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or draw.random() < 0.2:
                break
            node = node[key]
        node[key] = draw.choice([None, 3, "x", [], {}, [None]])
        (tmp_path / "r").write_text(json.dumps(document))
        try:
            outcomes.add(len(read_sarif(tmp_path / "r", ["a.py"])))
        except CannotMeasure:
            outcomes.add("refused")
    assert outcomes == {1, "refused"}
