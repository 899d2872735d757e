"""Run as a hook of git or of an agent's host; `tallygate install` sets this up.

pre-commit checks the index, and pre-push the commits that git names on stdin. Both exit as
`check` does. The others read the host's event on stdin, answer in JSON, and exit 0.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.core.errors import EXIT_BLOCKED, EXIT_UNMEASURED, UsageError
from tallygate.core.output import print_json

EXAMPLE = "tallygate hook pre-commit\ntallygate hook stop --host claude < event.json"

_GIT_HOOKS = ("pre-commit", "pre-push")
_AGENT_HOOKS = ("session-start", "pre-tool-use", "response", "stop")
_HOSTS = ("claude", "codex", "copilot", "cursor", "gemini", "opencode", "dsh")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", choices=(*_GIT_HOOKS, *_AGENT_HOOKS))
    add("remote", nargs="*", help="the name and address that git gives pre-push")
    add("--host", choices=_HOSTS, default="claude", help="default: claude")
    add("--retries", type=int, default=3, metavar="N", help="times that stop sends an agent back")
    # Not `add_repo`: its module would double the time that every tool call waits.
    add("--repo", type=Path, default=Path(), metavar="DIR", help="default: here")


def run(arguments: Namespace) -> int:
    if arguments.name != "pre-commit" and sys.stdin.isatty():
        raise UsageError(f"{arguments.name} reads its caller's input", "Try `tallygate check`.")
    if arguments.name in _GIT_HOOKS:
        return _git_hook(arguments)
    from tallygate.agent.hooks.hosts import EVENT_LIMIT, answer

    data = sys.stdin.buffer.read(EVENT_LIMIT + 1)
    reply = answer(arguments.name, arguments.host, data, arguments.repo, arguments.retries)
    # Cursor takes silence for a failure of the hook.
    if reply or arguments.json or arguments.host == "cursor":
        print_json(reply, compact=True)
    return 0


def _git_hook(arguments: Namespace) -> int:
    from tallygate.agent.hooks.git import pre_commit, pre_push
    from tallygate.cli.arguments import emit
    from tallygate.core.git import Repo
    from tallygate.flow.verdict import findings_of
    from tallygate.report.terminal import verdict_rows

    with Repo(arguments.repo) as repo:
        remote = next(iter(arguments.remote), None)
        verdicts = pre_commit(repo) if arguments.name == "pre-commit" else pre_push(repo, remote)
    # Silent when there is nothing to tell.
    rows = [
        row
        for verdict in verdicts
        if verdict["notEvaluated"] or verdict["approvals"] or any(findings_of(verdict))
        for row in verdict_rows(verdict)
    ]
    codes = {verdict["exitCode"] for verdict in verdicts}
    code = next((each for each in (EXIT_BLOCKED, EXIT_UNMEASURED) if each in codes), 0)
    emit(arguments, {"exitCode": code, "verdicts": verdicts}, rows)
    return code
