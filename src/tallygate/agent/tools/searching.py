"""Tools that search, and certify what they covered."""

import threading
from typing import Annotated, Literal

from mcp.server import MCPServer
from pydantic import Field

from tallygate.agent.session import Session, tool
from tallygate.core.documents import Json
from tallygate.search.pages import PAGE_MATCHES, page
from tallygate.search.query import Query, Scope
from tallygate.search.searcher import Searcher

Folder = Annotated[str, Field(description="A folder or file, from the root")]
Globs = Annotated[list[str] | None, Field(description="File patterns, as in .gitignore")]
Revision = Annotated[str | None, Field(description="A commit, instead of the working tree")]
Cursor = Annotated[str | None, Field(description="`nextCursor` of the same query's last page")]
Limit = Annotated[int, Field(ge=1, le=1000)]


def register(server: MCPServer, session: Session) -> None:
    opening = threading.Lock()
    opened: list[Searcher] = []

    def searcher() -> Searcher:
        with opening:
            if not opened:
                opened.append(session.resources.enter_context(Searcher(session.root, watch=True)))
        return opened[0]

    @tool(server)
    def search(
        pattern: str,
        regex: bool = False,
        ignore_case: bool = False,
        kinds: list[Literal["code", "comment", "string"]] | None = None,
        dir: Folder = "",
        globs: Globs = None,
        excludes: Globs = None,
        rev: Revision = None,
        cursor: Cursor = None,
        limit: Limit = PAGE_MATCHES,
    ) -> Json:
        """Find the lines that hold a literal, or with `regex` an RE2 pattern, in the files that
        git does not ignore. Say that something occurs nowhere else only if `complete` is true;
        otherwise there are more pages, or `certificate.skipped` names files not searched."""
        scope = Scope((dir,), tuple(globs or ()), tuple(excludes or ()))
        query = Query(pattern, regex, ignore_case, tuple(kinds or ()), scope)
        return page(searcher().search(query, rev or None), cursor, limit)

    @tool(server)
    def find(pattern: str, rev: Revision = None, cursor: Cursor = None) -> Json:
        """Find a literal in any letter case, in every file. The reply is that of `search`."""
        return page(searcher().search(Query(pattern, ignore_case=True), rev or None), cursor)
