"""The one way out. Whatever tallygate prints, answers or writes for a reader is blanked here.

The linter forbids `print` and the standard streams elsewhere in the product.
"""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from tallygate.core.documents import canonical
from tallygate.core.secrets import declared_values, redact, redact_document
from tallygate.core.text import printable

_also_secret: dict[str, str] = {}


def keep_secret(values: Mapping[str, str]) -> None:
    """Names the values that a command's own flags declare secret."""
    _also_secret.clear()
    _also_secret.update(values)


def shown_text(text: str) -> str:
    return redact(text, _also_secret | declared_values())


def shown_document(document: Any) -> Any:
    return redact_document(document, _also_secret | declared_values())


def shown_lines(lines: Iterable[str]) -> list[str]:
    """Lines that can neither leak a secret nor move a terminal's cursor."""
    return list(map(printable, shown_document(list(lines))))


def print_text(text: str, *, error: bool = False) -> None:
    """Prints it as it is, apart from secrets. `error` chooses the stream."""
    _write(shown_text(text), error)


def print_lines(lines: Iterable[str], *, error: bool = False) -> None:
    _write("".join(f"{line}\n" for line in shown_lines(lines)), error)


def print_json(document: object, *, compact: bool = False) -> None:
    shown = shown_document(document)
    if compact:
        _write(json.dumps(shown, separators=(",", ":"), allow_nan=False) + "\n", False)
    else:
        _write(canonical(shown).decode(), False)


def print_evidence(document: object) -> None:
    """Evidence that was searched for credentials when it was made. Blanking would break it."""
    _write(json.dumps(document, separators=(",", ":")) + "\n", False)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def _write(text: str, error: bool) -> None:
    stream = sys.stderr if error else sys.stdout
    stream.write(text)
    stream.flush()
