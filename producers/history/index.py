"""What is known of a repository's history, kept in the cache from one run to the next.

A record's key names the objects that it was made from, so a record is never out of date. Records
are grouped into tables, and each table is one checksummed entry of the cache. An entry that is
absent, damaged or cannot be written only costs time. Records hold ids, paths, numbers and words of
the vocabulary, and never a line of code or of a message, which might be a secret.
"""

import hashlib
import marshal
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from tallygate.core.documents import sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Repo, git_version
from tallygate.core.store import Store, default_cache

Table = dict[str, Any]
"""Its values are made of tuples, lists, dicts, strings, bytes, numbers and None."""

Record = TypeVar("Record")

# Fewer new records are quicker to compute again than to write.
WORTH_SAVING = 50
# A table that has outgrown this keeps its newer half.
_MOST_RECORDS = 60_000
_MANY_TABLES = 600
_MAKERS = ("core", "analysis", "languages", "producers/history")


class Index:
    def __init__(self, repo: Repo, store: Store | None = None) -> None:
        """With no store, it starts empty and lasts as long as this object."""
        self._repo, self._store = repo, store
        self._tables: dict[str, Table] = {}
        self.fresh: dict[str, Table] = {}
        """The records that the store does not have yet."""
        self._worth = 0

    @classmethod
    def shared(cls, repo: Repo, store: Store | None = None) -> "Index":
        """In the given store or the user's cache, unless that lies in the audited repository."""
        if store is None and not default_cache().resolve().is_relative_to(repo.root):
            store = Store(default_cache())
        return cls(repo, store)

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = self._stored(name)
        return self._tables[name]

    def note(self, name: str, key: str, record: object, worth: int = 1) -> None:
        self.table(name)[key] = self.fresh.setdefault(name, {})[key] = record
        self._worth += worth

    def recall(self, name: str, key: str, compute: Callable[[], Record]) -> Record:
        if key not in (table := self.table(name)):
            self.note(name, key, compute())
        record: Record = table[key]
        return record

    def absorb(self, tables: Mapping[str, Table]) -> None:
        """Takes over what another process has found."""
        for name, records in tables.items():
            self.table(name).update(records)
            self.fresh.setdefault(name, {}).update(records)
            self._worth += len(records)

    def save(self) -> None:
        """Of two writers at once, one may drop the other's new records. Neither spoils a table."""
        if not self._store or self._worth < WORTH_SAVING:
            return
        with suppress(CannotMeasure, OSError):
            for name, records in self.fresh.items():
                table = self._stored(name) | records
                if len(table) > _MOST_RECORDS:
                    table = dict(list(table.items())[-_MOST_RECORDS // 2 :])
                self._store.put(self._key(name), marshal.dumps(table))
        self.fresh, self._worth = {}, 0

    def unload(self) -> None:
        """After a walk through many files, leaves their records to the store, to free memory."""
        if self._store and len(self._tables) > _MANY_TABLES:
            self.save()
            self._tables = {}

    def _stored(self, name: str) -> Table:
        data = self._store.get(self._key(name)) if self._store else None
        table: Table = marshal.loads(data) if data else {}
        return table

    def _key(self, name: str) -> str:
        return sha256(self._scope + ascii(name).encode())

    @cached_property
    def _scope(self) -> bytes:
        """Where a shallow clone ends decides every answer. Its folder only keeps tables small."""
        repo = self._repo
        return sha256(
            ascii([_version(), str(repo.common_dir), sorted(repo.shallow)]).encode()
        ).encode()


@cache
def _version() -> str:
    """Of all the code and the libraries that make records."""
    from tallygate.core.libgit2 import pygit2

    digest = hashlib.sha256(f"{sys.version}{pygit2.LIBGIT2_VERSION}{git_version()}".encode())
    package = Path(sys.modules["tallygate"].__path__[0])
    for top in _MAKERS:
        for folder, folders, names in os.walk(package / top):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(names):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    digest.update(file.read() + b"\0")
    return digest.hexdigest()
