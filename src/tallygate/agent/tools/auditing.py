"""Tools that measure and judge. They run no foreign code."""

from typing import Annotated, Literal

from mcp.server import MCPServer
from pydantic import Field

from tallygate.agent.session import Session, tool
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.facts import FactReport
from tallygate.core.files import Folder
from tallygate.core.git import Repo
from tallygate.core.snapshot import uncommitted_change
from tallygate.flow import registry
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.write.confine import readable

_PAGE = 50

Base = Annotated[str | None, Field(description="Revision that the change starts from; else HEAD")]
Head = Annotated[str | None, Field(description="Revision where it ends; else the working tree")]


def register(server: MCPServer, session: Session) -> None:
    def audit_of(repo: Repo, base: str | None, head: str | None) -> Audit:
        if head:
            change = Change.between(repo, base, head)
        else:
            change = uncommitted_change(repo, worktree=True, base=base)
        return Audit.of(change, policy_file=session.workspace.operator.policy)

    @tool(server)
    def check(base: Base = None, head: Head = None) -> Json:
        """Run every gate on a change, by default the uncommitted work. The verdict is pass, block
        or incomplete. What `notEvaluated` lists was not looked at, and is not clean."""
        with Repo(session.root) as repo:
            verdict = run_in_process(audit_of(repo, base, head)).verdict
        gates = [
            {key: result[key] for key in ("gate", "status")}
            | ({"findings": result["findings"][:_PAGE]} if result["findings"] else {})
            | ({"moreFindings": rest} if (rest := len(result["findings"][_PAGE:])) else {})
            for result in verdict["gates"]
        ]
        return {key: verdict[key] for key in ("verdict", "subject", "notEvaluated")} | {
            "gates": gates
        }

    @tool(server)
    def facts(
        producer: Literal["history", "tests", "deps", "coverage"],
        names: Annotated[
            list[str] | None, Field(description="Packages for deps, functions for coverage")
        ] = None,
        coverage: Annotated[str | None, Field(description="Path of a coverage report")] = None,
        base: Base = None,
        head: Head = None,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> Json:
        """Get facts to cite, each with a command that derives it again. history: which commits
        added the lines that a change deletes. tests: what it does to the tests. deps: which
        versions the lockfiles pin. coverage: whether tests ever invoked a function."""
        if producer == "deps":
            report = _dependencies(session, names)
        elif producer == "coverage":
            report = _coverage(session, coverage, names)
        else:
            with Repo(session.root) as repo:
                report = audit_of(repo, base, head).produce(producer)
        document = report.to_json(producer, registry.producers()[producer].purpose)
        found = document["facts"]
        more = {"nextOffset": offset + _PAGE} if found[offset + _PAGE :] else {}
        return document | {"facts": found[offset : offset + _PAGE]} | more


def _dependencies(session: Session, names: list[str] | None) -> FactReport:
    from tallygate.producers.deps.lockfiles import read_lockfiles
    from tallygate.producers.deps.measure import measure_packages

    files = Folder(session.root)
    return measure_packages(*read_lockfiles(files, None), names or None, files)


def _coverage(session: Session, report: str | None, names: list[str] | None) -> FactReport:
    from tallygate.producers.coverage.measure import measure_symbols

    if not report or not names:
        raise UsageError("coverage facts need a report and functions", "Give coverage and names.")
    path = readable(session.root, report)
    flags = [f"--coverage={path}"]
    return measure_symbols(session.root / path, Folder(session.root), names, None, flags)
