"""Ruby's and PHPUnit's configuration as keys and values."""

import re
from collections.abc import Iterator
from typing import Any

from tallygate.analysis.conditions import truth
from tallygate.analysis.dialects import links
from tallygate.analysis.terms import NOTHING, Definition, Term
from tallygate.analysis.values import number, substitute


def ruby_settings(module: Term) -> dict[str, list[str]]:
    """Each call and assignment by its last name, with its keywords after a dot.

    `minimum_coverage line: 90` gives `minimum_coverage.line`, wherever it stands.
    """
    found: dict[str, list[str]] = {}
    for key, value in _statements(module, {}):
        found.setdefault(key, []).append(value)
    return found


def _statements(term: Term, values: dict[str, Term]) -> Iterator[tuple[str, str]]:
    if term.op == "assign" and term.kids[0].op == "name":
        values[term.kids[0].text] = substitute(term.kids[1], values)
    elif term.op in ("assign", "update") or (term.op, term.text) == ("bin", "<<"):
        yield from _given(term.kids[0].last_name, substitute(term.kids[-1], values))
    elif term.op == "call":
        plain = [each for each in term.kids[1:] if not isinstance(each, Definition)]
        name = term.dotted if term.dotted == "SimpleCov.start" else term.last_name
        yield from [] if plain and name == term.last_name else [(name, "true")]
        for each in (substitute(each, values) for each in plain):
            yield from _given(name, each)
        for each in term.kids[1:]:
            yield from _statements(each.body, values) if isinstance(each, Definition) else ()
    elif term.op == "if":
        holds = truth(substitute(term.kids[0], values))
        for branch in term.kids[1:] if holds is None else [term.kids[2 - holds]]:
            yield from _statements(branch, values)
    elif term.op in ("block", "try", "class"):
        for kid in term.kids:
            yield from _statements(kid, values)


def _given(key: str, value: Term) -> Iterator[tuple[str, str]]:
    if value.op in ("kw", "pair"):
        name = value.text or value.kids[0].text
        # In `filter_run_excluding slow: true` the keyword is what is filtered.
        is_filter = key.startswith("filter_")
        yield from [(key, name)] if is_filter else _given(f"{key}.{name}", value.kids[-1])
    elif value.op in ("list", "map") or (value.op == "index" and value.kids[0].last_name != "ENV"):
        for kid in value.kids[value.op == "index" :]:
            yield from _given(key, kid)
    elif (value.op, value.text) == ("bin", "-"):
        yield from _given(key, value.kids[0])
        yield from _given("exclude", value.kids[1])
    elif value.op == "call":
        for link in links(value):
            # `ENV.fetch("FLOOR", 90)` is 90 unless someone says otherwise.
            given = link.arguments[1:] if link.last_name == "fetch" else link.arguments
            for each in [link] if link.op in ("index", "list", "str") else given:
                yield from _given("exclude" if link.last_name == "exclude" else key, each)
    elif value is not NOTHING:
        size = number(value)
        yield key, f"{size:g}" if size is not None else value.text or value.key


def phpunit_settings(root: Any) -> dict[str, list[str]]:
    """The root's attributes, and each path or group under the tags that lead to it."""
    found = {name: [value] for name, value in root.attrib.items()}
    default = root.get("defaultTestSuite", "").split(",")
    found.pop("defaultTestSuite", None)

    def read(element: Any, above: str) -> None:
        is_passed_over = any(default) and element.get("name") not in default
        if element.tag == "testsuite" and is_passed_over:
            return
        text = re.sub(r"^\./|/$", "", (element.text or "").strip())
        suffix = element.get("suffix", "Test.php")
        if "testsuite" in above and element.tag == "directory" and suffix not in "Test.php":
            text = f"{text}/**/*{suffix}"
        if text:
            is_path = element.tag in ("directory", "file")
            found.setdefault(above if is_path else f"{above}.{element.tag}", []).append(text)
        for child in element:
            read(child, f"{above}.{element.tag}".lstrip("."))

    for child in root:
        read(child, "")
    return found
