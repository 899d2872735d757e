"""What a change takes out of the code under test."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from tallygate.analysis.lexer import without_comments
from tallygate.analysis.lowering import lower
from tallygate.analysis.roles import presumed_role
from tallygate.analysis.syntax import language_of, parse
from tallygate.analysis.terms import Definition, Term, literals, names
from tallygate.core.change import Change, ChangedFile
from tallygate.core.text import decode
from tallygate.producers.tests.suites import Test

_DECLARATION = re.compile(
    r"\b(?:struct|enum|trait|interface|type|record)\s+([A-Z]\w+)|\bexports\.(\w+)\s*="
)
_ENTRY_POINT = re.compile(r"/[\w/{}<>:.-]+|--\w[\w-]+")
_SHORTEST_DISTINCTIVE_BODY = 12
_SHORTEST_DISTINCTIVE_TEXT = 4


class Subjects:
    def __init__(self, change: Change, files: list[ChangedFile]) -> None:
        self.change = change
        self.files = [file for file in files if language_of(file.path)]

    def gone_from(self, *terms: Term) -> list[str]:
        """The removed functions, types, options and routes that these terms use."""
        used = names(*terms) | literals(*terms)
        return sorted((used | {text.split("?")[0].split("=")[0] for text in used}) & self.removed)

    def lose_text_of(self, *terms: Term) -> bool:
        """Whether one of their strings was written in the changed code, and no longer is."""
        strings = (each.text for term in terms for each in term.walk() if each.op == "str")
        before, after = self._texts
        return any(
            len(text) >= _SHORTEST_DISTINCTIVE_TEXT and text in before and text not in after
            for text in strings
        )

    @cached_property
    def _texts(self) -> tuple[str, str]:
        before, after = (
            "\n".join(without_comments(file.path, decode(read(file))) for file in self.files)
            for read in (self.change.old_bytes, self.change.new_bytes)
        )
        return before, after

    def are_test_data(self, test: Test) -> bool:
        """Whether the change adds a test's inputs and results, and not its code, to data files."""
        sides = [
            [line.strip() for text in literals(*terms) for line in re.split(r"\\n|\n", text)]
            for each in test.assertions
            for terms in ([each.subject], each.expected)
        ]
        return (
            bool(sides and self._data)
            and test.name not in self._data
            and all(len("".join(side)) > _SHORTEST_DISTINCTIVE_TEXT for side in sides)
            and all(line in self._data for side in sides for line in side)
        )

    @cached_property
    def _data(self) -> str:
        files = (f for f in self.change.files if presumed_role(f.path) == "test")
        return "\n".join(decode(self.change.new_bytes(f)) for f in files if not language_of(f.path))

    @cached_property
    def _sides(self) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        if not any(file.old_id for file in self.files):
            return [], []
        return (
            list(self._side((f.old_path, self.change.old_bytes(f)) for f in self.files)),
            list(self._side((f.new_path, self.change.new_bytes(f)) for f in self.files)),
        )

    @cached_property
    def edited(self) -> set[str]:
        """The functions that stay and whose bodies differ, with their callers in those files."""
        before, after = self._sides
        found = {name for name, _ in set(after) - set(before)} & {name for name, _ in before}
        uses = [(name, set(re.findall(r"[\w$]+(?=\()", body))) for name, body in after]
        while more := {name for name, used in uses if name not in found and used & found}:
            found |= more
        return found

    @cached_property
    def removed(self) -> set[str]:
        before, after = self._sides
        kept_names, kept_bodies = {name for name, _ in after}, {body for _, body in after}
        kept_bodies -= {body for name, body in before if name in kept_names}
        # The same body under another name is a rename, and its tests should follow it.
        renamed = {
            n
            for n, body in before
            if len(body) > _SHORTEST_DISTINCTIVE_BODY and body in kept_bodies
        }
        return {name for name, _ in before} - kept_names - renamed

    def _side(self, files: Iterable[tuple[str | None, bytes]]) -> Iterator[tuple[str, str]]:
        for path, data in files:
            if path and (source := parse(path, data)):
                file = PurePosixPath(path)
                yield (
                    file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem,
                    "",
                )
                for found in _DECLARATION.finditer(without_comments(path, source.data.decode())):
                    yield found[1] or found[2], ""
                yield from _declared(lower(source))


def _declared(term: Term) -> Iterator[tuple[str, str]]:
    """Each name that callers can use, with the body that it stands for."""
    if isinstance(term, Definition):
        if term.op == "class":
            if term.text not in ("tests", "test"):
                yield term.text, ""
                yield from _declared(term.body)
            return
        if any(each.last_name == "test" for each in term.decorators):
            return
        yield term.text, term.body.key
        optional = (each.kids[0].text for each in term.parameters if each.kids[1].key)
        yield from ((name, "") for name in optional)
        for text in literals(term.body, *term.decorators):
            if _ENTRY_POINT.fullmatch(text):
                yield text, ""
        yield from (
            (each.text, "")
            for each in term.body.walk()
            if each.op == "attr" and each.kids[0].text in ("self", "this")
        )
        return
    if term.op == "assign" and term.kids[0].last_name:
        yield term.kids[0].last_name, term.kids[1].key if term.kids[1].op == "func" else ""
    elif term.op == "str" and _ENTRY_POINT.fullmatch(term.text):
        yield term.text, ""
    for kid in term.kids if term.op != "import" else ():
        yield from _declared(kid)
