import shutil

import pytest

from support import tallygate
from tallygate.producers.arch import checkers
from tallygate.runner.programs import Reported

CONTRACT = """\
[tool.importlinter]
root_package = "shop"
[[tool.importlinter.contracts]]
name = "No web in core"
type = "forbidden"
source_modules = ["shop.core"]
forbidden_modules = ["shop.web"]
"""
SHOP = {"pyproject.toml": CONTRACT} | {f"src/shop/{n}.py": "" for n in ("__init__", "core", "web")}
BREACH = {"src/shop/core.py": "\nimport shop.web\n"}


def test_import_linter_passes_fails_and_breaks(harness, sandbox):
    assert harness("arch", files=SHOP).code == 0
    broken = harness("arch", "--json", files=BREACH)
    assert (broken.code, broken.json["failure_mode"]) == (1, "arch-violation")
    assert "src/shop/core.py:2: shop.core -> shop.web" in broken.err
    assert "BROKEN" in (harness.folder / "reports/arch/import-linter.log").read_text()
    wrong = harness("arch", "--json", files={"pyproject.toml": CONTRACT.replace('"shop"', '"x"')})
    assert (wrong.code, wrong.json["metadata"]["indeterminate"]) == (1, True)


def test_an_audit_runs_it_only_when_asked_and_by_the_rules_of_the_base(check, sandbox):
    loosened = BREACH | {"pyproject.toml": ""}
    assert check("arch", SHOP, {}).json["gates"][0]["status"] == "not-applicable"
    result = check("arch", {}, loosened, "--arch")
    assert [(f["file"], f["line"]) for f in result.findings] == [("src/shop/core.py", 2)]


def test_a_gate_that_is_off_runs_nothing(project):
    policy = 'gates.arch.mode = "off"\ngates.scan = {mode = "off", tools = ["all"]}'
    project.commit("Start", {"arch-go.yml": "a", "tallygate.toml": policy})
    project.write({"a.py": ""})
    assert tallygate("check", "--worktree", "--json").json["notEvaluated"] == []


@pytest.mark.skipif(bool(shutil.which("arch-go")), reason="arch-go is installed")
def test_a_missing_tool_is_visible_and_fails_where_required(harness, check):
    assert harness("arch", "--json").json["result"] == "NOT_APPLICABLE"
    missing = harness("arch", "--json", files={"arch-go.yml": "a"})
    assert (missing.code, missing.json["metadata"]["status"]) == (2, "missing-tool")
    advisory = check("arch", {"arch-go.yml": "a"}, {}, "--arch")
    assert (advisory.code, advisory.gaps[0]["code"]) == (0, "missing-tool")
    assert check("arch", {"tallygate.toml": 'gates.arch.mode = "block"'}, {}).code == 2


def test_the_checker_cannot_write_to_the_project(harness, program, sandbox):
    report = "[FAIL] - No cycles\\n\\tPackage 'b' passes\\n\\tPackage 'a' fails\\n"
    program("arch-go", f'touch written; printf "{report}"; exit 1')
    result = harness("arch", files={"arch-go.yml": "a"})
    assert (result.code, ": Package 'a' fails breaks 'No cycles'" in result.out) == (1, True)
    assert not (harness.folder / "written").exists()


@pytest.mark.skipif(not shutil.which("depcruise"), reason="dependency-cruiser is not installed")
@pytest.mark.slow
def test_the_real_dependency_cruiser(harness, sandbox):
    rules = "module.exports = {forbidden: [{name: 'no-cycle', severity: 'error', from: {}, to: {circular: true}}]}"
    files = {".dependency-cruiser.cjs": rules, "src/a.js": "import './b.js'", "src/b.js": ""}
    assert harness("arch", files=files).code == 0
    assert "breaks 'no-cycle'" in harness("arch", files={"src/b.js": "import './a.js'"}).out


@pytest.mark.skipif(not shutil.which("deptrac"), reason="deptrac is not installed")
@pytest.mark.slow
def test_the_real_deptrac(harness, sandbox):
    layer = "  - {{name: {0}, collectors: [{{type: directory, value: src/{0}/.*}}]}}\n".format
    files = {
        "deptrac.yaml": f"deptrac:\n  paths: [./src]\n  layers:\n{layer('Web')}{layer('Core')}",
        "src/Web/A.php": "<?php class A {}",
    }
    assert harness("arch", files=files).code == 0
    breach = {"src/Core/B.php": "<?php\nclass B extends A {}"}
    assert "src/Core/B.php:2: B must not depend on A" in harness("arch", files=breach).out
    assert "Syntax Error" in harness("arch", files={"src/Core/B.php": "<?php class {"}).err


@pytest.mark.parametrize(
    ("name", "config", "idle", "working"),
    [
        ("arch-go", "arch-go.yml", "[PASS] - No cycles", "Package 'a' passes"),
        ("mvn", "pom.xml", "Tests are skipped.", "Tests run: 1, Errors: 0, Skipped: 0"),
        ("mvn", "pom.xml", "Tests run: 1, Errors: 0, Skipped: 1", "Tests run: 2, Skipped: 1"),
        ("gradle", "build.gradle", "> Task :test SKIPPED", "Gradle Test Executor 1 finished"),
    ],
)
def test_a_checker_that_examined_nothing_has_not_passed(
    harness, program, sandbox, name, config, idle, working
):
    for said, status in ((idle, "tool-failed"), (working, "pass")):
        program(name, f'echo "{said}"')
        result = harness("arch", "--json", files={config: "com.tngtech.archunit"})
        assert result.json["metadata"]["status"] == status
        assert ("ended well, but" in result.err) == (said == idle)


def test_the_reports_of_other_checkers_are_read():
    rule = '{{"from": "a.js", "to": "b.js", "rule": {{"name": "r", "severity": "{}"}}}}'.format
    cruise = (
        f'{{"summary": {{"totalCruised": 2, "violations": [{rule("error")}, {rule("warn")}]}}}}'
    )
    assert checkers.read_dependency_cruiser(cruise) == [Reported("r", "a.js -> b.js", "a.js")]
    deptrac = '{"files": {"A.php": {"messages": [{"message": "m", "line": 4, "type": "error"}]}}}'
    assert checkers.read_deptrac(deptrac) == [Reported("layers", "m", "A.php", 4)]
    assert checkers.read_deptrac('{"files": []}') == []
    junit = "Architecture Violation [Priority: MEDIUM] - Rule 'r' was violated (1 times):\nMethod <A.a()> calls <B.b()> in (A.java:7)\n"
    assert checkers.read_archunit(junit * 2, ["src/A.java"]) == [
        Reported("r", "Method <A.a()> calls <B.b()>", "src/A.java", 7)
    ]
    layered = junit.replace("'r'", "'Layers, consisting of\nlayer 'Web' ('..web..')'")
    assert [each.rule for each in checkers.read_archunit(layered + junit, [])] == [
        "Layers, consisting of layer 'Web' ('..web..')",
        "r",
    ]
    dotnet = "  Failed ArchTests.Layers [9 ms]\n  Error Message:\n   A uses B\nFailed! - Failed: 1, Total: 2"
    assert checkers.read_dotnet_test(dotnet) == [Reported("ArchTests.Layers", "A uses B")]
    with pytest.raises(ValueError, match="no test ran"):
        checkers.read_dotnet_test("No test matches the given testcase filter")
