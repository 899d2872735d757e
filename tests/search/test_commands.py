import hashlib
import json
import os
import random

import pytest

from support import Project, snapshot_of, tallygate, write_files
from tallygate.search.indexing.index import Index
from tallygate.search.merkle import MerkleTree
from tallygate.search.sources import content

FILES = {"src/app.py": "def export():\n    return Export\n", "docs/use.md": "call export\n"}


def places(*arguments):
    return [f"{m['file']}:{m['line']}" for m in tallygate(*arguments, "--json").json["matches"]]


def skipped(result):
    return {each["file"]: each["reason"] for each in result.json["certificate"]["skipped"]}


def test_the_reply_and_its_certificate(project):
    project.commit("Start", FILES)
    before = snapshot_of(project.root)
    result = tallygate("search", "export(", "--json")
    assert (result.code, result.json["complete"]) == (0, True)
    assert result.json["matches"] == [{"file": "src/app.py", "line": 1, "text": "def export():"}]
    digests = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in FILES.items()}
    root = MerkleTree(f"{path}\0{digests[path]}".encode() for path in sorted(FILES)).root
    assert result.json["certificate"] == {
        "schemaVersion": 1,
        "status": "complete",
        "snapshot": {"source": "worktree", "root": root},
        "scope": {"dirs": [], "globs": [], "excludes": []},
        "semantics": {"pattern": "export(", "syntax": "literal", "ignoreCase": False, "kinds": []},
        "counts": {"inScope": 2, "searched": 2, "skipped": 0, "matchingFiles": 1, "matches": 1},
        "skipped": [],
        "matchesSha256": hashlib.sha256(b"src/app.py\x001\x00def export():\n").hexdigest(),
    }
    assert snapshot_of(project.root) == before


def test_case_and_scope(project):
    project.write(FILES | {"srcs/b.py": "export\n"})
    assert places("find", "EXPORT", "--dir", "./src/") == ["src/app.py:1", "src/app.py:2"]
    assert places("find", "-s", "Export") == places("search", "Export") == ["src/app.py:2"]
    assert places("search", "export", "--glob", "*.py", "--exclude", "src/") == ["srcs/b.py:1"]
    assert places("search", "export", "--dir", project.root / "docs") == ["docs/use.md:1"]
    assert places("search", "export", "--dir", "docs\\use.md") == ["docs/use.md:1"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--dir", "src", "--dir", "scr"], 2),
        (["--glob", "*.rb"], 2),
        (["--dir", "../"], 1),
        (["--glob", "!"], 1),
        (["--kind", "prose"], 1),
        (["--rev", "nowhere"], 1),
        (["--repo", "nowhere"], 2),
        (["--cursor", "3"], 1),
        (["--limit", "0"], 1),
    ],
)
def test_a_mistake_is_never_an_empty_result(project, arguments, code):
    project.commit("Start", FILES)
    result = tallygate("search", "absent", *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)


