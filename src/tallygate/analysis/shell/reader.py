"""Turns tree-sitter-bash's tree into statements."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from tallygate.analysis.shell.model import Command, Kind, Statement, Word

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# What CI services and task runners fill in before the shell sees it.
_TEMPLATE = re.compile(rb"\$\{\{[^\n]{0,1000}?\}\}|\{\{[^\n{}]{0,200}\}\}|\$[<^]")
_SIMPLE = {
    *("command", "test_command", "declaration_command", "unset_command"),
    *("variable_assignment", "variable_assignments"),
}
_CONTAINERS: dict[str, Kind] = {
    **dict.fromkeys(("program", "compound_statement", "do_group", "else_clause"), "block"),
    "subshell": "subshell",
    "pipeline": "pipeline",
    "negated_command": "not",
    "case_statement": "case",
    "case_item": "block",
    "for_statement": "for",
    "c_style_for_statement": "for",
}
_COMPOUND = {
    "list",
    "redirected_statement",
    "if_statement",
    "while_statement",
    "function_definition",
}
_STATEMENTS = {*_SIMPLE, *_CONTAINERS, *_COMPOUND}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPRESSIONS = ("binary_expression", "unary_expression", "parenthesized_expression")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "do", "done", "esac", "{", "}", "!")


@cache
def _grammar() -> "Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def read_script(script: str) -> Statement:
    """A block. What does not parse is still read, a line at a time, so nothing goes unseen."""
    return _Reader(script.encode(errors="replace"), 0).script()


def shell_syntax_in(command: str) -> str:
    """The first unquoted piece that only a shell can carry out, such as `|`, or "" if none."""
    root = _Reader(command.encode(errors="replace"), 0).root
    pending = [root]
    while pending:
        node = pending.pop()
        if not node.is_named and re.fullmatch(r"[|;&<>`]+.?|\$\(+", node.type):
            return node.type
        if node.type not in ("string", "raw_string"):
            pending += reversed(node.children)
    spans_lines = any(a.end_point[0] < b.start_point[0] for a, b in pairwise(root.children))
    return "\n" if spans_lines else ""


class _Reader:
    def __init__(self, data: bytes, offset: int) -> None:
        import tree_sitter

        self.data, self.offset = data, offset
        # The masks keep every position, so that text is cut from the script as it was written.
        masked = _TEMPLATE.sub(lambda found: b"$".ljust(len(found[0]), b"X"), data)
        masked = masked.replace(b"\\\r\n", b" \\\n").replace(b"\r\n", b" \n")
        self.root = tree_sitter.Parser(_grammar()).parse(masked).root_node

    def script(self) -> Statement:
        parts = (
            self._salvaged(self.root) if self.root.is_error else self._sequence(self.root.children)
        )
        return self._made("block", self.root, parts)

    def _text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def _made(self, kind: Kind, node: "Node", parts: Iterable[Statement]) -> Statement:
        span = (self.offset + node.start_byte, self.offset + node.end_byte)
        return Statement(kind, self._text(node.start_byte, node.end_byte), list(parts), span)

    def _sequence(self, nodes: Iterable["Node"]) -> list[Statement]:
        found: list[Statement] = []
        for node in nodes:
            if node.is_error or (node.type in _SIMPLE and node.has_error):
                found += self._salvaged(node)
            elif node.type == "&" and found:
                found[-1] = Statement("background", found[-1].text, [found[-1]], found[-1].span)
            elif node.type in _STATEMENTS:
                found.append(self._statement(node))
            else:
                found += self._substitutions(node)
        return found

    def _block(self, node: "Node", children: Iterable["Node"]) -> Statement:
        return self._made("block", node, self._sequence(children))

    def _statement(self, node: "Node") -> Statement:
        children = node.children
        if node.type in _SIMPLE or children[0].type == "((":
            return self._command(node)
        if node.type == "redirected_statement":
            return self._redirected(node)
        if node.type == "if_statement":
            return self._made("if", node, self._branches(node))
        if node.type == "list":
            kind: Kind = "or" if any(each.type == "||" for each in children) else "and"
            return self._made(kind, node, self._sequence(children))
        if node.type == "while_statement":
            parts = [self._block(node, children[:-1]), self._block(node, children[-1:])]
            return self._made("until" if children[0].type == "until" else "while", node, parts)
        if node.type == "function_definition":
            function = self._made("function", node, self._sequence(children))
            name = node.child_by_field_name("name") or node
            function.name = self._text(name.start_byte, name.end_byte)
            return function
        statement = self._made(_CONTAINERS[node.type], node, self._sequence(children))
        statement.words = [self._word(each) for each in node.children_by_field_name("value")]
        if statement.kind == "for" and not any(each.text == b"in" for each in children):
            statement.words = [_word('"$@"')]
        return statement

    def _branches(self, node: "Node") -> Iterator[Statement]:
        own = [each for each in node.children if each.type not in ("elif_clause", "else_clause")]
        then = next((at for at, each in enumerate(own) if each.type == "then"), len(own))
        yield self._block(node, own[:then])
        yield self._block(node, own[then:])
        for clause in node.children:
            if clause.type == "elif_clause":
                yield from self._branches(clause)
            elif clause.type == "else_clause":
                yield self._block(clause, clause.children)

    def _command(self, node: "Node") -> Statement:
        pieces = [node] if node.type == "variable_assignment" else list(_flattened(node))
        commands = [self._empty_command(node.start_byte)]
        for before, piece in pairwise([pieces[0], *pieces]):
            # The grammar sometimes takes the next line for more arguments.
            between = self.data[before.end_byte : piece.start_byte + 1]
            if node.type == "command" and re.match(rb"[ \t\r]*(#.*)?\n", between):
                commands.append(self._empty_command(piece.start_byte))
            self._add(commands[-1], piece)
        return self._made("block", node, commands) if commands[1:] else commands[0]

    def _empty_command(self, start: int) -> Command:
        return Command("command", "", span=(self.offset + start, self.offset + start))

    def _add(self, command: Command, piece: "Node") -> None:
        if piece.type == "comment":
            return
        if piece.type == "heredoc_redirect":
            bodies = [each for each in piece.children if each.type == "heredoc_body"]
            command.input = "".join(self._text(each.start_byte, each.end_byte) for each in bodies)
            command.parts += (found for each in bodies for found in self._substitutions(each))
            for each in piece.children_by_field_name("argument"):
                self._add(command, each)
            for each in piece.children_by_field_name("redirect"):
                self._add(command, each)
            return
        word = self._word(piece)
        command.text = f"{command.text} {word.text}".lstrip()
        command.span = (command.span[0], self.offset + piece.end_byte)
        command.parts += self._substitutions(piece)
        if piece.type == "variable_assignment":
            value = piece.child_by_field_name("value")
            name = word.text.partition("=")[0].rstrip("+")
            command.assigned[name] = self._word(value) if value else Word("", "")
        elif piece.type == "file_redirect":
            # The grammar lists the words that follow a redirection as further destinations.
            places = [self._word(each) for each in piece.children_by_field_name("destination")]
            command.words += places[1:]
            if any(">" in each.type for each in piece.children if not each.is_named):
                command.written += places[:1]
        elif piece.type == "herestring_redirect":
            command.input = self._word(piece.children[-1]).value
        else:
            command.words.append(word)

    def _redirected(self, node: "Node") -> Statement:
        """The grammar hangs a redirection on a whole list, though it is the last command's."""
        parts = self._sequence(node.children_by_field_name("body"))
        redirects = node.children_by_field_name("redirect")
        last = parts[-1] if parts else None
        while last and last.kind in ("and", "or", "pipeline", "not") and last.parts:
            last = last.parts[-1]
        if isinstance(last, Command):
            owner, statement = last, parts[0] if not parts[1:] else self._made("block", node, parts)
        else:
            # That of a compound statement is kept as a command with no words, before it.
            owner = self._empty_command(node.start_byte)
            statement = self._made("block", node, [owner, *parts])
        for redirect in redirects:
            self._add(owner, redirect)
            statement = self._continued(statement, redirect)
        return statement

    def _continued(self, statement: Statement, redirect: "Node") -> Statement:
        """With what follows `<<END` on its line, which the grammar puts inside the redirection."""
        signs = {each.type for each in redirect.children}
        if redirect.type != "heredoc_redirect" or not signs & _STATEMENTS:
            return statement
        rest = self._sequence(each for each in redirect.children if each.type in _STATEMENTS)
        kind: Kind = "pipeline" if "pipeline" in signs else "or" if "||" in signs else "and"
        return Statement(kind, statement.text, [statement, *rest], statement.span)

    def _word(self, node: "Node") -> Word:
        return _word(self._text(node.start_byte, node.end_byte))

    def _substitutions(self, node: "Node") -> Iterator[Statement]:
        if node.type in _SUBSTITUTIONS:
            yield self._made("subshell", node, self._sequence(node.children))
        else:
            for child in node.named_children:
                yield from self._substitutions(child)

    def _salvaged(self, node: "Node") -> list[Statement]:
        """Each line of a broken stretch by itself, and a broken line by its operators."""
        start = self.offset + node.start_byte
        data = self.data[node.start_byte : node.end_byte]
        lines = list(re.finditer(rb"(?:\\\r?\n|[^\n])+", data))
        if not lines[1:]:
            return list(_loose_commands(data, start))
        return [
            part for line in lines for part in _Reader(line[0], start + line.start()).script().parts
        ]


