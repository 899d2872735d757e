"""JSON, YAML and front matter as plain data, with the lines that their parts stand on."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tallygate.core.formats import FormatError, Items, Table, load_yaml


@dataclass(frozen=True)
class Document:
    data: Any
    text: str

    @cached_property
    def _root(self) -> Any:
        """JSON is YAML too, but for its tabs."""
        try:
            return load_yaml(self.text.replace("\t", " "))[0]
        except (ValueError, IndexError):
            return None

    def line_of(self, place: Sequence[str | int]) -> int:
        """Of the deepest key on the way that can be found."""
        node, line = self._root, 1
        for part in place:
            if isinstance(node, Table) and part in node:
                line, node = node.lines[str(part)], node[str(part)]
            elif isinstance(node, Items) and isinstance(part, int):
                line, node = node.lines[part], node[part]
            else:
                break
        return line


def read_document(path: str, text: str) -> Document:
    text = text.replace("\r\n", "\n")
    if not path.endswith(".json"):
        return read_yaml(_front_matter(text) if path.endswith(".md") else text)
    try:
        return Document(json.loads(text), text)
    except json.JSONDecodeError as error:
        raise FormatError(f"not JSON: {error.msg}", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise FormatError("nested too deeply, or has a number that is too long") from error


def _front_matter(text: str) -> str:
    if not (found := re.match(r"---[ \t]*(\n(?:.*\n)*?)---[ \t]*(\n|\Z)", text)):
        raise FormatError("no front matter between two lines of ---")
    return found[1]


def read_yaml(text: str) -> Document:
    try:
        documents = load_yaml(text, as_json=True)
    except ValueError as error:
        # The parser's own words are the finding's identity, so its places are left out.
        problem = getattr(error.__cause__, "problem", None) or error
        raise FormatError(f"not YAML: {problem}", getattr(error, "line", 1)) from error
    if documents[1:]:
        raise FormatError("not YAML: but found another document")
    return Document(documents[0] if documents else None, text)