def test_the_working_tree_a_commit_and_a_plain_folder(project, tmp_path):
    first = project.commit("Start", {"gone.txt": "hit\n", "out/kept.txt": "hit\n"})
    project.write({"gone.txt": None, ".gitignore": "out/\n", "out/x": "hit\n", ".new": "hit\n"})
    assert places("search", "hit") == [".new:1", "out/kept.txt:1"]
    assert places("search", "hit", "--rev", "main") == ["gone.txt:1", "out/kept.txt:1"]
    assert places("search", "hit", "--repo", "out") == ["kept.txt:1", "x:1"]
    project.commit("Go on")
    assert places("search", "hit", "--rev", "main") == [".new:1", "out/kept.txt:1"]
    bare = project.clone(tmp_path / "bare", "--bare").root
    assert places("search", "hit", "--repo", bare, "--rev", first)[0] == "gone.txt:1"
    write_files(tmp_path / "plain", {"a/b.txt": "hit"})
    assert places("search", "hit", "--repo", tmp_path / "plain") == ["a/b.txt:1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_is_found_however_it_was_saved(project, encoding):
    project.write({"a.txt": "first\r\nsay héllo".encode(encoding)})
    found = tallygate("search", "--regex", "^first$|héllo$", "--json").json["matches"]
    assert [match["text"] for match in found] == ["first", "say héllo"]


def test_odd_names_and_text_stay_harmless(project):
    name = os.fsdecode(b":odd \xff\n/a\n.txt")
    project.write({name: "hit \x1b[2J\n"})
    assert places("search", "hit") == [f"{name}:1"]
    assert "\x1b" not in tallygate("search", "hit").out


def test_what_is_not_text_is_listed_and_leaves_the_search_complete(project):
    project.write({"a.png": b"\x89PNG\0hit\xff", "b.dat": b"\0\1miss", "c.txt": "miss\n"})
    (project.root / "link").symlink_to("a.png")
    project.commit("Start")
    results = [tallygate("search", "hit", "--json", *more) for more in ([], ["--rev", "HEAD"])]
    for result in results:
        assert (result.code, result.json["complete"]) == (0, True)
        assert skipped(result) == {"a.png": "binary", "b.dat": "binary", "link": "symlink"}
    assert len({each.json["certificate"]["snapshot"]["root"] for each in results}) == 1


def test_what_could_hide_a_match_makes_the_search_partial(project, monkeypatch):
    project.commit("Start", {"sparse/a.py": "hit()\n", "a.txt": ""})
    project.git("update-index", "--skip-worktree", "sparse/a.py")
    project.write({"sparse/a.py": None, "nul.js": b"hit() // \0\xff\n", "big.txt": "x" * 200})
    (project.root / "locked").mkdir()
    Project(project.root / "nested").commit("Start", {"a.py": "hit()\n"})
    monkeypatch.setattr(content, "MAX_FILE_BYTES", 100)
    scandir = os.scandir

    def refusing(place):
        """Permissions do not bind root, who runs many containers."""
        if isinstance(place, bytes) and place.endswith(b"/locked"):
            raise PermissionError
        return scandir(place)

    monkeypatch.setattr(os, "scandir", refusing)
    result = tallygate("search", "hit", "--json")
    assert (result.code, result.json["certificate"]["status"]) == (2, "partial")
    assert skipped(result) == {
        "big.txt": "too-large",
        "locked/": "unreadable",
        "nested/": "submodule",
        "nul.js": "binary-match",
        "sparse/a.py": "not-checked-out",
    }
    assert tallygate("search", "hit").out.count("not searched: ") == 5
    assert tallygate("search", "hit", "--dir", "a.txt").code == 0


def test_a_link_in_place_of_a_tracked_folder_is_not_followed(project, tmp_path):
    project.commit("Start", {"lib/a.txt": "hit\n"})
    (project.root / "lib").rename(tmp_path / "outside")
    (project.root / "lib").symlink_to(tmp_path / "outside")
    assert places("search", "hit") == []


def test_counts_that_do_not_add_up_are_refused(project, monkeypatch):
    project.write(FILES)
    monkeypatch.setattr(Index, "_add", lambda *_: None)
    result = tallygate("search", "export")
    assert (result.code, result.out) == (2, "")
    assert "do not add up" in result.err


def test_the_reply_says_whether_the_index_served_it(project):
    project.write(FILES)
    asked = {"export": "index", "ex": "scan", r"\w+": "scan", "(export|call).": "index"}
    for pattern, method in asked.items():
        assert tallygate("search", "--regex", pattern, "--json").json["how"]["method"] == method


def test_pages_are_bound_to_one_snapshot(project):
    project.write({"a.txt": "hit\n" * 250, "b.txt": "other\n"})
    pages = [tallygate("search", "hit", "--json").json]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(tallygate("search", "hit", "--json", "--cursor", cursor).json)
    whole = tallygate("search", "hit", "--json", "--all").json
    assert [match for page in pages for match in page["matches"]] == whole["matches"]
    assert [reply["complete"] for reply in (*pages, whole)] == [False, False, False, True]
    assert tallygate("search", "hi", "--cursor", pages[0]["nextCursor"]).code == 2
    project.write({"b.txt": "edited\n"})
    stale = tallygate("search", "hit", "--cursor", pages[0]["nextCursor"])
    assert (stale.code, stale.out) == (2, "")


@pytest.fixture
def saved(project, tmp_path):
    images = {f"{number}.png": b"\0\xff" for number in range(60)}
    project.commit("Start", FILES | images | {"long.txt": "x" * 900 + " export " + "y" * 900})

    def verify(reply, *arguments, encoding="utf-8"):
        (tmp_path / "reply.json").write_text(json.dumps(reply), encoding)
        return tallygate("search", "--verify", tmp_path / "reply.json", *arguments)

    return verify


def test_a_page_is_short_and_all_is_whole(saved):
    page, whole = (tallygate("search", "export", "--json", *more).json for more in ([], ["--all"]))
    assert " export " in page["matches"][1]["text"]
    assert [len(reply["matches"][1]["text"]) for reply in (page, whole)] == [400, 1808]
    assert [len(reply["certificate"]["skipped"]) for reply in (page, whole)] == [50, 60]
    short = tallygate("search", "export", "--json", "--limit", "1").json
    for reply in (page, whole, short, page["certificate"]):
        assert saved(reply, encoding="utf-16").code == 0


def test_the_verifier_uses_no_index(saved, monkeypatch):
    reply = tallygate("search", "absent", "--json").json
    monkeypatch.setattr(Index, "__init__", None)
    assert saved(reply, "--json").json["status"] == "verified"


def test_a_certificate_holds_only_for_its_files(saved, project):
    disk, commit = (tallygate("search", "gone", "--json", *r).json for r in ([], ["--rev", "HEAD"]))
    project.write({"new.txt": "harmless\n"})
    assert [saved(disk).code, saved(commit).code, saved(disk, "--rev", "HEAD").code] == [10, 0, 0]


def test_a_true_root_does_not_make_a_false_answer_hold(saved):
    forged = tallygate("search", "absent", "--json").json
    forged["certificate"]["semantics"]["pattern"] = "export"
    assert "the matches differ" in saved(forged).out
    hidden = tallygate("search", "export", "--json").json
    del hidden["matches"][-1]
    assert saved(hidden).code == 10


def test_no_altered_reply_is_verified(saved):
    rng = random.Random(5)
    original = tallygate("search", "export", "--json", "--dir", "src").out
    for _ in range(60):
        reply = json.loads(original)
        holder, key = reply, rng.choice(["matches", "complete", *["certificate"] * 8])
        while isinstance(holder[key], dict) and rng.random() < 0.9:
            holder, key = holder[key], rng.choice(sorted(set(holder[key]) - {"excludes"}))
        holder[key] = rng.choice([None, 7, "other", ["other"], {"other": 1}, [[]]])
        assert saved(reply).code in (2, 10), reply
