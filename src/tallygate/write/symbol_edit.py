"""Replaces one declaration, or its body, and nothing around it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from tallygate.analysis.symbols import Symbol, named, symbols_in
from tallygate.analysis.syntax import Source
from tallygate.write.refusal import Refusal
from tallygate.write.reparse import faults_in, require_parses
from tallygate.write.textfile import TextFile

ABSENT = "absent"


def source_of(file: TextFile) -> Source:
    if source := file.parse():
        return source
    raise Refusal(
        "language_unsupported",
        f"tallygate knows no symbols in {file.path}",
        "Address it by string or by line instead.",
    )


def find_symbol(path: str, symbols: list[Symbol], ref: str) -> Symbol:
    found = named(symbols, ref)
    if len(found) > 1:
        choices = ", ".join(each.ref for each in found[:20])
        raise Refusal(
            "symbol_ambiguous", f"{path} has several symbols '{ref}'", f"Name one of {choices}."
        )
    if not found:
        close = get_close_matches(ref, [each.ref for each in symbols], 1)
        guess = "".join(f"Did you mean '{each}'? " for each in close)
        raise Refusal(
            "symbol_not_found", f"{path} has no symbol '{ref}'", f"{guess}See the file's outline."
        )
    return found[0]


def edit_symbol(file: TextFile, ref: str, base_hash: str, text: str | None) -> TextFile:
    """`text` is the whole declaration or only its body. None deletes the symbol."""
    symbols = symbols_in(source_of(file))
    if base_hash == ABSENT and text is not None:
        return _append(file, symbols, ref, text)
    symbol = find_symbol(file.path, symbols, ref)
    if symbol.hash != base_hash.lower():
        raise Refusal(
            "stale_hash",
            f"{symbol.ref} in {file.path} is not the text that this edit was written against",
            "Read the symbol again, and redo the edit with its new hash.",
            file=file.path,
        )
    if text is None:
        return _delete(file, symbol)
    if not _holds_code(file, text.encode()) and "".join(text.split()) != "{}":
        raise Refusal(
            "placeholder_body",
            f"the new text of {symbol.ref} holds no code",
            "Send all of it. To remove the symbol, use op 'delete'.",
        )
    attempts = [*_as_declaration(file, symbol, text), *_as_body(file, symbol, text)]
    known, parsing = len(faults_in(file)), False
    for edited, whole in attempts:
        if len(faults_in(edited)) <= known:
            if _stays_inside(file, edited, symbol, whole):
                return edited
            parsing = True
    declares = re.search(rf"\b{re.escape(symbol.path.rpartition('.')[2])}\b", text.strip()[:200])
    if not parsing:
        require_parses(file, attempts[0 if declares else -1][0])
    raise Refusal(
        "body_escape",
        f"the new text is neither one declaration of {symbol.ref} nor its body",
        f"Send just that. Add other declarations in edits of their own, with hash '{ABSENT}'.",
    )


def _as_declaration(file: TextFile, symbol: Symbol, text: str) -> Iterator[tuple[TextFile, bool]]:
    margin = _margin(file, symbol.start)
    placed = _placements(file, text, margin)
    bare = [each for new in placed for each in _without_neighbours(file, symbol, new)]
    for new in dict.fromkeys(bare + placed):
        yield file.spliced(symbol.start, symbol.end, new), True


def _without_neighbours(file: TextFile, symbol: Symbol, new: bytes) -> Iterator[bytes]:
    """`read` gives whole lines, so the text may repeat what shares them, such as a comma."""
    before = file.data[: symbol.start].rpartition(b"\n")[2].lstrip()
    after = file.data[symbol.end :].partition(b"\n")[0].rstrip()
    new = new.removeprefix(before)
    separator = after[:1] if after.startswith((b",", b";")) else b""
    yield from (new.removesuffix(each) for each in (after, separator) if new.endswith(each))


def _as_body(file: TextFile, symbol: Symbol, text: str) -> Iterator[tuple[TextFile, bool]]:
    if (body := symbol.body) is None:
        return
    margin, newline = _margin(file, symbol.start), file.line_end
    old = file.data[body.start_byte : body.end_byte]
    is_suite = body.type == "block" and source_of(file).language.indented
    if not is_suite and (text.lstrip().startswith("{") or not old.startswith(b"{")):
        for new in _placements(file, text, margin):
            yield file.spliced(body.start_byte, body.end_byte, new), False
        return
    first = body.named_children[0] if body.named_children else body
    inner = _margin(file, first.start_byte)
    inner = inner if len(inner) > len(margin) else margin + (b"\t" if b"\t" in margin else b"    ")
    for new in _placements(file, text, inner):
        if is_suite:
            colon = next(each for each in symbol.node.children if each.type == ":")
            # A comment beside the signature is not part of the body.
            line_end = file.data.find(newline, colon.end_byte, body.start_byte)
            start = line_end if line_end >= 0 else colon.end_byte
            yield file.spliced(start, body.end_byte, newline + inner + new), False
        else:
            block = b"{" + newline + inner + new + newline + margin + b"}"
            yield file.spliced(body.start_byte, body.end_byte, block), False


def _placements(file: TextFile, text: str, margin: bytes) -> list[bytes]:
    """The text with its first line bare, as it may have been meant: likeliest first."""
    first, *rest = re.sub(rb"\A\s*\n", b"", file.adopt(text)).rstrip().split(file.line_end)
    given = first[: len(first) - len(first.lstrip())]
    as_is = file.line_end.join([first.lstrip(), *rest])
    if given == margin:
        return [as_is]
    literal = _continued_literals(TextFile(file.path, as_is))
    moved = [
        line if number in literal or not line.strip() else margin + line.removeprefix(given)
        for number, line in enumerate(rest, 1)
    ]
    shifted = file.line_end.join([first.lstrip(), *moved])
    # Copied from the first token on, the later lines have the file's indentation already.
    depths = [
        len(line) - len(line.lstrip())
        for number, line in enumerate(rest, 1)
        if line.strip() and number not in literal
    ]
    opens_suite = first.partition(b"#")[0].rstrip().endswith(b":")
    in_place = not given and min(depths, default=0) >= len(margin) + opens_suite
    return [as_is, shifted] if in_place else [shifted, as_is]


def _continued_literals(fragment: TextFile) -> set[int]:
    """Rows that start inside a string, whose value indenting would change. Not docstrings."""
    rows: set[int] = set()
    pending = [source_of(fragment).tree.root_node]
    while pending:
        node = pending.pop()
        if node.end_point[0] == node.start_point[0]:
            continue
        if "string" not in node.type or node.type == "concatenated_string":
            pending += node.children
        elif not (node.parent and node.parent.type == "expression_statement"):
            rows.update(range(node.start_point[0] + 1, node.end_point[0] + 1))
    return rows


def _stays_inside(old: TextFile, new: TextFile, symbol: Symbol, whole: bool) -> bool:
    """Whether the new text and what it completes are exactly one symbol."""
    end = symbol.end + len(new.data) - len(old.data)
    source = source_of(new)
    for each in symbols_in(source):
        if each.start < symbol.start or each.end > end:
            continue
        around = new.data[symbol.start : each.start] + b"\n" + new.data[each.end : end]
        alone = not _holds_code(new, around) and b"}" not in around
        if whole:
            # A class's body may be one method, and a function's one assignment.
            renamed = each.node.type == symbol.node.type
            return alone and (each.path == symbol.path or renamed)
        return alone and each.path == symbol.path and not _declares_itself(source, each)
    return False


def _holds_code(file: TextFile, fragment: bytes) -> bool:
    """Anything but comments, braces and semicolons."""
    code, pending = bytearray(fragment), [source_of(TextFile(file.path, fragment)).tree.root_node]
    while pending:
        node = pending.pop()
        if node.type.endswith("comment"):
            code[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
        else:
            pending += node.children
    return bool(code.strip(b" \t\r\n{};"))


def _declares_itself(source: Source, symbol: Symbol) -> bool:
    """A faulty declaration must not pass as a body that happens to parse."""
    inner = f"{symbol.path}.{symbol.path.rpartition('.')[2]}"
    return any(
        each.path == inner and each.node.type == symbol.node.type for each in symbols_in(source)
    )


def _append(file: TextFile, symbols: list[Symbol], ref: str, text: str) -> TextFile:
    """After the last member of its owner, or else at the end of the file."""
    if any(ref in (each.ref, each.path) for each in symbols):
        raise Refusal(
            "stale_hash",
            f"{file.path} has a symbol '{ref}' already",
            "Read it, and give its hash to replace it.",
            file=file.path,
        )
    path = re.split(r"[(@]", ref)[0]
    owner = path.rpartition(".")[0]
    members = [each for each in symbols if owner and each.path.rpartition(".")[0] == owner]
    at, margin = len(file.data.rstrip()), b""
    if members:
        at, margin = _line_end_after(file, members[-1].end), _margin(file, members[-1].start)
    blank_lines = 2 if source_of(file).language.indented and not margin else 1
    gap = file.line_end * (blank_lines + 1) if at else b""
    ending = b"" if file.data[at:] else file.line_end
    edited = file.spliced(at, at, gap + margin + _placements(file, text, margin)[0] + ending)
    require_parses(file, edited)
    if not any(each.path == path and each.start >= at for each in symbols_in(source_of(edited))):
        raise Refusal(
            "symbol_not_found",
            f"the new text, added to {file.path}, would not declare '{ref}'",
            "Send the whole declaration. To fill an empty class, replace the class.",
        )
    return edited


def _delete(file: TextFile, symbol: Symbol) -> TextFile:
    end = symbol.end + _owns_separator(file, symbol)
    before, after = file.data[: symbol.start], file.data[end:]
    if before.rpartition(b"\n")[2].strip() or after.partition(b"\n")[0].strip():
        return file.spliced(symbol.start, end, b"")
    start = before.rfind(b"\n") + 1
    blank = after[: len(after) - len(after.lstrip())]
    follows = after.strip() and _margin(file, end + len(blank)) == before[start:]
    if follows or not before.strip():
        return file.spliced(start, end + blank.rfind(b"\n") + 1, b"")
    return file.spliced(len(before.rstrip()), end, b"")


def _owns_separator(file: TextFile, symbol: Symbol) -> bool:
    """A comma in a list, or the semicolon of a class's field. Not one that ends a statement."""
    mark = source_of(file).tree.root_node.descendant_for_byte_range(symbol.end, symbol.end + 1)
    if mark is None or mark.parent is None:
        return False
    return mark.type == "," or (mark.type == ";" and mark.parent.type == "class_body")


def _margin(file: TextFile, offset: int) -> bytes:
    line = file.data[file.data.rfind(b"\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _line_end_after(file: TextFile, offset: int) -> int:
    rest = file.data[offset:].partition(b"\n")[0].removesuffix(b"\r")
    return offset if b"}" in rest else offset + len(rest)
