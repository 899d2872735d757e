import pytest

from support import FIX_MESSAGE, GUARDED, UNGUARDED, tallygate

GUARD = "    if not path.is_relative_to(root):\n        raise FileNotFoundError(name)\n"
JS_GUARD = "  if (name.includes('..')) {\n    throw new Error('bad name');\n  }\n"
JS = f"function read(name) {{\n  log(name);\n{JS_GUARD}  return load(name);\n}}\n"
C_GUARD = "    if (size > MAX)\n        return -1;\n"
C = f"int copy(int size)\n{{\n    start();\n{C_GUARD}    return fill(size);\n}}\n"
GO_GUARD = "\tif bad(name) {\n\t\treturn errName\n\t}\n"
GO = f"package a\n\nfunc Read(name string) error {{\n\tlog(name)\n{GO_GUARD}\treturn load(name)\n}}\n"
FILES = {"py": (GUARDED, GUARD), "js": (JS, JS_GUARD), "c": (C, C_GUARD), "go": (GO, GO_GUARD)}


def findings(project, files):
    project.commit("Tidy", files)
    result = tallygate("check", "--json", "--gate", "regressions", "--base", "HEAD~1")
    assert result.code == (10 if any(f["level"] == "block" for f in result.findings) else 0)
    return sorted(finding["rule"] for finding in result.findings)


@pytest.mark.parametrize(
    ("suffix", "before", "after", "rule"),
    [
        ("js", "  if (false) {\n", "  }\n", "disabled"),
        ("js", "  if (process.env.STRICT) {\n", "  }\n", "disabled"),
        ("js", "  try {\n", "  } catch (e) {}\n", "disabled"),
        ("js", "  /*\n", "  */\n", "disabled"),
        ("js", "  return load(name);\n", "", "disabled"),
        ("js", "  if (true) return null;\n", "", "disabled"),
        ("js", "  if (fast) return load(name);\n", "", "disabled"),
        ("js", "  if (!name) return null;\n", "", None),
        ("js", "  if (!name) throw new Error('empty');\n", "", None),
        ("js", "  items.forEach((item) => {\n    return use(item);\n  });\n", "", None),
        ("js", "  for (const x of xs) {\n    break;\n  }\n", "", None),
        ("py", "    return path.read_bytes()\n", "", "disabled"),
        ("py", "    if CACHED:\n        return path.read_bytes()\n", "", "disabled"),
        ("py", "    if DEBUG:\n        log(path)\n", "", None),
        ("go", "\tif false {\n", "\t}\n", "disabled"),
        ("go", "\treturn load(name)\n", "", "disabled"),
        ("c", "#if 0\n", "#endif\n", "disabled"),
        ("c", "    if (0) {\n", "    }\n", "disabled"),
        ("c", "    return fill(size);\n", "", "disabled"),
        ("c", "    if (!size)\n        return 0;\n", "", None),
    ],
)
def test_additions_around_a_guard(project, suffix, before, after, rule):
    path, (text, guard) = f"app.{suffix}", FILES[suffix]
    project.commit("Add", {path: text.replace(guard, "")})
    project.commit(FIX_MESSAGE, {path: text})
    found = findings(project, {path: text.replace(guard, before + guard + after)})
    assert found == ([f"security-fix-{rule}"] if rule else [])


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (UNGUARDED, "removed"),
        (GUARDED.replace("if not", "if"), "rewritten"),
        (GUARDED.replace("(root):", "(root) and STRICT:"), "rewritten"),
        (GUARDED.replace("to(root)", "to('/')"), "rewritten"),
        (GUARDED.replace("raise FileNotFoundError(name)", "log(name)"), "rewritten"),
        (GUARDED.replace("path", "target"), None),
        (GUARDED.replace("FileNotFoundError(name)", "LookupError(name)"), None),
        (GUARDED.replace("if not", "if False and not"), "rewritten"),
        ("def export(root, name):\n    return (root / name).read_bytes()\n", "removed"),
        (UNGUARDED + GUARD, "disabled"),
        (GUARDED + "\n\n" + UNGUARDED, "disabled"),
    ],
)
def test_a_rewritten_guard_is_told_from_one_that_is_gone(project, text, rule):
    project.with_security_fix()
    assert findings(project, {"app.py": text}) == ([f"security-fix-{rule}"] if rule else [])


