"""What the tools of one MCP server share."""

import functools
import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from tallygate.core.documents import Json
from tallygate.core.errors import explain
from tallygate.core.output import shown_document
from tallygate.write.refusal import REPLY_VERSION, Refusal
from tallygate.write.workspace import Workspace

Handler = Callable[..., Json | str]


@dataclass
class Session:
    """Tools run in threads. One that reads git objects opens a `Repo` of its own."""

    workspace: Workspace
    resources: ExitStack = field(default_factory=ExitStack)
    """Closed when the server stops."""

    @property
    def root(self) -> Path:
        return self.workspace.root


def tool(server: MCPServer, *, writes: bool = False) -> Callable[[Handler], Handler]:
    """Registers a function under its name, described by its docstring and annotations.

    It returns JSON or text. Whatever it raises reaches the agent as JSON with a remedy.
    """

    def register(handler: Handler) -> Handler:
        @functools.wraps(handler)
        def answer(**arguments: object) -> CallToolResult:
            try:
                return _result(handler(**arguments), is_error=False)
            except Refusal as refusal:
                return _result(refusal.to_json(), is_error=True)
            except Exception as error:
                told = explain(error)
                failure = {"schemaVersion": REPLY_VERSION, "status": "error"}
                failure |= {"message": told.problem, "remedy": told.remedy}
                return _result(failure | {"exitCode": told.exit_code}, is_error=True)

        server.add_tool(
            answer,
            description=" ".join((handler.__doc__ or "").split()),
            annotations=ToolAnnotations(read_only_hint=not writes, open_world_hint=False),
            structured_output=False,
        )
        return handler

    return register


def _result(reply: Json | str, *, is_error: bool) -> CallToolResult:
    reply = shown_document(reply)
    if not isinstance(reply, str):
        reply = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
    text = reply.encode("utf-8", "backslashreplace").decode()
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)
