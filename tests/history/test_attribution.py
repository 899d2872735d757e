import subprocess

import pytest

from support import FIX_MESSAGE, GUARDED, UNGUARDED, tallygate
from tallygate.core.git import EMPTY_TREE


def history(*arguments):
    return tallygate("history", "--json", "--base", "HEAD~1", *arguments)


def owners(result):
    return {
        (line["file"], line["line"]): line["blameCommit"]
        for fact in result.facts
        for line in fact["detail"].get("lines", [])
    }


def test_deleted_guard_is_attributed_to_its_fix(project):
    fix = project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    result = history()
    (fact,) = result.facts
    assert result.code == 10
    assert (fact["id"], fact["evidence"]["commit"]) == ("history-1", fix)
    detail = fact["detail"]
    assert (detail["classification"], detail["classificationBasis"]) == ("security", "message")
    assert (detail["commitSubject"], detail["blamedLines"]) == (FIX_MESSAGE, 2)
    assert detail["byFile"][0]["ranges"] == [{"start": 3, "end": 4}]
    assert fix[:8] in subprocess.check_output(fact["command"], shell=True, text=True)


@pytest.mark.parametrize(
    "path", ["naïve ü/my app.py", 'a"b\\c.py', "-n.py", "[x]*.py", "\udcff.py"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_odd_paths_and_line_ends(project, path, ending):
    hole = UNGUARDED.replace("    return", "    trust_every_name(name)\n    return")
    project.commit("Add", {path: hole.replace("\n", ending)})
    fix = project.commit(FIX_MESSAGE, {path: GUARDED.replace("\n", ending)})
    project.commit("Tidy", {path: hole.replace("\n", ending)})
    result = history("--pickaxe")
    assert owners(result) == {(path, 3): fix, (path, 4): fix}
    assert result.facts[-1]["detail"]["securityOrigin"] == fix


def test_follows_renames_before_and_inside_the_change(project):
    filler = "".join(f"LIMIT_{n} = {n}\n" for n in range(30))
    project.commit("Add", {"a.py": UNGUARDED + filler})
    fix = project.commit(FIX_MESSAGE, {"a.py": GUARDED + filler})
    project.commit("Move", {"a.py": None, "b.py": GUARDED + filler})
    project.commit("Move again", {"b.py": None, "c.py": UNGUARDED + filler})
    assert owners(history()) == {("b.py", 3): fix, ("b.py", 4): fix}


def test_root_commit_can_own_lines_and_be_audited(project):
    root = project.commit(FIX_MESSAGE, {"app.py": GUARDED})
    assert tallygate("history", "--base", EMPTY_TREE, "--pickaxe").code == 0
    assert tallygate("history", "--commit", root).code == 10
    project.commit("Tidy", {"app.py": UNGUARDED})
    assert set(owners(history()).values()) == {root}


def test_change_starts_at_the_merge_base(project):
    project.commit("Add", {"app.py": UNGUARDED})
    project.git("branch", "feature")
    project.commit(FIX_MESSAGE, {"app.py": GUARDED})
    project.git("checkout", "-q", "feature")
    project.commit("Work", {"other.py": "x = 1\n"})
    assert tallygate("history", "--base", "main", "--json").facts == []


def test_base_is_inferred_from_origin(project, tmp_path):
    project.with_security_fix()
    clone = project.clone(tmp_path / "clone")
    clone.commit("Tidy", {"app.py": UNGUARDED})
    result = tallygate("history", "--repo", clone.root, "--json")
    assert (result.code, result.json["subject"]["rangeSource"]) == (10, "origin/main")


def test_binaries_and_submodules_have_no_lines(project):
    first = project.commit("Add", {"logo.png": b"\x89PNG\0\n1\n"})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{first},vendor")
    project.git("commit", "-qm", "Security: pin vendor")
    project.commit("Swap", {"logo.png": b"\x89PNG\0\n2\n"})
    result = history()
    assert (result.code, [fact["kind"] for fact in result.facts]) == (0, ["submodule"])
    assert [gap["file"] for gap in result.json["coverage"]["notApplicable"]] == ["logo.png"]


def test_neither_attributes_nor_a_nul_byte_hide_a_deletion(project):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED + "# \0\n", ".gitattributes": "* binary\n"})
    assert history().code == 10


