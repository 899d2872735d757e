"""The tool that gates a report of security claims."""

from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

from tallygate.agent.session import Session, tool
from tallygate.core.documents import Json
from tallygate.core.sandbox import policy_folders

_GRAMMAR = "tallygate/references/report.md"


def register(server: MCPServer, session: Session) -> None:
    @tool(server)
    def gate(
        report: Annotated[str, Field(description="Markdown or JSON. Empty, to get the format")],
        strict: Annotated[bool, Field(description="Demand proof of each verdict")] = False,
    ) -> Json | str:
        """Hold a report's security claims against the repository, and run its proofs in the
        sandbox. Each finding gets the level that it earned, or the reasons for its downgrade."""
        from importlib.resources import files

        from tallygate.gates.claims.report import Settings, gate_report
        from tallygate.producers.claims.measure import PROOF_SECONDS

        if not report.strip():
            return files("tallygate.agent.skill").joinpath(_GRAMMAR).read_text("utf-8")
        workspace = session.workspace
        policy = workspace.policy(workspace.head())
        settings = Settings(
            verify=True,
            # The agent writes these commands, so they never run unconfined.
            allow_exec=not workspace.operator.no_sandbox,
            strict=strict,
            seconds=policy.setting("claims", "seconds", PROOF_SECONDS),
            read_only=policy_folders(policy, session.root),
        )
        return gate_report(report, session.root, settings).to_json()
