"""Commits, their receipts, and verifying a range."""

import base64
import json

import pytest

from support import tallygate
from support.sandbox import needs_sandbox
from support.writing import CALC, apply, outcome, swap, whole
from tallygate.evidence.keys import create_key
from tallygate.write import commit as committing

pytestmark = needs_sandbox
NOTES = ("notes", "--ref=tallygate")


@pytest.fixture
def branch(project):
    project.commit("Start", {"calc.py": CALC, "other.txt": "other\n"})
    project.git("switch", "-qc", "work")
    return project


def write(*edits, options=()):
    result = apply(*edits, test="true", options=options)
    assert outcome(result) == "written", result.out
    return result.json


def commit(message="Edit"):
    return tallygate("commit", "-m", message, "--json")


def land(*edits, options=()):
    write(*edits, options=options)
    return commit().json["commit"]


def verify(*options, span="main..HEAD"):
    result = tallygate("verify", "--branch", span, "--json", *options)
    return result.code, result.json["status"], [each["status"] for each in result.json["commits"]]


def test_a_receipt_is_a_signed_statement_of_what_happened(branch):
    rule = tallygate("rule", "add", "No eval", "--check", "forbid:eval", "--json").json["id"]
    start = branch.commit("Add a rule")
    land(swap("calc.py", "a + b", "b + a"))
    envelope = json.loads(branch.git(*NOTES, "show"))
    said = json.loads(base64.b64decode(envelope["payload"]))
    receipt, ask = said["predicate"], lambda name: branch.git("rev-parse", name)
    assert len(envelope["signatures"]) == 1
    assert said["subject"][0]["digest"] == {"gitTree": ask("HEAD^{tree}")}
    assert receipt["trees"]["before"] == ask(f"{start}^{{tree}}")
    (file,) = receipt["files"]
    assert (file["before"]["gitBlob"], file["after"]["gitBlob"]) == (
        ask("HEAD~:calc.py"),
        ask("HEAD:calc.py"),
    )
    assert [each["ref"] for each in file["symbols"]] == ["add"]
    assert [each["id"] for each in receipt["rules"]] == [rule]
    assert [(each["command"], each["exitCode"]) for each in receipt["checks"]] == [("true", 0)]
    assert {"rules", "regressions", "pins", "credentials", "escapes", "shortcuts"} == {
        g["gate"] for g in receipt["gates"]
    }
    assert receipt["sandbox"]["sandbox"] == "bubblewrap"


def test_commit_takes_only_gated_writes_and_leaves_staged_work(branch):
    branch.write({"other.txt": "staged\n", "loose.txt": "x"})
    branch.git("add", "other.txt")
    write(swap("calc.py", "a + b", "b + a"), whole("new/n.txt", "n"))
    write(swap("calc.py", "a - b", "-b + a"))
    assert commit().json["files"] == ["calc.py", "new/n.txt"]
    assert branch.git("status", "--porcelain") == "M  other.txt\n?? loose.txt"
    land({"file": "new/n.txt", "op": "delete"})
    assert verify() == (0, "verified", ["verified", "verified"])
    assert "tested beside other work" in tallygate("verify", "--branch", "main").out
    assert verify(span="HEAD..HEAD") == (2, "empty", [])
    branch.git("fsck", "--strict")


def test_commit_refuses_what_it_cannot_vouch_for(branch):
    assert outcome(commit()) == "nothing_to_commit"
    write(whole("other.txt", "gated\n"))
    branch.write({"other.txt": "by hand\n"})
    assert outcome(commit()) == "hand_edited"
    write(swap("other.txt", "hand", "both"))
    assert outcome(commit()) == "hand_edited"
    branch.git("checkout", "other.txt")
    write(whole("other.txt", "gated again\n"))
    branch.git("switch", "-q", "--detach")
    assert outcome(commit()) == "detached_head"
    branch.git("switch", "-q", "work")
    assert commit().json["receipts"] == 1
    assert verify()[0] == 0


def test_a_branch_that_moved_is_not_overwritten(branch, monkeypatch):
    write(whole("a.txt", "a"))
    real = committing.notes.attach

    def racing(*arguments):
        real(*arguments)
        branch.git("commit", "-q", "--allow-empty", "-m", "Theirs")

    with monkeypatch.context() as patch:
        patch.setattr(committing.notes, "attach", racing)
        assert outcome(commit()) == "branch_moved"
    assert commit("Ours").code == 0
    assert branch.git("log", "--format=%s").split() == ["Ours", "Theirs", "Start"]


