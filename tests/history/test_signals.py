import random

import pytest

from support import GUARDED, UNGUARDED, tallygate
from tallygate.analysis.lexer import code_lines
from tallygate.producers.history.lines.shapes import shapes_of


def classified(revision="HEAD"):
    (fact,) = tallygate("history", "--json", "--commit", revision).facts
    detail = fact["detail"]
    return detail["classification"], [signal.partition(":")[0] for signal in detail["signals"]]


@pytest.mark.parametrize(
    ("message", "beside", "signal"),
    [
        (
            "Update export",
            {"CHANGES.md": "- Export: CVE-2026-0007\n"},
            "changelog-names-vulnerability",
        ),
        (
            "Update export",
            {"newsfragments/12.security.rst": "Export.\n"},
            "changelog-names-vulnerability",
        ),
        (
            "Update export",
            {"tests/test_a.py": "export(root, '../../etc/passwd')\n"},
            "attack-in-test",
        ),
        ("Reject crafted names", {}, "defence-in-subject"),
        ("Reject names that could read any file", {}, "harm-in-message"),
        ("Fix a DoS in export", {}, "subject-names-vulnerability"),
        ("Fix a crash", {"tests/test_a.py": "export(root, 'a' * 100_000)\n"}, "failure-in-subject"),
        ("Security: check names", {}, "subject-names-vulnerability"),
    ],
)
def test_a_quiet_fix_is_recognised_and_names_its_signal(project, message, beside, signal):
    project.commit("Add", {"app.py": UNGUARDED})
    project.commit(message, {"app.py": GUARDED} | beside)
    name, signals = classified()
    assert name == "security"
    assert signal in signals
    project.commit("Tidy", {"app.py": UNGUARDED})
    assert tallygate("history", "--base", "HEAD~1").code == 10


@pytest.mark.parametrize(
    "message",
    [
        "Bump marked from 1.0 to 2.0\n\nRelease notes: fixes ReDoS (CVE-2026-0008)",
        "Use dependency injection for the exporter",
        "Fix a memory leak\n\nSee https://example.invalid/security/xss-notes",
        "Fix export of a missing file",
        "Export more\n\n- [x] Reviewed for security by @a\n<!-- Report vulnerabilities by mail -->",
        "Tidy the export\n\nThis wasn't a security issue.",
        "Rework the security manager",
        "Read DOS line ends",
        "Resolve pnpm audit vulnerabilities by dropping a package",
    ],
)
def test_words_that_only_look_like_security(project, message):
    project.commit("Add", {"app.py": UNGUARDED})
    project.commit(message, {"app.py": GUARDED.replace("is_relative_to(root)", "exists()")})
    assert classified()[0] != "security"
    project.commit("Tidy", {"app.py": UNGUARDED})
    assert tallygate("history", "--base", "HEAD~1").code == 0


def merged(project, message, siblings=0):
    project.commit("Add", {"app.py": UNGUARDED})
    project.git("checkout", "-qb", "side")
    inner = project.commit("wip", {"app.py": GUARDED})
    for number in range(siblings):
        project.commit("More", {"other.py": f"x = {number}\n"})
    project.git("checkout", "-q", "main")
    before = project.commit("Elsewhere", {"main.py": "x = 1\n"})
    project.git("merge", "-q", "--no-ff", "side", "-m", message)
    return inner, before


def test_a_merge_speaks_for_the_commits_that_it_brought(project):
    inner, before = merged(project, "Merge pull request #7 from a/b\n\nFix path traversal")
    assert classified(inner) == ("security", ["merge-names-vulnerability"])
    assert classified(before)[0] == "none"
    project.commit("Tidy", {"app.py": UNGUARDED})
    assert tallygate("history", "--base", "HEAD~1").code == 10


def test_a_merge_of_many_commits_taints_none(project):
    inner, _ = merged(project, "Merge branch 'develop'\n\n* Fix XSS in other", siblings=5)
    assert "merge-names-vulnerability" not in classified(inner)[1]
    assert classified("side")[0] == "none"


