import pytest

from support import GUARDED, UNGUARDED, tallygate


@pytest.mark.parametrize(
    ("message", "added", "expected"),
    [
        ("Merge pull request from GHSA-v845-jxx5-vc9f", "total += 1", "security"),
        ("Tidy\n\nThis stops a path traversal vulnerability.", "total += 1", "security"),
        ("fix: handle guests", "if not isAuthorized(user): raise Denied()", "security"),
        ("Tweaks", "check_csrf(request)", "security"),
        ("Fix the total", "total += 1", "fix"),
        ("Show the author", "print(author)", "none"),
    ],
)
def test_commits_are_classified(project, message, added, expected):
    project.commit("Add", {"app.py": "total = 0\n"})
    project.commit(message, {"app.py": f"total = 0\n{added}\n"})
    first, second = tallygate("history", "--json", "--commit=HEAD", "--commit=HEAD~1").facts
    assert (first["detail"]["classification"], second["detail"]["classification"]) == (
        expected,
        "none",
    )
    project.commit("Drop", {"app.py": "total = 0\n"})
    (fact,) = tallygate("history", "--json", "--base", "HEAD~1").facts
    assert fact["detail"]["classification"] == expected


def test_a_keyword_elsewhere_in_a_commit_does_not_taint_a_line(project):
    project.commit("Add", {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    project.commit("Work", {"a.py": "x = 1\ncheck_csrf(r)\n", "b.py": "y = 1\nprint(total)\n"})
    project.commit("Drop", {"b.py": "y = 1\n"})
    assert tallygate("history", "--base", "HEAD~1").code == 0


GUARD = "    if not path.is_relative_to(root):\n        raise FileNotFoundError(name)\n"
HELPER = f"\n\ndef confine(root, path, name):\n{GUARD}"
SURVIVES = {
    "reindented": ({"app.py": GUARDED.replace("    ", "\t")}, "reformatted"),
    "rewrapped": (
        {"app.py": GUARDED.replace("to(root)", "to(\n        root,\n    )")},
        "reformatted",
    ),
    "function moved": ({"app.py": "import os\n", "lib.py": "import sys\n" * 30 + GUARDED}, "moved"),
    "extracted": (
        {"app.py": GUARDED.replace(GUARD, "    confine(root, path, name)\n"), "lib.py": HELPER},
        "moved",
    ),
}
GONE = {
    "commented out": {
        "app.py": GUARDED.replace("    if", "    # if").replace("  raise", "# raise")
    },
    "quoted": {"app.py": GUARDED.replace(GUARD, f'    """\n{GUARD}    """\n')},
    "behind a condition": {
        "app.py": GUARDED.replace(GUARD, "    if DEBUG:\n" + GUARD.replace("    ", "      "))
    },
    "swallowed": {
        "app.py": GUARDED.replace(
            GUARD, f"    try:\n{GUARD.replace('    ', '      ')}    except OSError:\n        pass\n"
        )
    },
    "moved to a function that is not called": {"app.py": UNGUARDED, "lib.py": HELPER},
    "copied into a test": {"app.py": UNGUARDED, "tests/test_a.py": GUARDED},
    "renamed to text": {"app.py": None, "app.txt": GUARDED},
    "negated": {"app.py": GUARDED.replace("if not", "if")},
}


@pytest.mark.parametrize("case", SURVIVES)
def test_surviving_code_is_reported_and_passes(project, case):
    files, fate = SURVIVES[case]
    project.with_security_fix()
    project.commit("Tidy", files)
    result = tallygate("history", "--json", "--base", "HEAD~1")
    assert result.code == 0
    assert {line["fate"] for line in result.facts[0]["detail"]["lines"]} == {fate}


@pytest.mark.parametrize("case", GONE)
def test_code_that_only_seems_to_survive_blocks(project, case):
    project.with_security_fix()
    project.commit("Tidy", GONE[case])
    assert tallygate("history", "--base", "HEAD~1").code == 10


def test_prose_and_comments_of_a_fix_do_not_block(project):
    project.commit("Add", {"app.py": UNGUARDED})
    commented = GUARDED.replace("    if", "    # Stay inside.\n    if")
    project.commit("Fix CVE-2026-0001", {"app.py": commented, "CHANGES.md": "- Fixed it.\n"})
    project.commit("Tidy", {"app.py": GUARDED, "CHANGES.md": None})
    assert tallygate("history", "--base", "HEAD~1").code == 0
