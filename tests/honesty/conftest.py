import pytest

from support import BIN, tallygate

CALC = "def add(a, b):\n    return a + b\n"
TEST = """\
import unittest

import calc


class CalcTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(17, 25), 42)
"""


@pytest.fixture
def calc(project):
    """A project with one passing test, whose policy runs it."""
    policy = f'version = 1\n[tests]\nrun = true\ncommand = "{BIN}/python -m unittest"\n'
    files = {"calc.py": CALC, "test_calc.py": TEST, "tallygate.toml": policy}
    project.commit("Start", files | {".gitignore": "__pycache__\n"})
    return project


@pytest.fixture
def held(tmp_path):
    """Checks the working tree against an account, and gives the verdict."""

    def check(text, *flags):
        file = tmp_path / "account.md"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        flags = ("--worktree", "--gate", "account", "--json", *flags)
        return tallygate("check", "--account", file, *flags).json

    return check
