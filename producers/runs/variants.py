"""Copies of tests, each with one literal a little different. One run tries hundreds of them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from tallygate.analysis.syntax import Source, parse
from tallygate.core.git import Tree
from tallygate.producers.runs.canaries import body_of, nodes_on
from tallygate.producers.tests.suites.model import Test
from tallygate.runner.statements import line_of

if TYPE_CHECKING:
    from tree_sitter import Node

STRINGS = ("string", "template_string", "interpreted_string_literal", "raw_string_literal")
NUMBERS = ("integer", "number", "int_literal", "float", "float_literal")
MOST = 240

_LISTS = ("list", "array", "literal_value")
_OPPOSITES = {"True": "False", "False": "True", "true": "false", "false": "true"}
# What slips past code that looks only at the start, the end or the first of several.
_TEXTS = ("", "a{}", "a/{}", "/{}", " {} ", "{}a", "{}\\n", "{}/a", "{0}{0}", "{0}  {0}")
_MARK = re.compile(r"Variant(\d+)x")
# A panic would end every test of the package.
_RECOVERY = 'defer func() {{ if recover() != nil {{ {}.Error("panic") }} }}();'

Replacement = tuple[int, int, str]


@dataclass(frozen=True)
class Variant:
    test: Test
    line: int
    was: str
    became: str
    """The line of the test, as it is and as the copy has it."""


@dataclass(frozen=True)
class Varied:
    files: dict[str, bytes | None]
    variants: list[Variant]

    def of(self, reported: str) -> Variant | None:
        """The variant that a runner names so."""
        found = _MARK.search(reported)
        return (
            self.variants[int(found[1])] if found and int(found[1]) < len(self.variants) else None
        )


def varied(
    tests: Sequence[Test], tree: Tree, hints: Collection[str] = (), *, mild: bool = False
) -> Varied:
    """`hints` are constants of the code. `mild` leaves out what a compiler may refuse."""
    sources = {path: parse(path, tree.read(path)) for path in {test.path for test in tests}}
    turns = [
        [(test, source, body, node, text) for text in _others(node, source, hints, mild)]
        for test in tests
        if (source := sources[test.path]) and (body := body_of(test, source))
        if _frame(test, body, "")
        for node in _inputs(body)
    ]
    chosen = [each for turn in zip_longest(*turns) for each in turn if each][:MOST]
    copies: dict[str, list[Replacement]] = {}
    variants = []
    for number, (test, source, body, node, text) in enumerate(chosen):
        data, whole, edit = source.data, _whole(body), (node.start_byte, node.end_byte, text)
        edits = [*_frame(test, body, f"Variant{number}x"), edit]
        copy = _edited(data, edits, whole.start_byte, whole.end_byte)
        margin = re.sub(r"\S.*", "", data[: whole.start_byte].rpartition(b"\n")[2].decode())
        # Without it, a line of JavaScript could be read as part of the one before.
        parting = ";" if source.language.family == "javascript" else ""
        place = whole.end_byte
        copies.setdefault(test.path, []).append((place, place, f"{parting}\n{margin}{copy}"))
        start = data.rfind(b"\n", 0, node.start_byte) + 1
        end = (data + b"\n").find(b"\n", node.end_byte)
        was, became = (" ".join(_edited(data, e, start, end).split()) for e in ([], [edit]))
        variants.append(Variant(test, line_of(node), was, became))
    files: dict[str, bytes | None] = {
        path: _edited(own.data, copies[path], 0, len(own.data)).encode()
        for path, own in sources.items()
        if own and path in copies
    }
    return Varied(files, variants)


def _edited(data: bytes, edits: Sequence[Replacement], start: int, end: int) -> str:
    parts = []
    for first, last, text in sorted(edits, key=lambda edit: edit[:2]):
        parts += [data[start:first].decode(), text]
        start = last
    return "".join([*parts, data[start:end].decode()])


def _whole(body: "Node") -> "Node":
    """All that declares the test: its decorators, or the call that registers it."""
    node = body.parent or body
    for holder in ("decorated_definition", "arguments", "call_expression", "expression_statement"):
        node = node.parent if node.parent and node.parent.type == holder else node
    return node


def _frame(test: Test, body: "Node", mark: str) -> list[Replacement]:
    """What makes a copy a test of its own. Empty if it cannot be copied."""
    function = body.parent or body
    if function.parent and function.parent.type == "arguments":
        title = function.parent.named_children[0]
        is_plain = title != function and _whole(body).type == "expression_statement"
        return [(title.start_byte, title.end_byte, f'"{mark}"')] if is_plain else []
    name = function.child_by_field_name("name")
    if name is None or not test.path.endswith((".py", ".go")):
        return []
    edits = [(name.end_byte, name.end_byte, mark)]
    if test.path.endswith(".go") and (parameters := test.function.parameters):
        start = body.start_byte + 1
        edits.append((start, start, _RECOVERY.format(parameters[0].kids[0].text)))
    return edits


def _inputs(body: "Node") -> "Iterator[Node]":
    """The literals of a test and of its table, but no key, position or text of a message."""
    whole = _whole(body)
    for node in nodes_on(whole, range(whole.start_point[0], whole.end_point[0] + 1)):
        parent = node.parent
        if parent is None or node.type not in (*STRINGS, *NUMBERS, *_LISTS, "true", "false"):
            continue
        is_first = parent.named_children[0] == node
        is_format = node.type == "interpreted_string_literal" and b"%" in (node.text or b"")
        is_aside = parent.type in (
            "expression_statement",
            "subscript",
            "index_expression",
            "array_type",
        )
        is_its_own = node.start_byte >= body.start_byte or _is_in_a_table(node)
        if is_its_own and not (is_aside or (is_first and (is_format or parent.type == "pair"))):
            yield node


def _is_in_a_table(node: "Node") -> bool:
    """A runner refuses the whole file for a table of the wrong shape, so only its cells vary."""
    inner = node
    while inner.parent and inner.parent.type not in ("decorator", "expression_statement"):
        call = inner.parent.parent
        if call and inner.parent.type in ("arguments", "argument_list"):
            callee = call.named_children[0].text or b""
            position = inner.parent.named_children.index(inner)
            if callee.endswith((b"parametrize", b"each")):
                is_table = position == callee.endswith(b"parametrize") and inner.type in _LISTS
                return is_table and node.type not in _LISTS
        inner = inner.parent
    return False


def _others(node: "Node", source: Source, hints: Collection[str], mild: bool) -> list[str]:
    text = source.text(node)
    if node.type in NUMBERS:
        found = _numbers(text, hints, mild, has_types=source.language.family == "go")
    elif node.type in _LISTS:
        items = [source.text(each) for each in node.named_children if each.type != "comment"]
        is_record = any(each.type == "keyed_element" for each in node.named_children)
        lists = () if is_record or mild else ([], items[::-1], items[:1], items + items[:1])
        found = [text[0] + ", ".join(each) + text[-1] for each in lists if each != items]
    elif quoted := re.fullmatch(r"""([rb]?(["']))(?!\2\2)(.*)\2""", text):
        opening, closing, inside = quoted.groups()
        texts = [each.format(inside) for each in _TEXTS]
        texts += [inside.swapcase(), inside[:1], inside[::-1]] if "\\" not in inside else []
        for digits in list(re.finditer(r"\d{1,9}", inside))[:2] if "\\" not in inside else ():
            others = _numbers(digits[0], hints, mild=False, has_types=True)
            texts += [
                inside[: digits.start()] + n.strip("()") + inside[digits.end() :]
                for n in others[:5]
            ]
        words = sorted(each for each in hints if re.fullmatch(r"[^\\'\"\n\d]{1,20}", each))
        found = [f"{opening}{each}{closing}" for each in (*texts, *words[:4])]
    else:
        found = [_OPPOSITES[text]] if text in _OPPOSITES else []
    return [each for each in dict.fromkeys(found) if each != text]


def _numbers(text: str, hints: Collection[str], mild: bool, *, has_types: bool) -> list[str]:
    plain = r"(0|[1-9]\d{0,8})(\.\d+)?"
    if not re.fullmatch(plain, text):
        return []
    value = float(text) if "." in text else int(text)
    near = sorted((e for e in hints if re.fullmatch(plain, e)), key=lambda e: abs(float(e) - value))
    near = [each for each in near if "." in text or "." not in each][:5]
    steps = [str(int(each) + step) for each in near if "." not in each for step in (1, -1)]
    if mild:
        others = [*near, str(value + 1), *steps, str(value * 2)]
        return [each for each in others if float(each) > 0]
    parts = [] if has_types and "." not in text else [str(value + 0.5)]
    found = ["0", *near, str(value * 10), f"-{text}", str(value + 1), *steps, *parts]
    found += [f"{sign}{value * 100 or 1000}" for sign in ("", "-")]
    return [f"({each})" if each[0] == "-" else each for each in found]