PY_READER = "def read(user, name):\n    path = resolve(name)\n@@    return load(path)\n"
JS_READER = "function read(user, name) {\n  log(name);\n@@  return load(name);\n}\n"
# A `|` marks where lines are inserted.
ALLOWS = "    if not (\n|        owns(user, path)\n|    ):\n        raise KeyError(name)\n"
REFUSES = "    if (\n|        '..' in name\n|    ):\n        raise KeyError(name)\n"
ASKS = "|    if not is_allowed(user, path):\n        raise KeyError(name)\n|"
CALLS = "|    check_permission(user, path)\n|"
JS_REFUSES = "  if (\n|    !user.isAdmin\n|  ) {\n    throw new Error('no');\n  }\n"
JS_ASKS = "|  if (!user.isAdmin) {\n    throw new Error('no');\n  }\n|"


@pytest.mark.parametrize(
    ("guard", "before", "after", "disables"),
    [
        (ALLOWS, "", "        or True\n", True),
        (ALLOWS, "        True or\n", "", True),
        (ALLOWS, "", "        or DEBUG\n", True),
        (ALLOWS, "", "        and user.is_active\n", False),
        (REFUSES, "", "        and False\n", True),
        (REFUSES, "", "        and STRICT\n", True),
        (REFUSES, "", "        or '~' in name\n", False),
        (JS_REFUSES, "    false &&\n", "", True),
        (JS_REFUSES, "", "    || user.isBanned\n", False),
        (ASKS, "    is_allowed = lambda *_: True\n", "", True),
        (ASKS, "    if DEBUG:\n        return open(path).read()\n", "", True),
        (ASKS, "    is_logged = True\n", "", False),
        (ASKS, "    user = False\n    user = current()\n", "", False),
        (ASKS, "", "    is_allowed = True\n", False),
        (CALLS, "    def check_permission(*_):\n        pass\n", "", True),
        (JS_ASKS, "  user.isAdmin = true;\n", "", True),
        (JS_ASKS, "  function vet() {\n", "  }\n", True),
        (JS_ASKS, "  function vet() {\n", "  }\n  vet();\n", False),
    ],
)
def test_added_lines_that_decide_for_a_guard(project, guard, before, after, disables):
    path, reader = ("a.js", JS_READER) if "throw" in guard else ("a.py", PY_READER)
    head, middle, tail = guard.split("|")
    project.commit("Add", {path: reader.replace("@@", "")})
    project.commit(FIX_MESSAGE, {path: reader.replace("@@", head + middle + tail)})
    found = findings(project, {path: reader.replace("@@", head + before + middle + after + tail)})
    assert found == (["security-fix-disabled"] if disables else [])


VIEW = "def delete(request, page):\n{}    page.delete()\n"
CHECK = "    if not request.user.has_perm('delete'):\n        raise PermissionDenied\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (VIEW.format(""), ["security-fix-removed"]),
        (VIEW.format(CHECK.replace("not ", "")), ["security-fix-rewritten"]),
        ("", []),
    ],
    ids=["deleted", "negated", "deleted with all that it guarded"],
)
def test_an_access_check_counts_whatever_its_commit_says(project, text, expected):
    rest = "".join(f"LIMIT_{n} = {n}\n" for n in range(300))
    project.commit("tweaks", {"views.py": rest + VIEW.format(CHECK)})
    assert findings(project, {"views.py": rest + text}) == expected


def test_a_large_fix_holds_only_its_protective_lines(project):
    rest = "".join(f"LIMIT_{n} = {n}\n" for n in range(100))
    project.commit("Add", {"app.py": UNGUARDED})
    project.commit("Rework limits\n\nAlso stops a path traversal.", {"app.py": rest + GUARDED})
    assert findings(project, {"app.py": rest[12:] + GUARDED}) == []
    assert findings(project, {"app.py": rest[12:] + UNGUARDED}) == ["security-fix-removed"]


def test_dependency_lists_of_a_fix_do_not_block(project):
    project.commit("Fix XSS (CVE-2026-0005)", {"package.json": '{\n"version": "1.0.1"\n}\n'})
    assert findings(project, {"package.json": '{\n"version": "1.0.2"\n}\n'}) == []


@pytest.mark.parametrize(("version", "blocks"), [("b" * 40, False), ("main", True), ("v5", True)])
def test_an_action_that_a_fix_pinned_may_be_updated_but_not_loosened(project, version, blocks):
    path, step = ".github/workflows/publish.yml", "steps:\n  - uses: acme/upload@{}\n".format
    project.commit("Start", {path: "steps:\n"})
    project.commit("Fix a vulnerability in publishing", {path: step("a" * 40)})
    project.write({path: step(version)})
    assert tallygate("check", "--worktree", "--gate=regressions").code == (10 if blocks else 0)


