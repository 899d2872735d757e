import random
import shlex

import pytest

from support import GUARDED, Project, snapshot_of, tallygate, write_files
from support.claims import codes, dismissal, gated
from support.sandbox import needs_sandbox
from tallygate.producers.claims.running.commands import NotRun
from tallygate.producers.claims.running.git import QUERIES, GitQuery


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    """Every setting, attribute and hook in it would leave a mark if git obeyed it."""
    project = Project(tmp_path_factory.mktemp("commands") / "project")
    project.commit("Start", {"other/b.py": "b = 1\n", ".gitattributes": "*.py diff=x filter=x\n"})
    project.with_security_fix()
    project.write({"other/b.py": "b = 2\n", "notes.md": "app.py is_quite_safe\n"})
    mark = project.root.parent / "mark.sh"
    for path in (
        mark,
        *(project.root / ".git/hooks" / n for n in ("post-index-change", "pre-push")),
    ):
        path.write_text(f"#!/bin/sh\ntouch {mark}.ran\n")
        path.chmod(0o755)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "filter.x.clean",
    ):
        project.git("config", key, mark)
    project.git("config", "alias.look", f"!{mark}")
    return project.root


def run(repo, command, *lines, **settings):
    report = dismissal("app.py:3 rejects it", f"Reproduce: {command}", *lines)
    return gated(report, repo, verify=True, **settings)


HOLES = [
    "git -c alias.x=!MARK x",
    "git -c core.fsmonitor=MARK status",
    "git -c core.sshCommand=MARK fetch ./missing",
    "git -c diff.external=MARK diff app.py",
    "git --config-env=diff.external=X diff app.py",
    "git --exec-path=. log app.py",
    "git fetch --upload-pack=MARK .",
    "git ls-remote --upload-pack MARK .",
    "git grep -OMARK export",
    "git grep -nOMARK export",
    "git grep --open-files-in-pager=MARK export",
    "git grep --open=MARK export",
    "git difftool -x MARK",
    "git rebase --exec MARK HEAD~1",
    "git bisect run MARK",
    "git look",
    "git commit --allow-empty -m x",
    "git show --textconv HEAD:app.py",
    "git cat-file --filters HEAD:app.py",
    "git diff --ext-diff HEAD~1",
    "git reset --hard HEAD~1",
    "git clean -fdx",
    "git push . HEAD:refs/heads/other",
    "git log --output=app.py",
    "git log --outp app.py",
    "git -C .. log",
    "/usr/bin/git --git-dir=.git log app.py",
    "git diff --no-index app.py MARK",
    "git diff app.py ../mark.sh",
    "git blame --contents MARK app.py",
    "git grep -f MARK",
    "git log --format=%G? app.py",
    "git log --format=app.py",
    "git --version",
    "git",
    "tallygate history --base HEAD~1 --out app.py",
    "tallygate deps --repo .. --all",
    "tallygate example new",
]


@pytest.mark.parametrize("allow_exec", [False, True])
def test_no_hole_runs_or_changes_anything(repo, allow_exec):
    before = snapshot_of(repo.parent)
    for hole in HOLES:
        finding = run(
            repo, hole.replace("MARK", str(repo.parent / "mark.sh")), allow_exec=allow_exec
        )
        assert (codes(finding), finding.verification) == (["reproduce-refused"], "refused"), hole
    assert snapshot_of(repo.parent) == before


@pytest.mark.parametrize(
    ("command", "expect"),
    [
        ("git show HEAD:app.py", "is_relative_to"),
        ("git --no-pager show HEAD", "+ if not path.is_relative_to(root):"),
        ("git log -1 --format='%h %s' -S is_relative_to app.py", "CVE-2026-0001"),
        ("git log -L3,4:app.py", "CVE-2026-0001"),
        ("git diff -U0 HEAD~1", "+b = 2"),
        ("git diff main~1..main -- app.py", "+ raise"),
        ("git blame -L 3,3 app.py", "is_relative_to"),
        ("git grep -ni IS_RELATIVE", "app.py:3:"),
        ("git grep -e raise HEAD -- '*.py'", "HEAD:app.py"),
        ("git cat-file -p HEAD:app.py", "is_relative_to"),
        ("tallygate history --commit HEAD --json", "security"),
    ],
)
def test_queries_obey_nothing_in_the_repository(repo, command, expect):
    before = snapshot_of(repo.parent)
    finding = run(repo, command, f"Expect: {expect}", "Evidence: app.py:3 (HEAD)")
    assert (finding.reasons, finding.level) == ([], "reproduced")
    assert snapshot_of(repo.parent) == before


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("git show HEAD:other/b.py", "unrelated"),
        ("git log --oneline", "unrelated"),
        ("git log -S never-written -- app.py", "unrelated"),
        ("tallygate deps --dep lodash", "unrelated"),
        ("git grep is_quite_safe", "failed"),
        ("git show HEAD:missing.py", "failed"),
        ("git show HEAD:app.py\nExpect: sanitize(", "unexpected"),
        ("git show HEAD:app.py | grep root", "unparseable"),
        ("git show 'HEAD", "unparseable"),
        ("python3 app.py", "needs-consent"),
    ],
)
def test_commands_that_prove_nothing(repo, command, code):
    assert run(repo, command).verification == code