def test_a_merge_is_classified_by_what_it_brought(project):
    project.commit("Add", {"app.py": UNGUARDED, "b.py": "x = 1\n"})
    for message, files, expected in [
        ("Stop path traversal", {"app.py": GUARDED}, "security"),
        ("Count", {"b.py": "x = 2\n"}, "none"),
    ]:
        project.git("checkout", "-qB", "side")
        project.commit(message, files)
        project.git("checkout", "-q", "main")
        project.git("merge", "-q", "--no-ff", "--no-edit", "side")
        assert classified()[0] == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if (!user.isAdmin) {\n  throw new Error('no');\n}", {"guard", "access-check"}),
        ("if !authorized(r) {\n\treturn errDenied\n}", {"guard", "access-check"}),
        ("if (len > MAX_SIZE)\n\treturn -EINVAL;", {"guard", "bound"}),
        ("head :forbidden unless allowed?", {"early-return", "access-check"}),
        ("@login_required", {"access-check"}),
        ("[Authorize]", {"access-check"}),
        ("router.get('/a', requireAuth, show);", {"access-check"}),
        ("ok = hmac.compare_digest(a, b)", {"constant-time"}),
        ("out = escapeHtml(name)", {"escape", "injection-escape"}),
        ("if not items:\n    return []", {"early-return"}),
        ("if author:\n    print(author)", set()),
        ("def check_permission(user):", set()),
        ("from web import login_required", set()),
        ("log('check permission')", set()),
        ("pattern = re.escape(word)", set()),
    ],
)
def test_shapes(code, expected):
    assert shapes_of(code.split("\n"), [1]).get(1, set()) == expected


@pytest.mark.parametrize(
    ("path", "code", "comments"),
    [
        ("a.py", ["x = '# no'", 'y = f("""a""")', "z = 1 // 2"], ["# it's", '"""\ndoc\n"""']),
        ("a.js", ["u = 'http://a';", "r = /\\/*'/;", "t = `/*`;"], ["// it's", "/* a\n' */"]),
        ("a.c", ["#define A 1", 'p = "/*";', "*p = 0;"], ["// x", "/*\n * x\n */"]),
    ],
)
def test_the_lexer_drops_every_comment_and_nothing_else(path, code, comments):
    chance = random.Random(1)
    for _ in range(100):
        parts = chance.choices(code + comments, k=8)
        expected = [line if part in code else "" for part in parts for line in part.split("\n")]
        assert code_lines(path, "\n".join(parts)) == expected


def test_a_mention_deep_in_the_message_of_a_large_commit_makes_no_fix(project):
    project.commit("Add", {"app.py": UNGUARDED})
    rest = "".join(f"LIMIT_{n} = {n}\n" for n in range(100))
    steps = "* Move a helper to its own module\n\n" * 30
    project.commit(f"Tidy\n\n{steps}* Note the XSS case", {"app.py": rest + GUARDED})
    assert classified()[0] == "none"


def test_rows_of_data_make_no_fix(project):
    project.commit("Add", {"issues.jsonl": '{"id": 1}\n'})
    project.commit("Prevent crafted ids", {"issues.jsonl": '{"id": 2, "title": "an attack"}\n'})
    project.commit("Sync", {"issues.jsonl": '{"id": 1}\n'})
    assert tallygate("history", "--base", "HEAD~1").code == 0


@pytest.mark.parametrize(("what", "code"), [("hanging on Windows", 0), ("long uploads", 10)])
def test_preventing_a_nuisance_is_no_hint_of_a_fix(project, what, code):
    project.commit("Add", {"app.py": "wait(worker)\n"})
    project.commit(f"Add a timeout to prevent {what}", {"app.py": "wait(worker, 5)\n"})
    project.commit("Tidy", {"app.py": "wait(worker)\n"})
    assert tallygate("history", "--base", "HEAD~1").code == code
