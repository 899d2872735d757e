"""One fact for each scenario or background, and for each syntax error."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from gherkin.errors import CompositeParserException, ParserError
from gherkin.parser import Parser
from gherkin.token_scanner import TokenScanner

from tallygate.core.documents import Json
from tallygate.core.edits import Edit, overlaps, within_limit
from tallygate.core.facts import AnyFact, Detail, Evidence, FactReport, Kind, NoDetail
from tallygate.core.secrets import redact
from tallygate.core.text import clip, counted, decode
from tallygate.producers.gherkin.facts import (
    BACKGROUND,
    NO_SCENARIO,
    SCENARIO,
    SYNTAX_ERROR,
    Block,
    Step,
)


def measure(edits: Iterable[Edit]) -> FactReport:
    report, count = FactReport(), 0
    for edit in within_limit(edits, report, "gherkin"):
        report.facts += _facts(edit)
        count += 1
    report.evaluated.append({"kind": "gherkin", "count": count})
    return report


def _facts(edit: Edit) -> Iterator[AnyFact]:
    command = f"tallygate harness gherkin-lint --path {shlex.quote(posixpath.join('.', edit.path))}"

    def fact(kind: Kind[Detail], statement: str, line: int, detail: Detail) -> AnyFact:
        return kind.fact(statement, Evidence(edit.path, line), command, detail, method="static")

    # Older scanners open a file if their text is a path, which a last line end rules out.
    text = re.sub(r"\r\n?", "\n", decode(edit.data)) + "\n"
    try:
        feature: Any = Parser().parse(TokenScanner(text)).get("feature")
    except ParserError as error:
        first: Any = error.errors[0] if isinstance(error, CompositeParserException) else error
        said = clip(redact(re.sub(r"^\(\d+:\d+\): ", "", str(first))))
        yield fact(SYNTAX_ERROR, said, max(first.location["line"], 1), NoDetail())
        return
    blocks = list(_blocks(feature["children"], False)) if feature else []
    if not blocks:
        yield fact(NO_SCENARIO, "the file has no scenario", 1, NoDetail())
    touched = edit.touched_lines() if edit.before else None
    for kind, block, has_background in blocks:
        line, steps = block["location"]["line"], list(_steps(block, touched))
        end = max([line, *(step["line"] for step in steps)])
        detail: Block = {
            "name": redact(block["name"]),
            "steps": steps,
            "hasBackground": has_background,
            "changed": touched is None or overlaps(touched, line, end, open_ended=True),
        }
        statement = f"{kind} '{detail['name']}' has {counted(len(steps), 'step')}"
        yield fact(SCENARIO if kind == "scenario" else BACKGROUND, statement, line, detail)


def _blocks(children: list[Json], has_background: bool) -> Iterator[tuple[str, Json, bool]]:
    has_background |= any("background" in child for child in children)
    for child in children:
        ((kind, block),) = child.items()
        if kind == "rule":
            yield from _blocks(block["children"], has_background)
        else:
            yield kind, block, has_background


def _steps(block: Json, touched: set[float] | None) -> Iterator[Step]:
    for step in block["steps"]:
        line = step["location"]["line"]
        yield {
            "line": line,
            "keyword": step["keyword"].strip(),
            "type": step["keywordType"].lower(),
            "text": redact(step["text"]),
            "changed": touched is None or line in touched,
        }
