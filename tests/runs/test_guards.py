"""Runs clear a finding about a rewritten guard, unless it lets more through."""

import pytest

from support.running import UNITTEST, check, rules
from support.sandbox import needs_sandbox

pytestmark = [needs_sandbox, pytest.mark.slow]

PATIENT = "[gates.mutants]\nseconds = 9999\nmost = 1\n"
OPEN = 'def page(name):\n    return "pages/" + name\n'
GUARD = '    if ".." in name:\n        raise ValueError("outside")\n'
TESTS = """\
import unittest
from pages import page


class Pages(unittest.TestCase):
    def test_plain(self):
        self.assertEqual(page("a"), "pages/a")
"""
REFUSES = """
    def test_refuses(self):
        with self.assertRaises(ValueError):
            page("../secret")
"""


def guarded(guard):
    return OPEN.replace("    return", f"{guard}    return")


@pytest.mark.parametrize(
    ("condition", "is_cleared"),
    [
        ('name.count("..")', True),
        ('name.startswith("..")', False),
        ('name.count("..") and name.isascii()', False),
        ('name.count("../")', False),
    ],
)
def test_a_rewritten_guard(project, condition, is_cleared):
    project.commit("Start", {"pages.py": OPEN, "test_pages.py": TESTS, "tallygate.toml": PATIENT})
    fix = {"pages.py": guarded(GUARD), "test_pages.py": TESTS + REFUSES}
    project.commit("Fix path traversal (CVE-2026-0002)", fix)
    project.commit("Tidy", {"pages.py": guarded(GUARD.replace('".." in name', condition))})
    assert rules(check(project, UNITTEST, "--no-run-tests", gate="regressions"))
    result = check(project, UNITTEST, "--gate", "regressions", gate="mutants")
    lowered = [e for f in result.findings for e in f.get("details", ()) if "Lowered" in e["label"]]
    assert (result.code, bool(lowered)) == ((0, True) if is_cleared else (10, False))
    assert all("test_refuses" in each["text"] for each in lowered)
