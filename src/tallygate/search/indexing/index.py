"""The files of one source as last seen, and their texts by digest.

New texts wait in memory, where every query scans them, until they are worth a segment. Nothing
is locked: a process that misses a segment, because another merged it, reads those files again.
"""

import json
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tallygate import __version__
from tallygate.core.documents import digest_of, sha256
from tallygate.core.errors import MALFORMED, CannotMeasure
from tallygate.core.files import MEGABYTE
from tallygate.core.store import Store
from tallygate.search.indexing import segment as segments
from tallygate.search.indexing.segment import MAX_TEXTS, Segment
from tallygate.search.indexing.trigrams import Plan
from tallygate.search.sources.content import Entry, Source

FORMAT = 1
SEGMENT_BYTES = 16 * MEGABYTE
LOOSE_BYTES = 256 * 1024
LOOSE_TEXTS = 64
_SMALL_SEGMENTS = 6


class Index:
    def __init__(self, cache: Path, root: Path, name: str) -> None:
        self.entries: dict[str, Entry] = {}
        self.changed: dict[str, Entry | None] = {}
        """What each file was that has changed. Whoever has caught up clears it."""
        self.files_read = 0
        self.notes: list[str] = []
        self.segments: list[Segment] = []
        versions = [FORMAT, __version__, unicodedata.unidata_version, sys.byteorder]
        self._key = digest_of(["search", versions, str(root), name])
        self._store = None if cache.resolve().is_relative_to(root) else Store(cache)
        self._places: dict[str, tuple[Segment, int]] = {}
        self._loose: dict[str, bytes] = {}
        self._loose_bytes = 0
        self._unsaved = False
        if self._store:
            self._restore(self._store)
        else:
            self.notes.append("the index is not kept, as the cache lies in the searched folder")

    def _restore(self, store: Store) -> None:
        existed = store.path(self._key).exists()
        try:
            saved = json.loads(store.get(self._key) or b"")
            self.entries = {path: Entry(*row) for path, row in saved["entries"].items()}
            self._open(saved["segments"], store)
        except MALFORMED:
            self.entries = {}
            self.notes += ["the index was damaged, and was rebuilt"] * existed

    def _open(self, wanted: Iterable[str | Segment], store: Store) -> None:
        opened = [Segment.open(e, store.path(e)) if isinstance(e, str) else e for e in wanted]
        if None in opened:
            self.notes.append("a part of the index was damaged or missing, and was rebuilt")
            self._unsaved = True
        self._use([each for each in opened if each])

    def _use(self, kept: list[Segment]) -> None:
        self.segments = kept
        self._places = {d: (each, n) for each in kept for n, d in enumerate(each.digests)}

    def is_intact(self) -> bool:
        """If not, what was lost is forgotten, and the next `follow` reads it again."""
        if self._store is None or all(each.untouched for each in self.segments):
            return True
        count = len(self.segments)
        self._open([each if each.untouched else each.key for each in self.segments], self._store)
        return len(self.segments) == count

    def holds(self, digest: str) -> bool:
        return digest in self._places or digest in self._loose

    def follow(
        self, source: Source, listing: dict[str, str], check: Iterable[str], reread: Collection[str]
    ) -> None:
        """Brings up to date the paths to `check`, by their stamps, and those to `reread`."""
        for path in dict.fromkeys((*check, *reread)):
            known, reason = self.entries.get(path), listing.get(path)
            if reason != "":
                self._set(path, Entry(reason) if reason else None)
            elif path in reread or not known or not self._is_current(source, path, known):
                loaded = source.load(path)
                self.files_read += 1
                if loaded and loaded.entry.has_text:
                    self._add(loaded.entry.digest, loaded.text)
                self._set(path, loaded.entry if loaded else None)
        has_many_dead = len(self._places) > 2 * len(self.entries) + LOOSE_TEXTS
        if self._has_too_much_loose() or (self.changed and has_many_dead):
            self._tidy()

    def _is_current(self, source: Source, path: str, known: Entry) -> bool:
        has_content = not known.has_text or self.holds(known.digest)
        return bool(known.stamp) and has_content and known.stamp == source.stamp(path)

    def _set(self, path: str, entry: Entry | None) -> None:
        known = self.entries.get(path)
        self._unsaved |= entry != known
        if (entry and entry[:2]) != (known and known[:2]):
            self.changed.setdefault(path, known)
        if entry:
            self.entries[path] = entry
        elif known:
            del self.entries[path]

    def _add(self, digest: str, text: bytes) -> None:
        if not self.holds(digest):
            self._loose[digest] = text
            self._loose_bytes += len(text)
            if self._loose_bytes >= SEGMENT_BYTES or len(self._loose) == MAX_TEXTS:
                self._seal()

    def _has_too_much_loose(self) -> bool:
        return self._loose_bytes > LOOSE_BYTES or len(self._loose) > LOOSE_TEXTS

    def _tidy(self) -> None:
        live = {entry.digest for entry in self.entries.values()}
        self._loose = {digest: text for digest, text in self._loose.items() if digest in live}
        self._loose_bytes = sum(map(len, self._loose.values()))
        if not self._has_too_much_loose() and len(self._places) <= 2 * len(live) + LOOSE_TEXTS:
            return
        small = [each for each in self.segments if each.size < SEGMENT_BYTES // 8]
        merged = small if len(small) >= _SMALL_SEGMENTS else []
        spent = [each for each in self.segments if each in merged or _is_mostly_dead(each, live)]
        self._use([each for each in self.segments if each not in spent])
        for each in spent:
            for number, digest in enumerate(each.digests):
                if digest in live:
                    self._add(digest, each.part(number))
        if self._loose:
            self._seal()
        self._unsaved = True
        self.save()
        for file in {each.file for each in spent} - {each.file for each in self.segments}:
            if file:
                with suppress(OSError):
                    file.unlink()

    def _seal(self) -> None:
        data = segments.build(self._key, self._loose)
        key, sealed = sha256(data), None
        if self._store:
            try:
                segments.write(self._store.path(key), data)
                sealed = Segment.open(key, self._store.path(key))
            except OSError as error:
                self.notes.append(f"the index is not kept: {self._store.root}: {error.strerror}")
        sealed = sealed or Segment(key, data)
        self.segments.append(sealed)
        self._places |= {digest: (sealed, number) for number, digest in enumerate(sealed.digests)}
        self._loose, self._loose_bytes, self._unsaved = {}, 0, True

    def save(self) -> None:
        if self._store and self._unsaved:
            keys = [each.key for each in self.segments if each.file]
            document = {"format": FORMAT, "segments": keys, "entries": self.entries}
            # A search does not need its cache.
            with suppress(CannotMeasure):
                self._store.put(self._key, json.dumps(document, separators=(",", ":")).encode())
            self._unsaved = False

    def candidates(self, plan: Plan) -> Iterator[str]:
        """The digests of the texts that may match."""
        yield from self._loose
        for each in self.segments:
            yield from (each.digests[number] for number in each.candidates(plan))

    def text(self, digest: str) -> bytes:
        if digest in self._loose:
            return self._loose[digest]
        segment, number = self._places[digest]
        return segment.part(number)


def _is_mostly_dead(segment: Segment, live: set[str]) -> bool:
    sizes = [(each in live, segment.part_size(n) + 1) for n, each in enumerate(segment.digests)]
    return 2 * sum(size for alive, size in sizes if alive) < sum(size for _, size in sizes)
