"""The verdict belongs to the change that was asked about."""

import pytest

from support import FIX_MESSAGE, GUARDED, UNGUARDED, Project, run, tallygate
from tallygate.analysis.roles import is_code
from tallygate.core.git import Repo


@pytest.mark.parametrize(
    "command", ["check", "check --worktree", "check --staged", "history", "audit --out ../out"]
)
def test_an_empty_range_could_not_be_measured(project, command):
    project.with_security_fix()
    result = tallygate(*command.split(), "--base=main")
    assert result.code == 2
    assert "the range is empty: 'main' already holds every commit of 'HEAD'" in result.err


def test_a_commit_with_no_edit_and_an_empty_index_are_no_empty_range(project):
    project.with_security_fix()
    project.commit("Run CI again")
    assert tallygate("check", "--base=HEAD~1").code == 0
    assert tallygate("check", "--staged").code == 0


def criss_cross(project, part):
    """main and feature each merge the other, and feature then undoes main's fix."""
    project.commit("Add export", {"app.py": UNGUARDED})
    project.git("branch", "feature")
    project.commit(FIX_MESSAGE, {"app.py": GUARDED})
    project.git("checkout", "-q", "feature")
    first = project.commit("Part 1", part)
    project.git("merge", "-q", "--no-edit", "-Xtheirs", "main")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-edit", "-Xours", first)
    project.git("checkout", "-q", "feature")
    assert len(project.git("merge-base", "--all", "main", "feature").split()) == 2


def test_with_two_merge_bases_the_change_is_what_merging_would_do(project, tmp_path):
    criss_cross(project, {"part.txt": "1\n"})
    project.commit("Part 2", {"part.txt": "2\n"})
    assert tallygate("check", "--base=main").code == 0
    project.commit("Tidy", {"app.py": UNGUARDED})
    result = tallygate("audit", "--base=main", "--json", "--out", tmp_path / "out")
    assert [each["rule"] for each in result.findings] == ["security-fix-removed"]
    assert tallygate("verify", "--bundle", tmp_path / "out", "--replay").code == 0


def test_merge_bases_that_conflict_are_not_guessed_at(project):
    criss_cross(project, {"app.py": UNGUARDED.replace("read_bytes", "read_text")})
    result = tallygate("check", "--base=main")
    assert result.code == 2
    assert "Merge the base into the branch" in result.err


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("content", ["def test_a():\n    pass\n", None])
def test_the_working_tree_is_read_whatever_the_index_says(project, mark, content):
    project.commit("Start", {"test_a.py": "def test_a():\n    assert add(1, 2) == 3\n"})
    project.git("update-index", mark, "test_a.py")
    project.write({"test_a.py": content})
    assert tallygate("check", "--worktree").code == 10
    assert project.git("ls-files", "-v")[0] in "hS"


def test_what_a_sparse_checkout_leaves_out_is_not_deleted(project):
    test = "def test_a():\n    assert add(1, 2) == 3\n"
    project.commit("Start", {"a/test_a.py": test, "b/notes.md": "Notes\n"})
    project.git("sparse-checkout", "set", "b")
    assert not (project.root / "a").exists()
    assert tallygate("check", "--worktree").code == 0


def test_check_needs_no_ca_certificates(project, tmp_path):
    project.with_security_fix()
    project.write({"app.py": UNGUARDED})
    none = dict.fromkeys(("SSL_CERT_FILE", "SSL_CERT_DIR"), str(tmp_path / "none"))
    assert run("tallygate", "check", "--worktree", env=none).code == 10


@pytest.fixture
def library(project, tmp_path):
    """The checkout of a submodule, whose name is not its path."""
    Project(tmp_path / "library").with_security_fix()
    add = ("submodule", "add", "-q", "--name", "other", tmp_path / "library", "vendor/lib")
    project.git("-c", "protocol.file.allow=always", *add)
    project.commit("Add the library")
    return Project(project.root / "vendor/lib")


def test_a_submodule_that_moves_backwards_blocks_and_can_be_approved(project, library, tmp_path):
    project.commit("Policy", {"tallygate.toml": "[approvals]\nallow_unsigned = true\n"})
    library.git("checkout", "-q", "HEAD~1")
    project.commit("Update the library")
    (finding,) = tallygate("check", "--base=HEAD~1", "--json").findings
    assert (finding["rule"], finding["file"]) == ("submodule-rolled-back", "vendor/lib")

    without_objects = project.clone(tmp_path / "clone")
    result = tallygate("check", "--base=HEAD~1", "--json", "--repo", without_objects.root)
    assert (result.code, [gap["file"] for gap in result.gaps]) == (0, ["vendor/lib"])

    tallygate("approve", finding["fingerprint"], "--reason=Agreed", "--unsigned")
    project.commit("Approve")
    assert tallygate("check", "--base=HEAD~2").code == 0


def test_a_submodule_that_moves_forwards_is_named_and_not_passed(project, library):
    library.commit("More", {"more.txt": "1\n"})
    project.commit("Update the library")
    result = tallygate("check", "--base=HEAD~1")
    assert result.code == 0
    assert "vendor/lib: this submodule is moved forwards" in result.out
    assert "Protections  partly" in result.out


def test_a_search_may_be_kept_to_some_kinds_of_file(project):
    names = ["a.py", "deep/er/B.PY", "v1.py/notes.md", "Makefile", "odd[1].py"]
    project.commit("Start", dict.fromkeys(names, "the word\n"))
    with Repo(project.root) as repo:
        tree = repo.tree(repo.resolve("HEAD"))
        assert tree.paths_mentioning("word") == sorted(names)
        assert tree.paths_mentioning("word", is_code) == ["a.py", "deep/er/B.PY", "odd[1].py"]
        assert tree.paths_mentioning("word", lambda path: path.endswith(".go")) == []
