"""Regular expressions and tree-sitter queries from the ledger, neither of which can hang."""

import re
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import re2
import tree_sitter

from tallygate.analysis.language import Language
from tallygate.analysis.syntax import LANGUAGES, Source, grammar_of
from tallygate.core.errors import CannotMeasure, UsageError

MAX_QUERY_BYTES = 4096
MAX_CAPTURES = 8
_QUERY_SECONDS = 10
_MATCH_STATES = 65_535

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|;[^\n]*|[#.][\w-]+[?!]')
_BUILT_IN = {"eq?", "not-eq?", "any-eq?", "any-not-eq?", "any-of?", "not-any-of?"}
_MATCHING = {"match?", "not-match?", "any-match?", "any-not-match?"}
_MATCH_ARGUMENT = re.compile(r'match\?\s+@[\w.-]+\s+"((?:\\.|[^"\\])*)"')


@cache
def regex(pattern: str) -> Any:
    """RE2, in which `^` and `$` match at each line."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        said = error.args[0].decode() if isinstance(error.args[0], bytes) else error.args[0]
        raise UsageError(
            f"'{pattern}' is not a regular expression: {said}",
            "Use RE2 syntax, which has no lookaround and no backreferences.",
        ) from error


def require_query(text: str) -> None:
    how = "Capture what is forbidden as @violation, such as q:(global_statement) @violation."
    if len(text.encode()) > MAX_QUERY_BYTES:
        raise UsageError(f"a query holds at most {MAX_QUERY_BYTES} bytes", "Split the rule.")
    queries = [query for language in LANGUAGES if (query := _compiled(text, language))]
    if not queries:
        raise UsageError("the query fits the grammar of no language", f"Check node names. {how}")
    names = [queries[0].capture_name(index) for index in range(queries[0].capture_count)]
    if "violation" not in names or len(names) > MAX_CAPTURES:
        raise UsageError(f"a query has @violation, and at most {MAX_CAPTURES} captures", how)
    for pattern in _MATCH_ARGUMENT.findall(text):
        regex(re.sub(r"\\([^nrt])", r"\1", pattern))


def query_matches(text: str, source: Source) -> Iterator[tree_sitter.Node]:
    """Nothing in a language whose grammar the query does not fit."""
    if not (query := _compiled(text, source.language)):
        return
    deadline = time.monotonic() + _QUERY_SECONDS
    cursor = tree_sitter.QueryCursor(query, match_limit=_MATCH_STATES)
    found = cursor.matches(source.tree.root_node, _holds, lambda _: time.monotonic() > deadline)
    if time.monotonic() > deadline or cursor.did_exceed_match_limit:
        raise CannotMeasure("the query did not finish", "Make it more specific.")
    for _, captures in found:
        yield from captures.get("violation", [])


@cache
def _compiled(text: str, language: Language) -> tree_sitter.Query | None:
    try:
        return tree_sitter.Query(grammar_of(language), _TOKEN.sub(_diverted, text))
    except tree_sitter.QueryError:
        return None


def _diverted(token: re.Match[str]) -> str:
    """The binding would give `#match?` to Python's engine, which backtracks."""
    name = token[0][1:]
    if token[0][0] in '";' or name in _BUILT_IN:
        return token[0]
    if name not in _MATCHING:
        known = ", ".join(f"#{each}" for each in sorted(_BUILT_IN | _MATCHING))
        raise UsageError(f"queries have no predicate #{name}", f"Choose from {known}.")
    return f"#re2-{name}"


def _holds(
    predicate: str, args: list[Any], pattern_index: int, captures: dict[str, list[tree_sitter.Node]]
) -> bool:
    if [kind for _, kind in args] != ["capture", "string"]:
        return True
    pattern = regex(args[1][0])
    answers = [
        bool(pattern.search(node.text or b"")) != ("not-" in predicate)
        for node in captures.get(args[0][0], [])
    ]
    return any(answers) if "any-" in predicate else all(answers)
