"""Source code with other comments and another layout, and the same meaning."""

from tallygate.analysis.syntax import parse

# Each has at some time decided a verdict by standing in the text.
WORDS = (
    *("TODO assertAll", "use strict", "done", "skip", "yield", "void", "assert True", "a <- b"),
    *("AssertionScope .Discard()", "expect.assertions(1) catch", "type Cart struct", "raises"),
    *("[TestMethod] [Fact] class", "let total = 0", "return", "mod tests;", "exit", "@Test"),
)
_BRACKETED = ("argument_list", "arguments")


def restyled(path, text, chance):
    """Adds comments and blank lines, breaks lines inside calls, and may change the line ends."""
    source = parse(path, text.encode())
    if source is None or source.tree.root_node.has_error:
        return text
    mark = "#" if source.language.comments in ("python", "hash") else "//"
    data, additions = source.data, []
    for node in _tokens(source.tree.root_node):
        # A here-document begins on the line after the one that announces it.
        if b"<<~" in data.split(b"\n")[node.end_point[0]]:
            continue
        comment = f"{mark} {chance.choice(WORDS)}"
        ends_line = data[node.end_byte : node.end_byte + 1] == b"\n"
        if ends_line and chance.random() < 0.4:
            additions.append((node.end_byte, chance.choice([f"  {comment}", f"\n\n{comment}"])))
        elif node.type in ("(", ",") and node.parent.type in _BRACKETED and chance.random() < 0.3:
            additions.append((node.end_byte, chance.choice([" ", "\n  ", f" {comment}\n\t"])))
    for at, added in reversed(additions):
        data = data[:at] + added.encode() + data[at:]
    return data.decode().replace("\n", chance.choice(["\n", "\n", "\r\n"]))


def _tokens(node):
    if node.is_extra or "preproc" in node.type or "heredoc" in node.type:
        return
    if not node.child_count or "string" in node.type or node.type in ("regex", "jsx_element"):
        yield node
    else:
        for child in node.children:
            yield from _tokens(child)
