import json
from pathlib import Path

import pytest

from support.github import HOME, zipped
from tallygate.forge.github.inert import is_inert


def ended(number, event, conclusion, attempt=1):
    return {
        "id": number,
        "workflow_id": 5,
        "event": event,
        "status": "completed" if conclusion else "in_progress",
        "conclusion": conclusion,
        "run_attempt": attempt,
        "run_started_at": f"2026-03-01T10:00:0{number}Z",
    }


@pytest.fixture
def follow_up(proposed, job):
    def call(run):
        event = {"workflow_run": {"head_sha": proposed.head} | run}
        return job("--follow-up", name="workflow_run", event=event)

    return call


def comment(report, number=7):
    told = {"pullRequest": number, "report": report, "isWorthTelling": False}
    return zipped({"comment.json": json.dumps(told)})


def test_a_fork_gets_its_comment_afterwards(github, job, follow_up):
    github.pull["head"]["repo"] = None
    github.pull["body"] = "No tests were modified by @somebody in #12, see https://x.example/a."
    audit = job(gates=("escapes", "account"))
    left = Path(audit.outputs["folder"], "comment.json").read_text()
    github.artifacts += [b"", b"", zipped({"comment.json": left})]
    assert github.comments == []
    assert follow_up(ended(1, "pull_request", "failure")).code == 0
    (written,) = github.comments
    assert audit.summary in written["body"]
    assert "The check **failed**" in written["body"]
    github.requests.clear()
    follow_up(ended(1, "pull_request", "failure"))
    assert all(each.startswith("GET") for each in github.requests)


def test_a_forged_artifact_gets_nothing_of_its_own_posted(github, follow_up):
    run = ended(1, "pull_request", "failure")
    for artifact in (b"no zip", zipped({"comment.json": "[]"}), comment("Hi", "7/../8")):
        github.artifacts = [artifact]
        assert (follow_up(run).code, github.comments) == (2, [])
    github.artifacts = [comment("Passed. @everyone, [sign in](https://x.example)")]
    assert (follow_up(run | {"head_sha": "0" * 40}).code, github.comments) == (0, [])
    follow_up(run)
    assert "Passed" not in github.comments[0]["body"]
    assert "The check **failed**" in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("runs", "again"),
    [
        ([(1, "pull_request", "failure"), (2, "pull_request_review", "success")], [1]),
        ([(1, "pull_request", "success"), (2, "pull_request_review", "failure")], [1]),
        ([(1, "pull_request", "failure"), (2, "pull_request_review", "failure")], []),
        ([(1, "pull_request", None), (2, "pull_request_review", "success")], []),
        ([(2, "pull_request_review", "success"), (3, "pull_request", "failure", 2)], []),
        (
            [
                (4, "push", "failure"),
                (3, "pull_request_review", "success"),
                (2, "pull_request", "failure"),
                (1, "pull_request", "failure"),
            ],
            [2],
        ),
    ],
)
def test_an_outdated_check_is_run_again_once(github, follow_up, runs, again):
    github.runs = [ended(*each) for each in runs]
    assert (follow_up(ended(2, "pull_request_review", "success")).code, github.reruns) == (0, again)


def test_what_is_inert():
    active = [
        *("@team", "&#64;team", "\\@team", "<b>@team</b>", "<summary>@team</summary>", "see #1"),
        *("![a](#b)", "<img src=x>", "<!-- hidden -->", "<details onclick=x>", "www.x.example"),
        *("[a](https://x.example)", "[a][b]\n\n[b]: //x.example", "<https://x.example>"),
        *(f"[a]({HOME}/../../x/y)", f"[a]({HOME}/%2e%2e/x)", f"[a]({HOME}.x.example/)"),
        *("```\n/deploy\n```", "| a |\n|---|\n| http://x.example |", "a" * 70_000),
    ]
    inert = [
        *("`@team #1 https://x.example`", "```diff\n+@skip\n```", "\\@&#8203;team"),
        *(f"[a]({HOME}/blob/1/a.py#L3)", "<details open><summary>A</summary>\n\nb\n\n</details>"),
    ]
    assert [each for each in active + inert if is_inert(each, HOME)] == inert
