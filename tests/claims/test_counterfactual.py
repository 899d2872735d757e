"""Dismissals put to a test, proofs that must run the cited lines, and unanswered claims."""

import json

import pytest

from support import tallygate, write_files
from support.claims import codes, dismissal, gated
from support.sandbox import needs_sandbox
from tallygate.core.files import Folder
from tallygate.producers.claims.checks.places import Place
from tallygate.producers.claims.running.unguarding import unguarded
from tallygate.producers.claims.subject import Files

APP = """\
import json, posixpath

LIMITS = json.load(open("limits.json"))


def resolve(name):
    size = len(name)
    if ".." in name and LIMITS["confine"]:
        raise ValueError(name)
    return posixpath.normpath("files/" + name)


def resolve_old(name):
    # It checks nothing.
    if name == "index": return "files/index"
    return posixpath.normpath("files/" + name)
"""
SCRIPT = """\
const path = require("path");
exports.resolve = function (name) {
  if (!name.includes("..")) {
    return path.join("files", name);
  }
  return "refused";
};
exports.resolveOld = function (name) {
  return path.join("files", name);
};
"""
FILES = {
    "app.py": APP,
    "app.js": SCRIPT,
    "limits.json": '{\n  "confine": true\n}\n',
    "poc.py": "import sys, app\nprint('ESCAPED' if getattr(app, sys.argv[1])(sys.argv[2]) == 'key' else '')\n",
    "poc.js": "if (require('./app')[process.argv[2]](process.argv[3]) === 'key') console.log('ESCAPED');\n",
    "grep.py": "print('' if '\"..\"' in open('app.py').read() else 'ESCAPED')\n",
}
PYTHON, NODE = "python3 -S poc.py", "node poc.js"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_files(root := tmp_path_factory.mktemp("counterfactual"), FILES)
    return root


def outcome(report, folder, strict=True):
    finding = gated(report, folder, allow_exec=True, strict=strict)
    return " ".join(codes(finding)) or finding.level


@needs_sandbox
@pytest.mark.parametrize(
    ("guard", "attack", "more", "expected"),
    [
        ("app.py:8-9", f"{PYTHON} resolve ../key", "", "demonstrated"),
        ("app.py:8", f"{PYTHON} resolve ../key", f"Control: {PYTHON} resolve a", "demonstrated"),
        ("app.js:3", f"{NODE} resolve ../key", "Unguarded: N/A", "demonstrated"),
        ("limits.json:2", f"{PYTHON} resolve ../key", f'Unguarded: `"confine": false`\nControl: {PYTHON} resolve a', "demonstrated"),
        ("app.py:8", f"{PYTHON} resolve_old ../key", "", "reproduce-not-stopped"),
        ("app.py:8", f"{PYTHON} resolve key", "", "guard-no-effect"),
        ("app.py:7", f"{PYTHON} resolve ../key", "", "guard-failed"),
        ("app.py:8", "python3 -S grep.py", "", "lines-not-executed"),
        ("app.py:80", f"{PYTHON} resolve ../key", "", "line-missing"),
        ("app.py:7", f"{PYTHON} resolve ../key", f"Unguarded: `return 'key'`\nControl: {PYTHON} resolve a", "control-shows-effect"),
        ("app.py:7", f"{PYTHON} resolve ../key", "Unguarded: `print('ESCAPED')`", "control-missing guard-refused"),
    ],
)  # fmt: skip
def test_a_guard_must_be_what_stops_the_attack(folder, guard, attack, more, expected):
    fields = (f"Guard: {guard}", f"Reproduce: {attack}", "Expect: ESCAPED", more)
    assert outcome(dismissal("it is checked", *fields), folder) == expected


@needs_sandbox
def test_a_counterfactual_in_json(folder):
    finding = {
        "verdict": "FALSE POSITIVE",
        "claim": "traversal",
        "gates": [{"number": 2, "status": "FAIL", "reason": "it is checked"}],
        "guards": [{"at": "app.py:8-9", "unguarded": "    if not name:\n        raise ValueError"}],
        "reproduce": f"{PYTHON} resolve ../key",
        "control": f"{PYTHON} resolve a",
        "expect": "ESCAPED",
    }
    assert outcome(json.dumps({"findings": [finding]}), folder) == "demonstrated"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", ["dismissal-unproved"]),
        (f"Guard: app.py:8\nReproduce: {PYTHON} resolve ../key\nExpect: ESCAPED", ["dismissal-unproved"]),
        ("Absent: 'no such text'", ["dismissal-unproved"]),
        ("Absent: 'shell=True'", []),
    ],
)  # fmt: skip
def test_strict_takes_no_bare_citation_untried_guard_or_idle_fact(folder, more, expected):
    report = dismissal("app.py:10 only joins paths, and nothing starts a shell", more)
    assert codes(gated(report, folder, strict=True)) == expected
    assert codes(gated(report, folder)) == []


