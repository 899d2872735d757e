"""What a workflow that can write does once an audit has ended. It checks out and runs nothing.

The audit's artifact may be a fork's, so all of it is treated as a stranger's text.
"""

import io
import zipfile
import zlib

import msgspec

from tallygate.core.documents import Json
from tallygate.core.errors import EXIT_PASS, EXIT_UNMEASURED, MALFORMED, UsageError
from tallygate.core.files import MEGABYTE
from tallygate.core.progress import say
from tallygate.forge.github import comment
from tallygate.forge.github.api import Api, Refused
from tallygate.forge.github.inert import is_inert
from tallygate.forge.github.job import run_url, tell_warnings
from tallygate.forge.github.runner import Runner, commands_stopped

ARTIFACT_PREFIX = "tallygate-"

_EVENTS = ("pull_request", "pull_request_review")
_ENDINGS = {"success": "passed", "failure": "failed"}
_LARGEST_ARTIFACT = 256 * MEGABYTE
_LARGEST_COMMENT = MEGABYTE


def follow_up() -> int:
    runner = Runner.from_environment()
    if runner.event_name != "workflow_run":
        raise UsageError(
            "a follow-up answers the event workflow_run", "Give it a workflow of its own."
        )
    ended = runner.event["workflow_run"]
    if ended["event"] not in _EVENTS or ended["conclusion"] not in _ENDINGS:
        say("the run was not a finished audit of a pull request, so there is nothing to do")
        return EXIT_PASS
    with commands_stopped():
        with runner.trying("Earlier audits were not run again", "actions: write"):
            _repeat_outdated(runner.require_api(), ended)
        with runner.trying("The comment was not written", "pull-requests: write"):
            _comment(runner, runner.require_api(), ended)
    tell_warnings(runner)
    return EXIT_UNMEASURED if runner.warnings else EXIT_PASS


def _repeat_outdated(api: Api, ended: Json) -> None:
    """GitHub keeps a check for each event, so the push's failure would outlive an approval."""
    path = f"actions/workflows/{ended['workflow_id']}/runs"
    runs = api.pages(path, "workflow_runs", head_sha=ended["head_sha"])
    in_order = sorted(runs, key=lambda each: (each["run_started_at"], each["id"]))
    latest = {each["event"]: each for each in in_order if each["event"] in _EVENTS}
    newest = max(latest.values(), key=in_order.index, default=None)
    # A second attempt starts no third, or two runs that disagree would take turns for ever.
    if not newest or newest["run_attempt"] != 1 or newest["conclusion"] not in _ENDINGS:
        return
    for each in latest.values():
        if each["status"] == "completed" and each["conclusion"] != newest["conclusion"]:
            api.send("POST", f"actions/runs/{each['id']}/rerun", {})
            say(f"run {each['id']} was started again, since a later audit ended differently")


def _comment(runner: Runner, api: Api, ended: Json) -> None:
    told = _from_artifact(api, ended)
    if told is None:
        say("the run left no comment to write")
        return
    # The artifact could claim a pass, so the outcome that GitHub recorded comes first.
    opening = f"The check **{_ENDINGS[ended['conclusion']]}**."
    if is_inert(told.report, runner.home):
        told.report = f"{opening} Its job wrote this report:\n\n{told.report}"
    else:
        told.report = f"{opening} Its report has links or markup, so read it in the job.\n"
    told.is_worth_telling |= ended["conclusion"] != "success"
    # This writes only to a pull request whose head is the commit that the run was for.
    url = run_url(runner, ended["id"], ended["run_attempt"])
    comment.keep_comment(api, told, ended["head_sha"], url)


def _from_artifact(api: Api, ended: Json) -> comment.Comment | None:
    """Reads one file in memory, and unpacks nothing."""
    ours = [
        each
        for each in api.pages(f"actions/runs/{ended['id']}/artifacts", "artifacts")
        if each["name"].startswith(ARTIFACT_PREFIX)
        and each["created_at"] >= ended["run_started_at"]
    ]
    if not ours:
        return None
    newest = max(ours, key=lambda each: each["created_at"])
    data = api.download(f"actions/artifacts/{newest['id']}/zip", _LARGEST_ARTIFACT)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if comment.FILE not in archive.namelist():
                return None
            # Only these two methods unpack no more than is asked for.
            packing = archive.getinfo(comment.FILE).compress_type
            if packing not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("an unusual compression")
            with archive.open(comment.FILE) as file:
                return msgspec.json.decode(file.read(_LARGEST_COMMENT), type=comment.Comment)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, *MALFORMED) as error:
        raise Refused("the artifact is not one that tallygate wrote") from error