def test_git_settings_and_replacements_change_nothing(project, tmp_path, monkeypatch):
    fix = project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    clean = history("--pickaxe").out
    canary = tmp_path / "ran"
    (tmp_path / "ignored").write_text(fix)
    (project.root / ".git/info/attributes").write_text("* diff=own\n")
    project.git("replace", "--graft", "HEAD~1")
    for key, value in {
        "color.ui": "always",
        "diff.noprefix": "true",
        "diff.external": f"touch {canary}",
        "diff.own.textconv": f"touch {canary}",
        "blame.ignoreRevsFile": tmp_path / "ignored",
        "log.showSignature": "true",
    }.items():
        project.git("config", key, value)
    (tmp_path / "global").write_text("[blame]\nignoreRevsFile = missing\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    assert history("--pickaxe").out == clean
    assert not canary.exists()


def test_bare_clone_linked_worktree_and_subfolder_agree(project, tmp_path):
    project.with_security_fix("lib/app.py")
    project.commit("Tidy", {"lib/app.py": UNGUARDED})
    project.clone(tmp_path / "bare.git", "--bare")
    project.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    expected = history().facts
    assert expected
    for place in (tmp_path / "bare.git", tmp_path / "linked", project.root / "lib"):
        assert history("--repo", place).facts == expected


@pytest.mark.parametrize(
    ("option", "code", "remedy"),
    [
        ("--depth=2", "shallow-clone", "--unshallow"),
        ("--filter=blob:none", "partial-clone", "fetch"),
    ],
)
def test_incomplete_clones_are_not_evaluated(project, tmp_path, option, code, remedy):
    project.with_security_fix()
    project.commit("Later", {"app.py": GUARDED + "X = 1\n"})
    project.commit("Tidy", {"app.py": UNGUARDED + "X = 1\n"})
    clone = project.clone(tmp_path / "clone", option)
    result = history("--repo", clone.root)
    assert (result.code, result.facts) == (2, [])
    assert result.gaps[0]["code"] == code
    assert remedy in result.gaps[0]["reason"]
    assert tallygate("check", "--repo", clone.root, "--base", "HEAD~1").code == 2


def test_shallow_clone_still_blocks_on_what_it_can_see(project, tmp_path):
    project.commit("Start")
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED})
    assert history("--repo", project.clone(tmp_path / "clone", "--depth=3").root).code == 10


def test_origins_look_through_a_reindent(project):
    fix = project.with_security_fix()
    style = project.commit("Style", {"app.py": GUARDED.replace("    ", "  ")})
    project.commit("Tidy", {"app.py": UNGUARDED.replace("    ", "  ")})
    result = history("--origins")
    detail = result.facts[0]["detail"]
    assert result.code == 10
    assert (detail["originMethod"], detail["blameCommit"]) == ("pickaxe", style)
    assert detail["originCommit"] == fix
    untraced = history("--no-origins")
    assert untraced.facts[0]["evidence"]["commit"] == style
    assert "history-origins" in [gap["kind"] for gap in untraced.gaps]
    graph = tallygate("history", "--base", "HEAD~1", "--graph").out
    assert f"c{style[:12]} -->|origin of 2 lines| c{fix[:12]}" in graph


def test_reintroductions_have_no_cap_and_follow_renames(project):
    holes = "".join(f"run_shell(request.field_{n})\n" for n in range(60))
    filler = "".join(f"LIMIT_{n} = {n}\n" for n in range(200))
    project.commit("Add", {"a.py": filler + holes})
    fix = project.commit("Remove command injection (CVE-2026-0002)", {"a.py": filler})
    project.commit("Move", {"a.py": None, "b.py": filler})
    project.commit("Restore", {"b.py": filler + holes})
    result = history("--pickaxe")
    assert result.code == 10
    assert [fact["detail"]["securityOrigin"] for fact in result.facts] == [fix] * 60


def test_another_copy_of_a_present_line_is_no_reintroduction(project):
    line = "render(template, context)\n"
    project.commit("Add", {"a.py": line * 2})
    project.commit("Fix XSS (CVE-2026-0003)", {"a.py": line})
    project.commit("Again", {"a.py": line * 2})
    assert history("--pickaxe").facts == []


@pytest.mark.parametrize(
    "carried",
    [
        {
            "app.py": GUARDED.replace("to(root)", "to(\n        root,\n    )").replace(
                "Error(name)", "Error(\n            name\n        )"
            )
        },
        {"app.py": "import os\n", "store.py": "import sys\n" * 30 + GUARDED},
    ],
    ids=["rewrapped", "moved to another file"],
)
def test_origins_look_through_later_commits(project, carried):
    fix = project.with_security_fix()
    project.commit("Shuffle", carried)
    path = list(carried)[-1]
    project.commit("Tidy", {path: carried[path].partition("def ")[0] + UNGUARDED})
    assert history("--no-origins").code == 0
    result = history()
    assert (result.code, result.facts[0]["detail"]["originCommit"]) == (10, fix)


def test_a_fix_that_was_dropped_and_put_back_is_still_the_origin(project):
    fix = project.with_security_fix()
    project.commit("Oops", {"app.py": UNGUARDED})
    project.commit("Put it back", {"app.py": GUARDED})
    project.commit("Tidy", {"app.py": UNGUARDED})
    result = history()
    assert (result.code, result.facts[0]["evidence"]["commit"]) == (10, fix)


def test_a_fix_does_not_own_what_it_only_reindented(project):
    body = "def run(job):\n    start(job)\n    count_the_run(job)\n"
    project.commit("Add", {"a.py": body})
    fixed = body.replace("    ", "        ").replace(":\n", ":\n    with locked(job):\n")
    project.commit("Close a TOCTOU race", {"a.py": fixed})
    project.commit("Tidy", {"a.py": fixed.replace("        count_the_run(job)\n", "")})
    assert history().code == 0