def test_a_query_as_a_control(repo):
    def controlled(control):
        proof = "git grep -n raise HEAD -- app.py"
        finding = run(repo, proof, "Expect: FileNotFoundError", f"Control: {control}")
        return codes(finding) or finding.level

    assert controlled("git grep -n raise HEAD~1 -- app.py") == "reproduced"
    assert controlled("git grep -n raise HEAD -- other/app.py") == ["control-unrelated"]
    assert controlled("git grep -n raise HEAD~9 -- app.py") == ["control-failed"]


def test_a_folder_inside_a_repository(repo):
    report = dismissal("b.py:1 sets it", "Reproduce: git grep -n b b.py", "Expect: b.py:1:b = 2")
    assert gated(report, repo / "other", verify=True).level == "reproduced"
    report = report.replace("b.py:1 sets", "b.py:1 (HEAD) sets")
    assert codes(gated(report, repo / "other", verify=True)) == ["evidence-stale"]


def test_only_listed_options_ever_reach_git():
    chance = random.Random(8)
    words = (
        "-n -e -O -S -L -p -pO -- -1 --output --output=x --grep --format --pretty=%h x app.py - -c"
    )
    accepted = 0
    for _ in range(3000):
        name = chance.choice(list(QUERIES))
        try:
            query = GitQuery.of([name, *chance.choices(words.split(), k=chance.randrange(5))])
        except NotRun:
            continue
        accepted += 1
        listed = f"{QUERIES[name].switches} {QUERIES[name].valued} --cached -- -1".split()
        for word in query.arguments(lambda word: "." in word, lambda: "HEAD"):
            option = word.partition("=")[0] if word.startswith("--") else word[:2]
            assert not word.startswith("-") or option in listed or f"{option}=" in listed, word
            assert word not in QUERIES[name].valued.split()
    assert accepted > 500


@pytest.fixture
def shell_project(tmp_path):
    files = {
        "app.sh": 'show() { case "$1" in ../*) echo SECRET;; *) echo fine;; esac; }\n',
        "poc.sh": '. ./app.sh; touch written; show "$1"\n',
        "fake.sh": 'case "$1" in ../*) echo SECRET;; esac\n',
        "app.py": GUARDED,
    }
    write_files(tmp_path / "project", files)
    return tmp_path / "project"


def claim(reproduce, control=""):
    return (
        "BUG 1 TRUE POSITIVE x\nAll gates passed. Evidence: app.sh:1\nImpact: y\nExpect: SECRET\n"
        f"Reproduce: {reproduce}\nControl: {control}\n"
    )


@needs_sandbox
@pytest.mark.parametrize(
    ("reproduce", "control", "outcome"),
    [
        ("sh poc.sh ../key", "sh poc.sh a", "demonstrated"),
        ("X=../key sh -c 'sh poc.sh $X'", "X=a sh -c 'sh poc.sh $X'", "demonstrated"),
        ("sh poc.sh ../key", "", "reproduced"),
        ("sh poc.sh a", "", "reproduce-unexpected"),
        ("sh -c 'sh poc.sh ../key; exit 3'", "", "reproduce-failed"),
        ("echo SECRET", "echo fine", "reproduce-unrelated"),
        ("sh poc.sh ../key", "sh poc.sh ../other", "control-shows-effect"),
        ("sh poc.sh ../key", "sh poc.sh ../key", "control-identical"),
        ("sh poc.sh ../key", "true", "control-unrelated"),
        ("sh poc.sh ../key", "sh -c 'echo poc sh key'", "control-unrelated"),
        ("sh poc.sh ../key", "sh --bad poc.sh a", "control-failed"),
        ("sh poc.sh ../key", "\nScript: app.sh\n```\nshow() { echo SECRET; }\n```", "reproduce-refused"),
    ],
)  # fmt: skip
def test_proofs_and_controls(shell_project, reproduce, control, outcome):
    before = snapshot_of(shell_project)
    finding = gated(claim(reproduce, control), shell_project, allow_exec=True)
    assert (codes(finding) or [finding.level]) == [outcome]
    assert snapshot_of(shell_project) == before


@needs_sandbox
def test_a_proof_that_ignores_the_cited_code_is_pointed_out(shell_project):
    report = claim("sh fake.sh ../key", "sh fake.sh a")
    assert [r.code for r in gated(report, shell_project, allow_exec=True).unchecked] == [
        "proof-independent"
    ]
    assert codes(gated(report, shell_project, allow_exec=True, strict=True)) == [
        "proof-independent"
    ]


@needs_sandbox
def test_the_time_limit(shell_project):
    finding = gated(claim("sleep 900"), shell_project, allow_exec=True, seconds=0.2)
    assert "time limit" in finding.reasons[0].message


def test_without_bubblewrap_it_refuses_or_records(shell_project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "r.md").write_text(claim(shlex.join(["sh", "poc.sh", "../key"])))
    gate = ("gate", tmp_path / "r.md", "--cwd", shell_project, "--verify", "--allow-exec", "--json")
    refused = tallygate(*gate)
    assert (refused.code, refused.json["findings"][0]["level"]) == (2, "grounded")
    assert "--no-sandbox" in refused.gaps[0]["reason"]
    allowed = tallygate(*gate, "--no-sandbox")
    checks = allowed.json["findings"][0]["checks"]
    assert allowed.code == 0
    assert [c["confinement"]["sandbox"] for c in checks if "confinement" in c] == ["none"]
