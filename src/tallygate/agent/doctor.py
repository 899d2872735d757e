"""Checks everything that the write gate depends on, by trying it."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tallygate.agent.hooks import scripts, settings
from tallygate.agent.lockdown import HOSTS, server_command, server_environment
from tallygate.core.errors import CannotMeasure, explain
from tallygate.core.git import GitFailed, git_version
from tallygate.core.policy import POLICY_FILE
from tallygate.core.progress import working
from tallygate.core.sandbox import SandboxUnavailable, why_unavailable
from tallygate.core.snapshot import entry_at
from tallygate.core.text import clip, counted
from tallygate.evidence.key_paths import signing_key_path
from tallygate.evidence.keys import load_signer
from tallygate.producers.rules.spec import parse_check
from tallygate.write.commit import identity_environment
from tallygate.write.ledger import rules_in_force
from tallygate.write.trial.compare import STEP_FAILED
from tallygate.write.trial.status import current_results
from tallygate.write.workspace import Operator, Workspace

_OLDEST_GIT = (2, 31)
_HANDSHAKE_SECONDS = 60
_NAME_A_TEST = f"Name one with --test, or as `test` under [write] in {POLICY_FILE}."

Status = Literal["ok", "warn", "fail"]
Found = tuple[Status, str, str]
"""How it stands, what was seen, and the remedy."""


@dataclass(frozen=True)
class Diagnosis:
    check: str
    status: Status
    detail: str
    remedy: str


def examine(folder: Path, operator: Operator) -> Iterator[Diagnosis]:
    """One failure does not stop the checks that do not depend on it."""
    yield _tried("git", _git)
    yield _tried("sandbox", lambda: _sandbox(operator))
    yield _tried("keys", lambda: _keys(operator))
    yield _tried("agents", _agents)
    with ExitStack() as stack:
        opened: list[Workspace] = []

        def repository() -> Found:
            opened.append(stack.enter_context(Workspace(folder, operator)))
            return _repository(opened[0])

        yield _tried("repository", repository)
        checks = {"policy": _policy, "hooks": _hooks, "tests": _tests, "server": _server}
        for name, check in checks.items() if opened else ():
            yield _tried(name, check, opened[0])


def _tried(name: str, check: Callable[..., Found], *arguments: object) -> Diagnosis:
    try:
        with working(f"checking {name}"):
            return Diagnosis(name, *check(*arguments))
    except Exception as error:
        told = explain(error)
        return Diagnosis(name, "fail", told.problem, told.remedy)


def _git() -> Found:
    numbers = tuple(map(int, re.findall(r"\d+", git_version())[:2]))
    if numbers < _OLDEST_GIT:
        return "fail", git_version(), "Install git {}.{} or newer.".format(*_OLDEST_GIT)
    return "ok", git_version(), ""


def _sandbox(operator: Operator) -> Found:
    if operator.no_sandbox:
        return "warn", "tests can read your files and use the network", "Leave out --no-sandbox."
    if reason := why_unavailable():
        raise SandboxUnavailable(reason)
    return "ok", "bubblewrap runs a command", ""


def _keys(operator: Operator) -> Found:
    path = signing_key_path(operator.key)
    if path is None:
        return "warn", "in CI, receipts are unsigned", "Name a key with --key or TALLYGATE_KEY."
    keyid = load_signer(path).public_key.keyid
    if path.stat().st_mode & 0o077:
        return "warn", f"other users can read {path}", f"Run `chmod 600 {path}`."
    return "ok", f"receipts are signed by {keyid:.16} ({path})", ""


def _agents() -> Found:
    if found := [name for name in HOSTS if shutil.which(name)]:
        return "ok", f"lockdown can start {' and '.join(found)}", ""
    remedy = "Install one for `tallygate lockdown`. Other agents can use `tallygate mcp`."
    return "warn", f"neither {' nor '.join(HOSTS)} is on the PATH", remedy


def _repository(workspace: Workspace) -> Found:
    with workspace.locked():
        tempfile.TemporaryFile(dir=workspace.root).close()
    try:
        workspace.repo.ask("var", "GIT_COMMITTER_IDENT", env=identity_environment())
    except GitFailed:
        return "fail", "git does not know who commits", "Set user.name and user.email in git."
    if workspace.repo.shallow:
        return "warn", "a shallow clone hides where lines came from", "`git fetch --unshallow`."
    return "ok", "; ".join([f"{workspace.root} can be written", *workspace.recovered]), ""


def _policy(workspace: Workspace) -> Found:
    repo, head = workspace.repo, workspace.head()
    policy, rules = workspace.policy(head), rules_in_force(repo, head)
    for rule in rules:
        if rule.check:
            parse_check(rule.check)
    committed = entry_at(repo, head, POLICY_FILE) if head else None
    if policy.source != "caller" and committed != entry_at(repo, workspace.tree(), POLICY_FILE):
        return "warn", f"{POLICY_FILE} has changes that do not count yet", "Commit it."
    source = {"default": "the default policy", "base": POLICY_FILE, "caller": "the named policy"}
    return "ok", f"{source[policy.source]}, and {counted(len(rules), 'rule')}", ""


def _hooks(workspace: Workspace) -> Found:
    present = scripts.installed_hooks(workspace.repo)
    if missing := [name for name in scripts.HOOKS if name not in present]:
        return "warn", f"git has no {' or '.join(missing)} hook", "Run `tallygate install git`."
    present += [
        host
        for host in settings.HOSTS
        if settings.has_hooks(host, "project", workspace.root)
        or settings.has_hooks(host, "user", workspace.root)
    ]
    return "ok", ", ".join(present), ""


def _tests(workspace: Workspace) -> Found:
    checks = current_results(workspace)["checks"]
    if not any(check["kind"] == "test" for check in checks):
        return "warn", "no test command was found, so writes land unverified", _NAME_A_TEST
    said, worst = [], None
    for check in checks:
        tests, command = check.get("tests", {}), f"`{clip(check['command'], 120)}`"
        tolerated = (tests.get("failed") and check["exitCode"] != STEP_FAILED) or (
            check["kind"] == "typecheck" and check["exitCode"] < 126
        )
        if "stopped" in check:
            return "fail", f"{command} hit its {check['stopped']} limit", "Raise --timeout."
        if check["exitCode"] and not tolerated:
            last = clip(check.get("output", "").rpartition("\n")[2])
            remedy = f"Make it pass offline, list folders it needs under [sandbox]. {_NAME_A_TEST}"
            return "fail", f"{command} exits with {check['exitCode']}: {last}", remedy
        if check["exitCode"]:
            worst = "What fails now is tolerated, and guards nothing until it is mended."
        elif check["kind"] == "test" and not tests:
            worst = worst or "Have it report each test (JUnit or TAP), so that lost tests show."
        counts = "{passed} passed, {failed} failed".format(**tests) if tests else ""
        said.append(f"{command}: {counts or 'exit ' + str(check['exitCode'])}")
    return "warn" if worst else "ok", "; ".join(said), worst or ""


def _server(workspace: Workspace) -> Found:
    """Started as lockdown would start it."""
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client

    command = server_command(workspace.root, workspace.operator)
    started = StdioServerParameters(command=command[0], args=command[1:], env=server_environment())

    with tempfile.TemporaryFile("w+") as errors:

        async def handshake() -> list[str]:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                async with Client(stdio_client(started, errlog=errors)) as client:
                    if (await client.call_tool("files", {"pattern": POLICY_FILE})).is_error:
                        raise RuntimeError("a call failed")
                    return [each.name for each in (await client.list_tools()).tools]

        try:
            return "ok", f"it answers, with {counted(len(asyncio.run(handshake())), 'tool')}", ""
        except Exception as error:
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2] or repr(error)
            raise CannotMeasure(
                f"the MCP server did not answer: {clip(said)}",
                "Run `tallygate mcp` here to see why, and reinstall tallygate if need be.",
            ) from error
