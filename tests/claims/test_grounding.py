import json
import os

import pytest

from support import GUARDED, UNGUARDED, Project, tallygate, write_files
from support.claims import codes, dismissal, gated
from tallygate.gates.claims.report import gate_report

LOCK = {"lockfileVersion": 3, "packages": {"node_modules/lodash": {"version": "4.17.20"}}}
FILES = {
    "app.py": GUARDED,
    "lib/util.py": "def used():\n    return 1\n\n\ndef old_export():\n    return 2\n",
    "package-lock.json": json.dumps(LOCK, indent=1),
    "lcov.info": "SF:lib/util.py\nFN:1,used\nFN:5,old_export\nFNDA:3,used\nFNDA:0,old_export\nend_of_record\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Not under git."""
    root = tmp_path_factory.mktemp("claims") / "project"
    write_files(root, FILES | {"../outside.py": "secret = 1\n"})
    (root / "link.py").symlink_to("../outside.py")
    (root / "lcov.info").touch()
    return root


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("app.py:3 rejects it", []),
        ("`util.py:5-6` and ./lib\\util.py:L1 reject it", []),
        ("名字name在app.py:3处被拒绝", []),
        ("app.py:3 rejects example.com:443, 10.0.0.1:80 and ../x/y.py in Node.js/Express.js", []),
        ("guard.py:3 rejects it", ["path-missing"]),
        ("app.py:3 and lib/guard.py reject it", ["path-missing"]),
        ("src/util.py:1 rejects it", ["path-missing"]),
        ("../outside.py:1 rejects it", ["path-missing"]),
        ("link.py:1 rejects it", ["path-missing"]),
        ("app.py:6 rejects it", ["line-missing"]),
        ("app.py:0 rejects it", ["line-missing"]),
        ("app.py:4-9 rejects it", ["line-missing"]),
        ("app.py:4-3 rejects it", ["line-missing"]),
        ("line 60 of app.py rejects it", ["line-missing"]),
        ("app.py:3 rejects it\n\nSee also app.py:70.", ["line-missing"]),
        ("app.py:3 (abc1234, the guard) rejects it", ["commit-missing"]),
        ("app.py:3 rejects it, see commit deadbeef", ["commit-missing"]),
        ("app.py:3 rejects it since commit abc1234", ["commit-missing"]),
    ],
)
def test_cited_places(folder, reason, expected):
    finding = gated(dismissal(reason), folder)
    assert codes(finding) == expected
    assert finding.level == ("observation" if expected else "grounded")


def test_a_dismissal_with_no_location_is_only_well_formed(folder):
    assert gated(dismissal("it is checked"), folder).level == "well-formed"
    assert codes(gated(dismissal("it is checked"), folder, strict=True)) == ["location-missing"]


@pytest.mark.parametrize(
    ("place", "quote", "holds"),
    [
        ("3", "if not path.is_relative_to(root):", True),
        ("3", '"path.is_relative_to(root)"', True),
        ("3", "\n```\nif not path.is_relative_to(root):\n  raise FileNotFoundError(name)\n```", True),
        ("1-5", "\n```\ndef export(root, name):\n    ...\n    return path.read_bytes()\n```", True),
        ("3-4", "raise FileNotFoundError(name)", True),
        ("3 (export)", "is_relative_to", True),
        ("3", "if path.is_relative_to(root):", False),
        ("2", "if not path.is_relative_to(root):", False),
        ("2", "\n```\nif not path.is_relative_to(root):\n  raise FileNotFoundError(name)\n```", False),
        ("3", "\n```\nif not path.is_relative_to(root):\n  raise PermissionError(name)\n```", False),
        ("3", "if", False),
        ("3", "...", False),
    ],
)  # fmt: skip
def test_quotes(folder, place, quote, holds):
    report = dismissal("app.py:3 rejects it", f"Evidence: app.py:{place}", f"Quote: {quote}")
    assert codes(gated(report, folder)) == ([] if holds else ["quote-mismatch"])


@pytest.mark.parametrize(
    ("reason", "contradicted"),
    [
        ("the project uses lodash 4.17.21", True),
        ("`lodash@4.17.21` is not affected", True),
        ("lodash is pinned at v4.17.2", True),
        ("we upgraded to lodash 4.17.21", True),
        ("项目使用 lodash 4.17.21", True),
        ("lodash is not a dependency", True),
        ("the lockfile pins left-pad 1.3.0", True),
        ("r\nDependency: lodash 4.17.21", True),
        ("r\nDependency: lodash absent", True),
        ("r\nDependency: left-pad@1.3.0", True),
        ("the project uses lodash 4.17.20.", False),
        ("lodash 4.17.x and lodash 4.17 are in use", False),
        ("it was fixed in lodash 4.17.12, and affects lodash 4.17.4", False),
        ("lodash 4.17.12 or later is safe, unlike lodash < 4.17.12", False),
        ("it uses TLS 1.2 and Python 3.11.2", False),
        ("r\nFix: pin lodash@4.17.21", False),
        ("r\nDependency: left-pad absent\nDependency: `lodash@4.17.20`", False),
    ],
)
def test_versions(folder, reason, contradicted):
    assert codes(gated(dismissal(reason), folder)) == ["version-contradicted"] * contradicted


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("lib/util.py:6 checks it, and the tests cover this", ["coverage-contradicted"]),
        ("`old_export` is covered by the unit tests", ["coverage-contradicted"]),
        ("lib/util.py:6 有校验，测试已覆盖", ["coverage-contradicted"]),
        ("`used` has no caller, and is never invoked by the tests", ["coverage-contradicted"]),
        ("lib/util.py:2 checks it, and the tests cover this", []),
        ("lib/util.py:6 checks it, though no tests cover this", []),
        ("old_export has no caller, and is never invoked by tests", []),
        ("old_export is only called from tests", []),
        ("old_export is never invoked by tests, so it is unreachable", ["untested-is-not-unreachable"]),
        ("coverage shows 0 calls at lib/util.py:6; it is dead code", ["untested-is-not-unreachable"]),
        ("old_export 从未被测试调用，因此不可达", ["untested-is-not-unreachable"]),
    ],
)  # fmt: skip
def test_statements_about_the_tests(folder, reason, expected):
    assert codes(gated(dismissal(reason), folder)) == expected


