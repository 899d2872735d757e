import pytest

from support import UNGUARDED, tallygate
from tallygate.cli.arguments import options_of
from tallygate.cli.dispatch import load_command, parser_of
from tallygate.cli.main import commands
from tallygate.flow import registry


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        ("histroy", 1, "Did you mean 'history'"),
        ("history --bsae main", 1, "--help"),
        ("history", 1, "--base"),
        ("history --base nope", 1, "unknown revision 'nope'"),
        ("history --base=--output=x", 1, "unknown revision"),
        ("history --base HEAD~1..HEAD", 1, "unknown revision"),
        ("history --base HEAD --graph --json", 1, "--graph"),
        ("history --base HEAD~1 --out no/such/file", 1, "cannot write"),
        ("history --base HEAD --repo ..", 2, "not a git repository"),
        ("check --base HEAD --repo missing", 2, "not a folder"),
        ("check --base HEAD~1 --gate nope", 1, "no gate 'nope'"),
        ("check --staged --head HEAD", 1, "--head"),
        ("check --staged --policy app.py", 1, "not valid TOML"),
        ("check --staged --policy typo.toml", 1, "'regresions'"),
        ("check --staged --policy mode.toml", 1, "gates.regressions.mode"),
        ("check --staged --coverage missing.json", 2, "cannot read"),
        ("audit --base nope --out ../out", 1, "unknown revision"),
        ("audit --base HEAD~1 --out ../out --key app.py", 1, "private key"),
        ("audit --base HEAD~1 --out .", 1, "would be overwritten"),
        ("coverage --coverage app.py", 1, "--symbol"),
        ("deps --dep x --lockfile app.py", 1, "name of a lockfile"),
        ("verify --bundle .", 2, "verdict.dsse.json"),
    ],
)
def test_bad_input_gets_one_line(project, arguments, code, says):
    project.with_security_fix()
    project.write(
        {
            "typo.toml": "[gates.regresions]",
            "mode.toml": 'gates.regressions.mode = "warn"',
            "report.md": "Mine",
        }
    )
    result = tallygate(*arguments.split())
    assert result.code == code
    assert len(result.err.splitlines()) == 1
    assert says in result.err
    assert (project.root / "report.md").exists()


@pytest.mark.parametrize("name", commands())
def test_every_command_is_listed_and_has_help_with_an_example(name):
    assert f"\n  {name} " in tallygate().out
    result = tallygate(name, "--help")
    assert result.code == 0
    assert "example:" in result.out


def test_the_output_format_never_changes_the_exit_code(project):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    forms = ([], ["--json"], ["--graph"], ["--out", "../out.txt", "--lang", "zh"])
    assert {tallygate("history", "--base=HEAD~1", *form).code for form in forms} == {10}
    assert "classified security" in (project.root.parent / "out.txt").read_text()


def test_every_switch_of_an_audit_turns_its_option_on():
    parser = parser_of("check", load_command("check", commands()))
    for name, option in registry.options().items():
        if option.kind == "switch":
            assert options_of(parser.parse_args([f"--{name.replace('_', '-')}"]))[name] is True