def test_a_first_commit_and_converted_line_ends(project):
    project.git("config", "core.autocrlf", "true")
    land(whole("a.txt", "a\r\nb\r\n"))
    land(swap("a.txt", "b", "b\nc"))
    assert (project.root / "a.txt").read_bytes() == b"a\r\nb\r\nc\r\n"
    assert project.git("cat-file", "-s", "HEAD:a.txt") == "6"
    assert verify(span="..HEAD") == (0, "verified", ["verified", "verified"])


def test_hand_edits_and_untested_writes_are_partial(branch):
    write(whole("a.txt", "a"))
    branch.commit("With git")
    assert verify() == (2, "partial", ["partial"])
    assert tallygate("receipts", "attach").code == 0
    assert verify()[0] == 0
    apply(whole("a.txt", "untested"))
    commit()
    write(whole("a.txt", "b"))
    branch.commit("With more", {"other.txt": "by hand"})
    tallygate("receipts", "attach")
    assert verify() == (2, "partial", ["verified", "partial", "partial"])


def test_any_alteration_of_a_note_is_broken(branch):
    write(whole("a.txt", "a"))
    land(whole("a.txt", "b"))
    first, second = branch.git(*NOTES, "show").split("\n")
    envelope = json.loads(second)
    payload = base64.b64decode(envelope["payload"]).replace(b'"true"', b'"make"')
    for lines in (
        [first, json.dumps(envelope | {"payload": base64.b64encode(payload).decode()})],
        [first, json.dumps(envelope | {"signatures": []})],
        [first, second[:-9]],
        [first, "[]"],
        [first],
        [second, first],
    ):
        branch.git(*NOTES, "add", "-f", "-m", "\n".join(lines))
        assert verify() == (10, "broken", ["broken"]), lines


def test_a_rewritten_commit_is_caught_with_its_old_receipt_or_a_fresh_one(branch, tmp_path):
    honest, tip, key = land(whole("a.txt", "a")), tmp_path / "tip", tmp_path / "other.pem"
    assert verify("--sign-tip", tip)[0] == 0
    land(whole("b.txt", "b"))
    assert verify("--tip", tip)[0] == 0

    branch.git("reset", "-q", "--hard", "main")
    branch.commit("Edit", {"a.txt": "other"})
    branch.git(*NOTES, "copy", honest, "HEAD")
    assert verify() == (10, "broken", ["broken"])

    branch.git("reset", "-q", "--hard", "main")
    create_key(key)
    land(whole("a.txt", "forged"), options=["--key", key])
    assert verify() == (2, "partial", ["untrusted"])
    assert verify("--trust", key.with_suffix(".pub"))[0] == 0
    assert verify("--trust", key.with_suffix(".pub"), "--tip", tip)[:2] == (10, "broken")


def test_what_a_merge_a_rebase_and_a_squash_leave(branch):
    land(whole("a.txt", "a"))
    end = land(whole("a.txt", "b"))
    branch.git("switch", "-q", "main")
    branch.commit("Move on", {"other.txt": "moved\n"})
    branch.git("switch", "-q", "work")
    branch.git("merge", "-q", "--no-edit", "main")
    assert verify() == (0, "verified", ["verified", "verified", "merged"])
    branch.write({"a.txt": "slipped in"})
    branch.git("commit", "-qa", "--amend", "--no-edit")
    assert verify()[2][-1] == "partial"

    carried = ("-c", "notes.rewriteRef=refs/notes/tallygate")
    squash = ("-c", "sequence.editor=sed -i.bak 2s/pick/fixup/", "rebase", "-qi", "main")
    for rewrite, expected in (
        (("rebase", "-q", "main"), ["partial", "partial"]),
        ((*carried, "rebase", "-q", "main"), ["verified", "verified"]),
        ((*carried, *squash), ["verified"]),
    ):
        branch.git("reset", "-q", "--hard", end)
        branch.git(*rewrite)
        assert verify()[2] == expected


def test_receipts_travel_between_clones_and_none_is_lost(branch, tmp_path, monkeypatch):
    branch.git("clone", "-q", "--bare", ".", tmp_path / "hub")
    branch.git("remote", "add", "origin", tmp_path / "hub")
    land(whole("a.txt", "a"))
    branch.git("push", "-q", "origin", "work")
    branch.git("clone", "-q", tmp_path / "hub", tmp_path / "theirs")
    assert tallygate("receipts", "push").code == 0
    monkeypatch.chdir(tmp_path / "theirs")
    land(whole("b.txt", "b"))
    assert verify(span="origin/main..HEAD")[2] == ["partial", "verified"]
    assert tallygate("receipts", "push").code == 0
    assert verify(span="origin/main..HEAD")[0] == 0
    assert tallygate("receipts", "fetch", "--repo", branch.root).code == 0
    assert len(branch.git(*NOTES, "list").split("\n")) == 2
    assert tallygate("receipts", "fetch", tmp_path / "nowhere").code == 2