@pytest.mark.parametrize(
    ("path", "source", "line", "expected"),
    [
        ("a.py", "\ufeffdef f(x):\r\n    check(x)\r\n", 2, "def f(x):\r\n    pass\n"),
        ("a.go", "package a\nfunc f() {\n\tif bad(x) {\n\t\treturn\n\t}\n}\n", 3, "\tif false {"),
        ("a.c", "void f() {\n  if (n > 3) {\n    return;\n  }\n}\n", 2, "  if (0) {"),
        ("a.rb", "def f(x)\n  return unless ok?(x)\n  g(x)\nend\n", 2, "def f(x)\n\n  g(x)"),
        ("a.conf", "deny all\nallow all\n", 1, "\nallow all"),
    ],
)
def test_guards_are_taken_out_in_any_language(tmp_path, path, source, line, expected):
    (tmp_path / path).write_bytes(source.encode())
    place = Place(Files(Folder(tmp_path), tmp_path), path, line, None)
    assert expected in next(unguarded([(place, "")]))[path].decode()


@needs_sandbox
@pytest.mark.parametrize(
    ("evidence", "proof", "lenient", "strict"),
    [
        ("app.py:16", f"{PYTHON} resolve_old", "demonstrated", None),
        ("app.py:13", f"{PYTHON} resolve_old", "demonstrated", None),
        ("app.py:10", f"{PYTHON} resolve_old", "lines-not-executed", None),
        ("app.py:1-10", f"{PYTHON} resolve_old", "lines-not-executed", None),
        ("app.py:14", f"{PYTHON} resolve_old", "lines-not-executed", None),
        ("app.py:15, app.py:10", f"{PYTHON} resolve_old", "demonstrated", "lines-not-executed"),
        ("app.js:9", f"{NODE} resolveOld", "demonstrated", None),
        ("app.js:4", f"{NODE} resolveOld", "lines-not-executed", None),
    ],
)
def test_a_proof_must_execute_the_cited_lines(folder, evidence, proof, lenient, strict):
    report = (
        f"BUG 1 TRUE POSITIVE x\nAll gates passed.\nEvidence: {evidence}\nImpact: y\n"
        f"Reproduce: {proof} ../key\nExpect: ESCAPED\nControl: {proof} a\n"
    )
    assert outcome(report, folder, strict=False) == lenient
    if strict:
        assert outcome(report, folder) == strict


def test_a_query_demonstrates_no_vulnerability(project):
    project.commit("Start", FILES)
    report = (
        "BUG 1 TRUE POSITIVE x\nAll gates passed.\nEvidence: app.py:16\nImpact: y\n"
        "Reproduce: git grep -n normpath app.py\nExpect: normpath\nControl: git grep -n json app.py"
    )
    assert gated(report, project.root, verify=True).level == "reproduced"
    assert codes(gated(report, project.root, verify=True, strict=True)) == ["lines-not-executed"]


def sarif(*results):
    def result(rule, line):
        place = {"artifactLocation": {"uri": "app.py"}, "region": {"startLine": line}}
        return {
            "ruleId": rule,
            "message": {"text": "m"},
            "locations": [{"physicalLocation": place}],
        }

    run = {"tool": {"driver": {"name": "S"}}, "results": [result(*each) for each in results]}
    return json.dumps({"version": "2.1.0", "runs": [run]})


@pytest.mark.parametrize(
    ("number", "reason", "unanswered"),
    [
        (9, "app.py:3 is a constant", [2, 3]),
        (9, "app.py:16 is dead", [1, 2, 3]),
        (9, "app.py:1-16 is fine", [1, 2, 3]),
        (9, "for join-path, app.py:16 is dead", [1, 2]),
        (2, "B2 is stopped at app.py:8", [1, 3]),
        (3, "B2 is stopped at app.py:8", [1, 2, 3]),
    ],
)
def test_a_scanners_claim_with_no_answer_is_reported(folder, tmp_path, number, reason, unanswered):
    report = dismissal(reason).replace("#1", f"#{number}")
    found = sarif(("B1", 3), ("B2", 16), ("python.lang.join-path", 16))
    write_files(tmp_path, {"r.md": report, "s.sarif": found})
    flags = ("--cwd", folder, "--sarif", tmp_path / "s.sarif", "--json")
    done = tallygate("gate", tmp_path / "r.md", *flags)
    assert (done.code, [each["number"] for each in done.json["unanswered"]]) == (10, unanswered)


def test_a_claim_that_still_awaits_adjudication_is_unanswered_in_an_audit(project, tmp_path):
    project.commit("Start", FILES)
    project.commit("More", {"notes.md": "text\n"})
    write_files(tmp_path, {"s.sarif": sarif(("B1", 3))})
    assert tallygate("sarif", tmp_path / "s.sarif", "--out", tmp_path / "r.md").code == 0
    flags = ("--gate", "claims", "--claims", tmp_path / "r.md", "--sarif", tmp_path / "s.sarif")
    done = tallygate("check", "--base", "HEAD~1", *flags, "--json")
    assert {each["rule"] for each in done.findings} == {"claim-inconclusive", "claim-unanswered"}
