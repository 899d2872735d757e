"""What came of one of a claim's commands."""

import re
from dataclasses import dataclass

from tallygate.core.errors import EXIT_BLOCKED
from tallygate.core.sandbox import Run
from tallygate.core.text import clip, decode
from tallygate.producers.claims.running.git import GitQuery
from tallygate.producers.claims.running.own import OwnQuery

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Outcome:
    words: list[str]
    query: GitQuery | OwnQuery | None
    """None for foreign code."""
    run: Run

    @property
    def output(self) -> str:
        # A query's warnings repeat its arguments, so they are not its answer.
        answered = self.query is not None and self.run.exit_code in (0, EXIT_BLOCKED)
        return _text(self.run.stdout) if answered else _text(self.run.stdout, self.run.stderr)

    @property
    def clean(self) -> bool:
        """`tallygate history` exits 10 when it has found something."""
        blocked = isinstance(self.query, OwnQuery) and self.run.exit_code == EXIT_BLOCKED
        return self.run.ok or blocked

    def shows(self, expected: str) -> bool:
        # A traceback quotes the script, and with it the text that the script would print.
        return holds(self.output if self.clean else _text(self.run.stdout), expected)

    @property
    def printed(self) -> str:
        """Ends a sentence on what it did not print."""
        printed = clip(" ".join(self.output.split()), 120)
        return f"; it printed `{printed}`" if printed else ""

    @property
    def ending(self) -> str:
        said = self.output.strip().splitlines()
        errors = [line for line in said if re.search("error|fatal", line, re.IGNORECASE)]
        last = f": {clip((errors or said)[-1].strip(), 160)}" if said else ""
        return self.run.ending + last


def _text(*streams: bytes) -> str:
    return _COLOUR.sub("", "\n".join(map(decode, streams)))


def holds(output: str, expected: str) -> bool:
    output, text = " ".join(output.split()), " ".join(expected.split())
    quoted = len(text) > 2 and text[0] + text[-1] in ('""', "''", "“”")
    return (text[1:-1] if quoted else text) in output
