"""The Action's audit: measures the event's change, and tells the pull request."""

import json
from typing import Literal

import msgspec

from tallygate.core.files import write_atomically
from tallygate.core.progress import say
from tallygate.evidence import layout as names
from tallygate.forge import run
from tallygate.forge.github import comment, scanning
from tallygate.forge.github.change import EventChange
from tallygate.forge.github.runner import (
    Runner,
    annotate,
    annotate_verdict,
    append,
    commands_stopped,
    variable,
)
from tallygate.report.pages import markdown_text
from tallygate.workflow.request import Request

Commenting = Literal["true", "always", "false"]


def audit_job(
    request: Request, cores: int | None, *, commenting: Commenting, upload_sarif: bool
) -> run.Result:
    runner = Runner.from_environment()
    change = EventChange(runner)
    with commands_stopped():
        result = run.carry_out(request, change.complete, cores)
        # A fork's job has a token that only reads, whatever the workflow asks for.
        can_write = not change.is_from_fork or runner.event_name == "pull_request_target"
        if commenting != "false" and "pull_request" in runner.event:
            _comment(runner, result, always=commenting == "always", can_write=can_write)
        if upload_sarif and result.verdict and can_write:
            _upload(runner, result, result.verdict["subject"]["head"])
        elif upload_sarif and result.verdict:
            say("nothing was sent to code scanning, since a fork's job cannot write there")
    if result.verdict:
        annotate_verdict(result.verdict)
    else:
        annotate("error", result.problem, title="tallygate could not measure")
    append("STEP_SUMMARY", result.report)
    tell_warnings(runner)
    append("OUTPUT", f"verdict={result.word}\nfolder={result.folder}\n")
    append("OUTPUT", f"artifact={result.folder.name}\n")
    if result.verdict:
        append("OUTPUT", f"bundle={result.folder}\n")
    return result


def tell_warnings(runner: Runner) -> None:
    for warning in runner.warnings:
        annotate("warning", warning, title="tallygate")
        append("STEP_SUMMARY", f"\n**Warning:** {markdown_text(warning)}\n")


def run_url(runner: Runner, run_id: object, attempt: object) -> str:
    return f"{runner.home}/actions/runs/{run_id}/attempts/{attempt}"


def _comment(runner: Runner, result: run.Result, *, always: bool, can_write: bool) -> None:
    pull = runner.event["pull_request"]
    told = comment.Comment(pull["number"], result.report, always or result.is_worth_telling)
    write_atomically(result.folder / comment.FILE, msgspec.json.encode(told))
    if not can_write:
        say("a fork's job cannot comment. A workflow with `follow-up: true` does it afterwards.")
        return
    with runner.trying("The comment was not written", "pull-requests: write"):
        url = run_url(runner, variable("RUN_ID"), variable("RUN_ATTEMPT"))
        comment.keep_comment(runner.require_api(), told, pull["head"]["sha"], url)


def _upload(runner: Runner, result: run.Result, head: str) -> None:
    # The lines are those of the head, and not of the merge commit that the job has checked out.
    pull = runner.event.get("pull_request")
    ref = f"refs/pull/{pull['number']}/head" if pull else variable("REF")
    with runner.trying("The SARIF was not uploaded", "security-events: write"):
        sarif = json.loads((result.folder / names.SARIF).read_bytes())
        scanning.upload(runner.require_api(), sarif, head, ref)
