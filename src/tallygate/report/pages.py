"""The HTML page, and Markdown for a pull request."""

import re
from functools import cache
from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tallygate.core.documents import Json
from tallygate.core.text import counted, printable
from tallygate.report import marked, wording
from tallygate.report.questions import Facts
from tallygate.report.review import Review

# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_LIMIT = 60_000
_LONGEST_LIST = 20


def markdown_text(text: str) -> str:
    """No markup, and no mention, reference or link, which escaping alone does not stop."""
    escaped = re.sub(r"([\\`*_{}\[\]<>()#+!|~&$@:=-]|(?<=www)\.)", r"\\\1", printable(text))
    return re.sub(r"(\\[@#.]|\\:(?=\S))", r"\1&#8203;", escaped)


def markdown_tagged(text: str) -> str:
    """For the inside of a `<code>` tag, where Markdown's escapes do not work."""
    return str(escape(printable(text)))


def markdown_code(text: str) -> str:
    text = printable(text)
    ticks = "`" * (_longest_run(text) + 1)
    return f"{ticks} {text} {ticks}"


def markdown_block(lines: list[str], language: str) -> str:
    text = "\n".join(map(printable, lines))
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


@cache
def templates(html: bool) -> Environment:
    """Other HTML reports extend `page.html`."""

    def shown(value: object) -> object:
        # Markup that a macro made is a subclass, and has been through this already.
        return printable(value) if html and type(value) is str else value

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=html,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"wording": wording, "counted": counted}
    environment.globals |= {"legend": marked.LEGEND, "signs": marked.SIGNS}
    environment.filters |= {"text": markdown_text, "code": markdown_code, "block": markdown_block}
    environment.filters["tagged"] = markdown_tagged
    return environment


def html_report(verdict: Json, facts: Facts, web: str = "") -> str:
    review = Review(verdict, facts, web)
    anchors = {
        (file.path, line.number): f"#f{at}-{line.number}"
        for at, file in enumerate(review.files, 1)
        for line in file.lines
    }

    def anchor(finding: Json) -> str:
        """With no forge to link to, a place leads to its line among the changed ones."""
        place = finding.get("headLocation", finding)
        return anchors.get((place["file"], place.get("line")), "")

    page = templates(html=True).get_template("audit.html")
    return page.render(verdict=verdict, review=review, anchor=anchor)


def markdown_report(verdict: Json, facts: Facts | None = None, web: str = "") -> str:
    """Each of its lists is shortened until the whole fits into a comment."""
    page = templates(html=False).get_template("audit.md")
    review, most = Review(verdict, facts, web), _LONGEST_LIST
    while True:
        text = page.render(verdict=verdict, review=review, most=most)
        if len(text) <= _MARKDOWN_LIMIT or not most:
            return text
        most = most * 2 // 3
