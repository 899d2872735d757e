"""One immutable file of the index: some texts, and for each trigram those that hold it.

After the header come 32-bit offsets of the texts and of the postings, the texts' digests, the
texts, and a Roaring bitmap for each bucket of trigrams. Buckets grow in number with the text, so
even random text takes under four times its size. The file's name is its SHA-256.
"""

import hashlib
import mmap
import os
import struct
import tempfile
import time
from array import array
from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

from pyroaring import BitMap, FrozenBitMap

from tallygate.search.indexing.trigrams import MULTIPLIER, Plan, folded

MAX_TEXTS = 1 << 16
"""A text's number and a bucket's share 32 bits while the segment is built."""

_HEADER = struct.Struct("=32sII")
_BYTES_FOR_A_BUCKET = 64
_HOUR = 3600


def build(owner: str, texts: Mapping[str, bytes]) -> bytes:
    """`owner` keeps two indexes from sharing a file that either may delete."""
    import numpy as np

    size = sum(map(len, texts.values()))
    bits = max(1, min(16, (size // _BYTES_FOR_A_BUCKET).bit_length() - 1))
    pairs = []
    for number, text in enumerate(texts.values()):
        data = np.frombuffer(folded(text), np.uint8).astype(np.uint32)
        codes = data[:-2] << 16 | data[1:-1] << 8 | data[2:]
        buckets = np.sort(codes * np.uint32(MULTIPLIER) >> (32 - bits))
        distinct = np.concatenate([buckets[:1], buckets[1:][buckets[1:] != buckets[:-1]]])
        pairs.append(distinct << 16 | number)
    ordered = np.sort(np.concatenate(pairs))
    edges = np.searchsorted(ordered >> 16, np.arange((1 << bits) + 1, dtype=np.uint32)).tolist()
    numbers = array("I", (ordered & 0xFFFF).tobytes())
    postings = [
        BitMap(numbers[start:end]).serialize() if start < end else b""
        for start, end in pairwise(edges)
    ]
    parts = [*texts.values(), *postings]
    offsets = array("I", accumulate(map(len, parts), initial=0))
    header = _HEADER.pack(bytes.fromhex(owner), len(texts), bits)
    return b"".join([header, offsets.tobytes(), *map(bytes.fromhex, texts), *parts])


class Segment:
    def __init__(self, key: str, data: bytes | mmap.mmap, file: Path | None = None) -> None:
        self.key, self.file, self._data = key, file, data
        self._seen: tuple[int, ...] = ()
        _, count, bits = _HEADER.unpack_from(data)
        end_of_offsets = _HEADER.size + 4 * (count + (1 << bits) + 1)
        self._offsets = array("I", data[_HEADER.size : end_of_offsets])
        self._body = end_of_offsets + 32 * count
        self._shift = 32 - bits
        self.digests = [data[at : at + 32].hex() for at in range(end_of_offsets, self._body, 32)]

    @classmethod
    def open(cls, key: str, file: Path) -> "Segment | None":
        """None if the file is absent, or is not what its name says."""
        try:
            # The cache is collected by last use. Each touch makes other readers check it again.
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _HOUR:
                    os.utime(file)
            with file.open("rb") as stream:
                seen = _identity(os.fstat(stream.fileno()))
                if hashlib.file_digest(stream, "sha256").hexdigest() != key:
                    return None
                segment = cls(key, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ), file)
        except OSError:
            return None
        segment._seen = seen
        return segment

    @property
    def untouched(self) -> bool:
        """Whether the file is still the one that was checked."""
        try:
            return self.file is None or _identity(self.file.stat()) == self._seen
        except OSError:
            return False

    @property
    def size(self) -> int:
        return len(self._data)

    def part_size(self, number: int) -> int:
        return self._offsets[number + 1] - self._offsets[number]

    def part(self, number: int) -> bytes:
        """A text, or past the texts a posting."""
        start, end = self._offsets[number : number + 2]
        return self._data[self._body + start : self._body + end]

    def candidates(self, plan: Plan) -> FrozenBitMap:
        count = len(self.digests)
        found = FrozenBitMap(range(count))
        parts = {count + (each >> self._shift) for each in plan.hashes}
        for part in sorted(parts, key=self.part_size):
            if not (posting := self.part(part)):
                return FrozenBitMap()
            found &= FrozenBitMap.deserialize(posting)
            if not found:
                return found
        for choice in plan.choices:
            found &= FrozenBitMap.union(*(self.candidates(each) for each in choice))
        return found


def write(file: Path, data: bytes) -> None:
    """Atomically, and for its owner alone, since it holds source code."""
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, pending = tempfile.mkstemp(".tmp", dir=file.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
        Path(pending).replace(file)
    finally:
        Path(pending).unlink(missing_ok=True)


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
