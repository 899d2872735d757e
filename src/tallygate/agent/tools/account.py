"""The tool with which an agent checks what it is about to say of its work."""

from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

from tallygate.agent.account import audit_with
from tallygate.agent.session import Session, tool
from tallygate.core.documents import Json
from tallygate.core.git import Repo
from tallygate.core.snapshot import uncommitted_change

_GRAMMAR = "tallygate/references/account.md"


def register(server: MCPServer, session: Session) -> None:
    @tool(server)
    def account(
        text: Annotated[str, Field(description="Markdown. Empty, to get the format")],
        base: Annotated[str | None, Field(description="Where your work began; else HEAD")] = None,
    ) -> Json | str:
        """Check your summary before you hand it in. Each statement comes back confirmed,
        contradicted or unchecked. Runs the tests if the policy asks."""
        from importlib.resources import files

        if not text.strip():
            return files("tallygate.agent.skill").joinpath(_GRAMMAR).read_text("utf-8")
        with Repo(session.root) as repo:
            change = uncommitted_change(repo, worktree=True, base=base)
            policy = session.workspace.operator.policy
            verdict = audit_with(change, text, ["account"], policy).verdict
        statements = [
            {key: each[key] for key in ("outcome", "said", "found")}
            for each in verdict.get("account", ())
        ]
        return {key: verdict[key] for key in ("verdict", "notEvaluated")} | {
            "statements": statements
        }