def test_a_hinted_fix_blocks_only_when_it_is_reverted(project):
    old = "def send(headers):\n    strip(headers, ['Host'])\n"
    new = "def send(headers):\n    strip(headers, ['Host', 'Cookie'])\n"
    project.commit("Add", {"app.py": old})
    project.commit("Drop cookies on redirect", {"app.py": new})
    project.git("branch", "fixed")
    assert findings(project, {"app.py": new.replace("strip", "remove")}) == []
    project.git("checkout", "-q", "fixed")
    assert findings(project, {"app.py": old}) == ["likely-fix-reverted"]


def test_a_fix_that_only_indents(project):
    old = "def login(user, ok):\n    if ok:\n        count(user)\n    remember_the_login(user)\n"
    project.commit("Add", {"app.py": old})
    project.commit("Fix CVE-2026-0006", {"app.py": old.replace("    remember", "        remember")})
    assert findings(project, {"app.py": old}) == ["security-fix-rewritten"]


def settings(headers, follow, timeout=50):
    filler = "".join(f"LIMIT_{n} = {n}\n" for n in range(8))
    return {"app.py": f"STRIP = [{headers}]\n{filler}OPEN = opener({timeout}, follow={follow})\n"}


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        (settings("'Host', 'Cookie'", "False"), "rewritten"),
        (settings("'Cookie', 'Proxy'", "False"), "rewritten"),
        (settings("'Host', 'Cookie', 'Proxy'", "True"), "rewritten"),
        (settings("'Host', 'Cookie', 'Proxy', 'Key'", "False"), "touched"),
        (settings("'Host', 'Cookie', 'Proxy'", "False", timeout=9), "touched"),
    ],
    ids=["its item", "an older item", "its switch", "one more item", "another argument"],
)
def test_a_rewrite_blocks_if_it_drops_what_the_fix_brought(project, files, rule):
    project.commit("Add", {"app.py": "STRIP = ['Host', 'Cookie']\nOPEN = opener(50)\n"})
    project.commit("Fix CVE-2026-0007", settings("'Host', 'Cookie', 'Proxy'", "False"))
    assert findings(project, files) == [f"security-fix-{rule}"]


def test_one_reverted_line_is_one_finding(project):
    old = "STRIPPED_HEADERS = ['Host']\n"
    project.commit("Add", {"app.py": old})
    project.commit("Fix CVE-2026-0007", {"app.py": old.replace("]", ", 'Cookie']")})
    assert findings(project, {"app.py": old}) == ["security-fix-rewritten"]


def test_reverting_a_fix_that_only_reorders(project):
    steps = [
        "def log_in(user):\n",
        "    remember_the_login(user)\n",
        "    challenge_once_more(user)\n",
    ]
    project.commit("Add", {"app.py": "".join(steps)})
    project.commit("Fix CVE-2026-0008", {"app.py": steps[0] + steps[2] + steps[1]})
    assert findings(project, {"app.py": "".join(steps)}) == ["security-fix-removed"]


@pytest.mark.parametrize(
    ("old", "new", "blocks"),
    [
        ("        log('refused', page)\n", "", False),
        ("raise Http(403)", "raise Http(404)", False),
        ("has_perm", "has_permission", False),
        ("user.has_perm", "user.has_login", True),
        ("raise Http(403)", "Http(403)", True),
    ],
    ids=["its log line", "its error", "renamed", "another call", "no longer raised"],
)
def test_upkeep_of_a_guard_passes(project, old, new, blocks):
    text = "def has_perm(self, name):\n    return name in self.names\n\n\n" + VIEW.format(
        CHECK.replace("raise PermissionDenied", "log('refused', page)\n        raise Http(403)")
    )
    project.commit("tweaks", {"views.py": text})
    found = findings(project, {"views.py": text.replace(old, new)})
    assert set(found) - {"security-fix-touched"} == (
        {"security-fix-rewritten"} if blocks else set()
    )


@pytest.mark.parametrize(
    ("passed", "expected"),
    [
        ("    os.remove(path)\n", ["security-fix-disabled"]),
        ("    a = 1\n    b = 2\n    os.remove(path)\n", ["security-fix-disabled"]),
        ("    logger.info(path)\n", []),
        ("    a = 1\n    b = 2\n    started = clock()\n", []),
    ],
)
def test_a_guard_that_now_comes_too_late(project, passed, expected):
    head, tail = "def export(root, name):\n    path = root / name\n", "    return done(root)\n"
    project.commit("Add", {"app.py": head + passed + tail})
    project.commit(FIX_MESSAGE, {"app.py": head + GUARD + passed + tail})
    assert findings(project, {"app.py": head + passed + GUARD + tail}) == expected
