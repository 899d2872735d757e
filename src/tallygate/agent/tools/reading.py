"""Tools that show the working tree and its rules."""

import os
from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

from tallygate.agent.session import Session, tool
from tallygate.core.documents import Json, without_empty
from tallygate.core.git import Repo
from tallygate.core.paths import matches
from tallygate.core.text import from_git
from tallygate.write import reading
from tallygate.write.confine import installed_packages, readable
from tallygate.write.ledger import rules_in_force

_PAGE = 500

File = Annotated[str, Field(description="Path from the root of the repository")]


def register(server: MCPServer, session: Session) -> None:
    def rules_for(path: str | None) -> list[Json]:
        with Repo(session.root) as repo:
            found = rules_in_force(repo, repo.find("HEAD"))
        return [dict(rule.to_json()) for rule in found if path is None or rule.covers(path)]

    @tool(server)
    def files(pattern: str = "", offset: Annotated[int, Field(ge=0)] = 0) -> Json:
        """List the project's files. `pattern` is as in .gitignore, such as `src/` or `*.py`."""
        excluded = (f"--exclude={each}" for each in installed_packages(session.root))
        listed = session.workspace.repo.ask("ls-files", "-zco", "--exclude-standard", *excluded)
        paths = [
            path
            for path in sorted(set(from_git(listed).split("\0")[:-1]))
            if pattern in ("", ".") or matches([pattern.removeprefix("./")], path)
            if os.path.lexists(session.root / path)
        ]
        more = {"nextOffset": offset + _PAGE} if paths[offset + _PAGE :] else {}
        return {"total": len(paths), "files": paths[offset : offset + _PAGE]} | more

    @tool(server)
    def outline(file: File, offset: Annotated[int, Field(ge=0)] = 0) -> Json:
        """List a file's symbols with their lines and hashes, and the rules that cover it.
        For Python, JavaScript, TypeScript, Go, Rust, Java, Kotlin, C#, C, C++, Ruby, PHP, Zig
        and Bats."""
        found = reading.outline(session.root, file)
        symbols = found["symbols"]
        more = {"nextOffset": offset + _PAGE} if symbols[offset + _PAGE :] else {}
        page = {"symbols": symbols[offset : offset + _PAGE]}
        return found | page | more | without_empty(rules=rules_for(found["file"]))

    @tool(server)
    def read(
        file: File,
        symbol: str | None = None,
        line_start: int | None = None,
        line_end: int | None = None,
    ) -> Json:
        """Read a symbol, some lines or a whole file. `hash` is the file's, and `symbolHash` is
        what an edit of the symbol quotes. If `nextLine` is given, there is more. Secrets read
        as `[redacted …]`; edit around them."""
        return reading.read(session.root, file, symbol, line_start, line_end)

    @tool(server)
    def rules(file: str | None = None) -> Json:
        """List the project's rules, or those that cover a file. Only a person can change them."""
        return {"rules": rules_for(readable(session.root, file) if file else None)}
