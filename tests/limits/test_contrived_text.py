"""Text that once took quadratic time. At these sizes that would hold the suite for minutes."""

import pytest

from support import tallygate
from tallygate.agent.hooks.guard import refusal
from tallygate.analysis.lexer import code_lines
from tallygate.analysis.syntax import parse
from tallygate.core.formats import load_commented_json, load_ini
from tallygate.producers.tests.config import documents


@pytest.mark.parametrize("name", ["a.js", "a.c", "a.html"])
@pytest.mark.parametrize("piece", ["/*a", '"\\', "'\\", "`\\", "<!--", "{#"])
def test_what_never_closes_hides_no_code(name, piece):
    line = piece * 100_000 + "x"
    assert code_lines(name, f"{line}\ncheck()\n") == [line, "check()"]


@pytest.mark.parametrize("piece", ["/*a", '"\\'])
def test_configuration_with_what_never_closes(piece):
    with pytest.raises(ValueError, match=r"Expecting|Unterminated|Invalid"):
        load_commented_json(piece * 100_000)
    text = f"{piece * 50_000}x\nignoreFailures = true\n"
    assert documents.load("gradle", "build.gradle", text.encode())["ignoreFailures"] == ["true"]


def test_an_ini_key_full_of_blanks_is_refused_and_a_value_is_not():
    blanks = " " * 200_000
    with pytest.raises(ValueError, match="blanks"):
        load_ini(f"[a]\nkey{blanks}x\n", lenient=True)
    assert load_ini(f"[a]\nkey = 1{blanks}2\n")["a"]["key"] == f"1{blanks}2"


def test_a_command_that_keeps_going_down_is_refused(tmp_path):
    def asked(command):
        return refusal({"tool_name": "Bash", "tool_input": {"command": command}, "cwd": tmp_path})

    assert "folders deep" in asked("cd a; " * 2000)
    assert asked("cd a; cd ..; " * 200) is None


def test_a_file_that_would_fill_the_memory_is_refused_by_name(project):
    project.commit("Start", {"test_a.py": "def test_a():\n    assert 1\n"})
    project.commit("Edit", {"test_a.py": "a" + "/*a" * 3000})
    result = tallygate("check", "--base", "HEAD~1")
    assert result.code == 2
    assert "parsing test_a.py takes more time or memory" in result.err + result.out


def test_ordinary_code_with_many_stars_is_parsed():
    assert not parse("a.c", b"int *a; /* b */\n" * 2000).tree.root_node.has_error
