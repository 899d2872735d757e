"""The commands that try an edit: the operator's, else the policy's, else those detected."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tallygate.core.policy import Policy
from tallygate.runner.commands import CommandRunner
from tallygate.runner.detect import Detection
from tallygate.runner.setup import Setup
from tallygate.write.proposal import FileEdit
from tallygate.write.workspace import Workspace

Kind = Literal["test", "typecheck"]


@dataclass(frozen=True)
class Command:
    kind: Kind
    text: str
    source: Literal["operator", "policy", "detected"]


def commands_for(
    workspace: Workspace, policy: Policy, head: str | None, tree: str
) -> list[Command]:
    """Typechecks, then tests. An empty command switches its kind off."""
    project = Detection(workspace.repo, [head, tree] if head else [tree])
    shared = policy.document.get("tests", {}).get("command")
    configured = ({"test": shared} if shared else {}) | policy.document.get("write", {})
    kinds: tuple[Kind, ...] = ("typecheck", "test")
    commands = []
    for kind in kinds:
        if (named := getattr(workspace.operator, kind)) is not None:
            commands.append(Command(kind, named, "operator"))
        elif kind in configured:
            commands.append(Command(kind, configured[kind], "policy"))
        else:
            found = project.tests() if kind == "test" else project.typechecks()
            commands += [Command(kind, text, "detected") for text in found]
    return [command for command in commands if command.text.strip()]


def runner_for(
    workspace: Workspace, policy: Policy, edits: Sequence[FileEdit] = ()
) -> CommandRunner:
    """Runs commands on the working tree, with the edits laid over it."""
    operator = workspace.operator
    setup = Setup.by_policy(
        workspace.root, policy, isolated=not operator.no_sandbox, seconds=operator.timeout
    )
    files = {file.path: file.new for file in edits}
    return CommandRunner(replace(setup, overlay=not operator.copy), workspace.root, files)
