"""What a file is to a search: a digest, and either text or a reason to skip it."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from typing import NamedTuple, Protocol

from tallygate.analysis.syntax import language_of
from tallygate.core.documents import sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import MEGABYTE
from tallygate.core.text import decode

MAX_FILE_BYTES = 32 * MEGABYTE
MAX_FILES = 1_000_000
SAMPLE_BYTES = 64 * 1024

TEXT = "text"
TEXT_WITH_NUL = "text-with-nul"
"""Counts as binary, but is searched all the same: one NUL byte must not hide a caller."""


class Entry(NamedTuple):
    form: str
    """TEXT, TEXT_WITH_NUL, or the reason why it is skipped."""
    digest: str = ""
    """The SHA-256 of its bytes, if they were read."""
    stamp: str = ""
    """While the source gives the same stamp, the file is the same. Empty promises nothing."""

    @property
    def has_text(self) -> bool:
        return self.form in (TEXT, TEXT_WITH_NUL)


class Loaded(NamedTuple):
    entry: Entry
    text: bytes = b""


class Source(Protocol):
    def describe(self) -> dict[str, str]:
        """For the certificate."""

    def listing(self) -> dict[str, str]:
        """Each path, with the reason to skip it if one is known already."""

    def stamp(self, path: str) -> str: ...

    def load(self, path: str) -> Loaded | None:
        """None if there is no such file."""


def examine(path: str, data: bytes, size: int, stamp: str = "") -> Loaded:
    """Of a file over the limit, `data` need only be a sample."""
    if size > MAX_FILE_BYTES:
        form = examine(path, data[:SAMPLE_BYTES], 0).entry.form
        return Loaded(Entry(form if form == "binary" else "too-large", stamp=stamp))
    form, text = TEXT, decode(data)
    if b"\0" in data and not _is_wide_text(data, text):
        form, text = TEXT_WITH_NUL, data.decode("utf-8", "replace")
        if "\ufffd" in text and not language_of(path) and not text.startswith("#!"):
            return Loaded(Entry("binary", sha256(data), stamp))
    ended = text if text.endswith("\n") or not text else f"{text}\n"
    return Loaded(Entry(form, sha256(data), stamp), ended.encode().replace(b"\r\n", b"\n"))


def _is_wide_text(data: bytes, text: str) -> bool:
    """Whether its NUL bytes are explained by UTF-16 or UTF-32."""
    if "\0" in text:
        return False
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)):
        return True
    return "\ufffd" not in text and 2 * len(text.encode("ascii", "ignore")) > len(text)


def require_few_enough(count: int) -> None:
    if count > MAX_FILES:
        raise CannotMeasure(
            f"there are more files than the limit of {MAX_FILES:,}",
            "Name a smaller folder with --repo, or ignore generated files in .gitignore.",
        )