def test_what_cannot_be_checked_is_listed(tmp_path):
    write_files(tmp_path, {"app.py": GUARDED})
    report = dismissal("app.py:3 rejects it, and the tests cover this", "Dependency: lodash 1.0")
    finding = gated(report, tmp_path)
    assert [each.code for each in finding.unchecked] == ["version-unknown", "coverage-not-measured"]


def test_commits(project, tmp_path):
    first = project.commit("Add", {"app.py": UNGUARDED})
    fix = project.commit("Guard", {"app.py": GUARDED})
    project.commit("Shift", {"app.py": "import os\n" + GUARDED})

    def at(place, folder=project.root):
        return gate_report(dismissal("r", f"Evidence: {place}", "Quote: is_relative_to"), folder)

    # Where the line was then, and where the line that this commit wrote is now.
    assert at(f"app.py:3 ({fix[:8]})").exit_code == at(f"app.py:4 ({fix})").exit_code == 0
    assert at("app.py:3 (HEAD~1)").exit_code == 0
    assert codes(at(f"app.py:3 ({first})").findings[0]) == ["quote-mismatch"]
    for invented in ("0123abc", "nonsense", "--all"):
        assert codes(at(f"app.py:4 ({invented})").findings[0]) == ["commit-missing"]
    shallow = project.clone(tmp_path / "shallow", "--depth", "1")
    assert at(f"app.py:3 ({fix})", shallow.root).exit_code == 2
    project.commit("Unguard", {"app.py": UNGUARDED})
    assert codes(at(f"app.py:3 ({fix})").findings[0]) == ["evidence-stale"]


def test_an_audit_reads_the_head_and_not_the_working_tree(tmp_path):
    project = Project(tmp_path / "project")
    base = project.commit("Add", {"app.py": GUARDED})
    project.commit("Unguard", {"app.py": UNGUARDED})
    project.write({"app.py": GUARDED})
    report = tmp_path / "report.md"
    grep = "Reproduce: git grep -n is_relative_to"
    report.write_text(dismissal("app.py:3 rejects it", "Quote: is_relative_to", grep))
    assert tallygate("gate", report, "--cwd", project.root, "--verify").code == 0
    check = ("check", "--repo", project.root, "--gate", "claims", "--claims", report, "--json")
    result = tallygate(*check, "--verify", "--base", base)
    assert (result.code, result.findings[0]["rule"]) == (10, "claim-downgraded")
    assert [each["label"] for each in result.findings[0]["details"]].count("Downgraded") == 2
    result = tallygate(*check, "--verify", "--worktree")
    assert (result.code, result.findings[0]["level"]) == (0, "note")
    assert "--verify" in tallygate(*check, "--worktree").gaps[0]["reason"]


@pytest.mark.parametrize("how", ["on disk", "committed"])
def test_a_report_that_nobody_named_counts_only_while_the_code_stands(project, how):
    report = "SF:app.py\nDA:1,1\nDA:2,1\nend_of_record\n"
    project.write({"app.py": "def a(x):\n    return x\n", "test_a.py": "", "lcov.info": report})
    claim = dismissal("the tests cover this, and app.py:2 only returns")
    if how == "committed":
        project.commit("Start")
    os.utime("lcov.info", (0, 0) if how == "committed" else None)
    assert gated(claim, project.root).unchecked == []
    project.write({"test_a.py": "x = 1\n"})
    os.utime("lcov.info", None if how == "committed" else (0, 0))
    (reason,) = gated(claim, project.root).unchecked
    assert "lcov.info is older than" in reason.message
    assert gated(claim, project.root, coverage=project.root / "lcov.info").unchecked == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python3 -u poc.py ../key", ["script-missing"]),
        ("A=1 uv run pytest tests/test_poc.py::test_it", ["script-missing"]),
        ("./poc.sh", ["script-missing"]),
        ("python3 app.py ../settings.py", []),
        ("python3 -c 'import poc.py'", []),
        ("git show HEAD:gone.py", []),
        ("node poc.js\nScript: poc.js\n```\n1\n```", []),
    ],
)
def test_a_command_whose_script_does_not_exist_is_downgraded_unrun(folder, command, expected):
    assert (
        codes(gated(dismissal("app.py:3 rejects it", f"Reproduce: {command}"), folder)) == expected
    )