def _flattened(node: "Node") -> Iterator["Node"]:
    """The words of a command. Those of a test are nested as an expression."""
    for child in node.children:
        if child.type in _EXPRESSIONS:
            yield from _flattened(child)
        else:
            yield child


def _word(text: str) -> Word:
    value = text = text.replace("\\\r\n", "").replace("\\\n", "")
    if re.search(r"""["'\\]""", text):
        with suppress(ValueError):
            value = " ".join(shlex.split(re.sub(r"""^\$(?=["'])""", "", text)))
    return Word(text, value, not re.search("[$`]|\\{\\{", re.sub("^'[^']*'$", "", text)))


def _loose_commands(line: bytes, start: int) -> Iterator[Command]:
    for found in re.finditer(rb"(?:[<>]&|[^;&|()`])+", line):
        texts = re.findall(r">+|[^\s>]+", found[0].decode(errors="replace").replace("\\\n", " "))
        words = [Word(text, text.strip("\"'"), "$" not in text) for text in texts]
        while words and words[0].text in _KEYWORDS:
            del words[0]
        if words:
            span = (start + found.start(), start + found.end())
            written = [word for sign, word in pairwise(words) if sign.text.startswith(">")]
            text = " ".join(word.text for word in words)
            yield Command("command", text, span=span, words=words, written=written)
