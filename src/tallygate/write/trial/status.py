"""How the typechecks and tests stand, with no edit."""

from tallygate.core.documents import Json, without_empty
from tallygate.runner.results import FAILING, excerpt
from tallygate.write.trial.commands import commands_for, runner_for
from tallygate.write.trial.compare import described, tally
from tallygate.write.workspace import Workspace


def current_results(workspace: Workspace) -> Json:
    checks = []
    with workspace.locked():
        head = workspace.head()
        policy = workspace.policy(head)
        for command in commands_for(workspace, policy, head, workspace.tree()):
            with runner_for(workspace, policy).reporting(command.text, every_step=True) as trial:
                results = trial.results(command.text) or {}
            failures = described(each for each in results.values() if each.outcome in FAILING)
            explained = trial.run.ok or any(each["output"] for each in failures)
            checks.append(
                {"kind": command.kind, "command": command.text, "exitCode": trial.run.exit_code}
                | without_empty(
                    stopped=trial.run.exceeded,
                    tests=results and tally(results),
                    failures=failures,
                    output=None if explained else excerpt(trial.output),
                )
            )
    return {"checks": checks}
