"""A file's text as UTF-8, and the way back to its own encoding."""

from dataclasses import dataclass, replace

from tallygate.analysis.syntax import Source, language_of, parse_as
from tallygate.core.change import is_binary
from tallygate.core.text import encoding_of
from tallygate.write.refusal import Refusal


@dataclass(frozen=True)
class TextFile:
    path: str
    data: bytes
    """Without a byte order mark. Bytes that are not UTF-8 stay as they are."""
    mark: bytes = b""
    encoding: str = "utf-8"

    @classmethod
    def of(cls, path: str, stored: bytes) -> "TextFile":
        """Unlike `decode`, this loses nothing, so that untouched bytes can be written back."""
        mark, encoding = encoding_of(stored)
        data = stored[len(mark) :]
        try:
            data = data if encoding == "utf-8" else data.decode(encoding).encode()
        except UnicodeError:
            data = b"\0"
        if is_binary(data):
            raise Refusal("binary_file", f"{path} is not text", "It can only be deleted.")
        return cls(path, data, mark, encoding)

    @property
    def stored(self) -> bytes:
        if self.encoding == "utf-8":
            return self.mark + self.data
        return self.mark + self.data.decode().encode(self.encoding)

    @property
    def line_end(self) -> bytes:
        return b"\r\n" if 2 * self.data.count(b"\r\n") > self.data.count(b"\n") else b"\n"

    def adopt(self, text: str) -> bytes:
        """New text with this file's line ends."""
        return text.replace("\r\n", "\n").encode().replace(b"\n", self.line_end)

    def spliced(self, start: int, end: int, new: bytes) -> "TextFile":
        return replace(self, data=self.data[:start] + new + self.data[end:])

    def parse(self) -> Source | None:
        """A syntax tree whose offsets are those of `data`."""
        language = language_of(self.path)
        return parse_as(language, self.data) if language else None
