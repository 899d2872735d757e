"""An approval clears the one thing that was approved, once."""

import json

import pytest

from support import tallygate

FOLDER = ".tallygate/approvals"
SKIP = "@pytest.mark.skip\n"
BROKEN = "def test_x(:\n  ((( ]\n"


def suite(name, mark=""):
    return {f"tests/test_{name}.py": f"{mark}def test_{name}():\n    assert f(1) == {len(name)}\n"}


def check():
    return tallygate("check", "--base=main", "--gate=escapes", "--json")


def approved(project):
    """Approves the branch as it stands, and returns the file and its text."""
    assert tallygate("approve", "--all", "--base=main", "--reason=Meant").code == 0
    [file] = (project.root / FOLDER).iterdir()
    return f"{FOLDER}/{file.name}", file.read_text()


@pytest.fixture
def branch(project):
    assert tallygate("init", "--no-passphrase").code == 0
    project.commit("Start", suite("a") | suite("auth"))
    project.git("tag", "start")
    project.git("checkout", "-qb", "work")
    return project


def test_an_unsigned_file_cannot_borrow_a_valid_approval(branch):
    branch.commit("Skip", suite("a", SKIP))
    _, text = approved(branch)
    branch.commit("Skip more", suite("auth", "@pytest.mark.skip  # [redacted x]\n"))
    [finding] = (each for each in check().findings if each["level"] == "block")
    forged = json.loads(text) | {key: finding[key] for key in ("file", "message")}
    del forged["key"], forged["signature"]
    branch.commit("Forge", {f"{FOLDER}/forged.json": json.dumps(forged)})
    assert check().code == 10


def test_a_used_approval_does_not_work_on_a_branch_from_before_it(branch):
    branch.commit("Skip", suite("a", SKIP))
    path, text = approved(branch)
    branch.commit("Approve")
    assert check().code == 0
    branch.git("checkout", "-qB", "main")
    branch.commit("Run it again", suite("a"))
    branch.git("checkout", "-qb", "again", "start")
    branch.commit("Skip once more", suite("a", SKIP) | {path: text})
    assert check().code == 10


def test_another_spelling_of_its_nonce_does_not_make_an_approval_last(branch):
    branch.commit("Skip", suite("a", SKIP))
    path, text = approved(branch)
    nonce = json.loads(text)["nonce"]
    escaped = f"{nonce[:9]}\\u{ord(nonce[9]):04x}{nonce[10:]}"
    branch.commit("Approve", {path: text.replace(nonce, escaped)})
    assert check().code == 0
    branch.git("checkout", "-qB", "main")
    branch.commit("Run it again", suite("a"))
    branch.git("checkout", "-qb", "again")
    branch.commit("Skip once more", suite("a", SKIP))
    assert check().code == 10


@pytest.mark.parametrize("first", [BROKEN, None])
def test_the_approval_of_an_unread_file_does_not_cover_a_copy(branch, first):
    branch.commit("Break", {"tests/test_a.py": BROKEN})
    approved(branch)
    branch.commit("Approve")
    assert check().code == 0
    kept = {"tests/test_a.py": first} if first else suite("a")
    branch.commit("Copy", kept | {"tests/test_auth.py": BROKEN})
    assert check().code == 2
