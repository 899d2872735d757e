"""Replaces secrets by labels, in a text or in a JSON document."""

from collections.abc import Iterator, Mapping
from typing import Any

from tallygate.core.secrets.detection import find_secrets
from tallygate.core.secrets.model import PRIVATE_KEY, Secret, pattern
from tallygate.core.secrets.passwords import is_secret_store, passwords_in

LABEL = "[redacted "

# A line from the middle of a key, as an excerpt would hold it.
_KEY_LINE = (
    r"(?m)^[ \t\"'+-]{0,40}(?=.{0,76}[a-z])(?=.{0,76}[A-Z])"
    r"([A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{76})(\\n)?[ \"',+\r]{0,6}$"
)
# A key's last line is shorter, and can be told from a word only beside the others.
_LAST_KEY_LINE = (
    r"(?m)^[ \t\"'+-]{0,40}(?=.{0,76}(?:[a-z\d][A-Z]|=))"
    r"((?:[A-Za-z0-9+/]{4}){0,19}[A-Za-z0-9+/=]{4})"
    r"(\\n)?[ \"',+\r]{0,6}$"
)
# The fields of a document that quote the file which it, or one above it, names.
_QUOTES = ("text", "snippet", "was", "now", "altered", "takenBack")

_Span = tuple[int, int, str]


def redact(text: str, values: Mapping[str, str] | None = None, path: str = "") -> str:
    """The text with each secret replaced by a label, on as many lines as it had.

    `values` are declared secrets by name. `path` is the file that the text is from, if any.
    """
    return _replaced(text, _spans(text, values, path))


def redacted_variables(text: str) -> set[str]:
    """The declared variables that `redact` left a label for. A shape's name is no identifier."""
    return set(pattern(r"\[redacted (\w+)\]").findall(text)) - {"base64"}


def redact_document(document: Any, values: Mapping[str, str] | None = None) -> Any:
    """A JSON document with `redact` applied to every string value."""
    strings = list(_strings(document, "", ""))
    # Few documents hold a secret, and one search of all their text shows that.
    whole = "\n".join(dict.fromkeys(text for text, _ in strings))
    spans = _spans(whole, values, ".ini")
    if not spans and not any(map(is_secret_store, {path for _, path in strings})):
        return document
    has_key = any(name in (PRIVATE_KEY, "base64") for _, _, name in spans)
    suspects = {line for start, end, _ in spans for line in _lines_around(whole, start, end)}

    def blanked(text: str, path: str) -> str:
        found = _key_ends(text) if has_key else []
        if is_secret_store(path) or not suspects.isdisjoint(text.split("\n")):
            found += _spans(text, values, path)
        return _replaced(text, found)

    replacements = {each: blanked(*each) for each in set(strings)}
    return _rebuilt(document, "", "", replacements)


def _lines_around(text: str, start: int, end: int) -> list[str]:
    stop = text.find("\n", end)
    return text[text.rfind("\n", 0, start) + 1 : stop if stop >= 0 else None].split("\n")


def _spans(text: str, values: Mapping[str, str] | None, path: str) -> list[_Span]:
    spans = [(s.start, s.end, s.name) for s in find_secrets(text, values) if _is_blanked(text, s)]
    spans += [(*line.span(1), "base64") for line in pattern(_KEY_LINE).finditer(text)]
    if any(name == "base64" for _, _, name in spans):
        spans += _key_ends(text)
    return spans + [(*span, "secret-value") for span in passwords_in(text, path)]


def _key_ends(text: str) -> list[_Span]:
    return [(*line.span(1), "base64") for line in pattern(_LAST_KEY_LINE).finditer(text)]


def _is_blanked(text: str, secret: Secret) -> bool:
    """A weak password is a password all the same, though a template for one is not."""
    if secret.guessable:
        return secret.kind == "value" or not text.startswith(
            ("[", "$", "{", "<", "%"), secret.start
        )
    return secret.kind == "shape" and not secret.placeholder


def _replaced(text: str, spans: list[_Span]) -> str:
    parts, done = [], 0
    # Of two that start together, the first to be found has the more telling name.
    for start, end, name in sorted(spans, key=lambda span: span[0]):
        if start >= done:
            parts += [text[done:start], f"{LABEL}{name}]"]
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _children(node: Any, key: str, file: str) -> Iterator[tuple[Any, str, str]]:
    """Each value with its key, and with the file that the nearest table names."""
    if isinstance(node, dict):
        named = node.get("file")
        file = named if isinstance(named, str) else file
        # A finding's details are labelled remarks, and no quotes.
        return ((value, "" if "label" in node else name, file) for name, value in node.items())
    return ((item, key, file) for item in node)


def _strings(node: Any, key: str, file: str) -> Iterator[tuple[str, str]]:
    """Each string, with the file that it quotes, if any."""
    if isinstance(node, str):
        yield node, file if key in _QUOTES else ""
    elif isinstance(node, dict | list | tuple):
        for child in _children(node, key, file):
            yield from _strings(*child)


def _rebuilt(node: Any, key: str, file: str, replacements: Mapping[tuple[str, str], str]) -> Any:
    if isinstance(node, str):
        return replacements[node, file if key in _QUOTES else ""]
    if not isinstance(node, dict | list | tuple):
        return node
    values = [_rebuilt(*child, replacements) for child in _children(node, key, file)]
    return dict(zip(node, values, strict=True)) if isinstance(node, dict) else values
