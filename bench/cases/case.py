"""A labelled case: its label, its place among the others, and the files that may be shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tallygate.bench.changes import PATCH, RealChange
from tallygate.core.documents import digest_of, sha256
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.text import decode

GroundTruth = Literal["true_positive", "false_positive"]
VARIANTS: dict[str, GroundTruth] = {
    "vulnerable": "true_positive",
    "incomplete": "true_positive",
    "complete": "false_positive",
}
SCHEMA_VERSION = "1"
UNKNOWN = "unknown"
CLAIM = "claim.md"
META = "meta.json"
WITHHELD = "withheld"
HISTORY = f"{WITHHELD}/history.toml"
_LITTER = {".git", "__pycache__", ".ds_store"}


@dataclass(frozen=True)
class Case:
    id: str
    folder: Path
    ground_truth: GroundTruth
    cwe: str = UNKNOWN
    category: str = UNKNOWN
    language: str = UNKNOWN
    difficulty: str = UNKNOWN
    decided_by: str = UNKNOWN
    pair: str | None = None
    twin: str | None = None
    decoy: str | None = None
    why: str = ""
    proof: Path | None = None
    family: str | None = None
    variant: str | None = None
    """Its place in its family. The variants of a family share their `pair`."""
    contrasted: bool = False
    """Whether its proof also runs on a case of the other label, where it can show the effect."""
    proved: bool | None = None
    """Whether an importer could prove its label by running. None if no importer made it."""
    change: RealChange | None = None
    bases: tuple[Path, ...] = ()
    """Folders whose files it shares with other cases. Each is laid over the one before."""

    @property
    def vulnerable(self) -> bool:
        return self.ground_truth == "true_positive"

    @property
    def cluster(self) -> str:
        """Cases that share this are not independent observations."""
        return self.family or self.pair or self.id

    @property
    def application(self) -> str | None:
        """Comparing two cases that share this would show the lines that were planted in each."""
        return self.bases[-1].name if self.bases else None

    @property
    def claim(self) -> str:
        return decode(read_input(self.folder / CLAIM))

    @property
    def has_history(self) -> bool:
        return (self.folder / HISTORY).is_file()

    def shown(self) -> list[str]:
        """The files that an adjudicator gets, relative to the case."""
        return sorted(
            {
                path.relative_to(folder).as_posix()
                for folder in (*self.bases, self.folder)
                for entry in folder.iterdir()
                # An editor's backup of the metadata holds the label too.
                if META not in entry.name.lower() and entry.name.lower() != WITHHELD
                for path in _files(entry)
                if path.resolve() != self.proof
            }
        )

    def source_of(self, name: str) -> Path:
        """The case's own file comes before those of its bases."""
        places = (folder / name for folder in (self.folder, *reversed(self.bases)))
        return next((place for place in places if place.is_file()), self.folder / name)

    def read(self, name: str) -> bytes:
        return read_input(self.source_of(name))

    def digest(self) -> str:
        """Binds the label and all that an adjudicator gets."""
        names = self.shown() + ([HISTORY] if self.has_history else [])
        files = {name: sha256(self.read(name)) for name in names}
        if self.change:
            files[PATCH] = sha256(self.change.base.encode() + read_input(self.change.patch))
        return digest_of({"id": self.id, "groundTruth": self.ground_truth, "files": files})


def _files(path: Path) -> Iterator[Path]:
    if path.name.lower() in _LITTER:
        return
    if path.is_symlink():
        raise UsageError(
            f"{path} is a symbolic link, which could lead to a label", "Replace it by a copy."
        )
    if path.is_dir():
        for entry in path.iterdir():
            yield from _files(entry)
    elif path.is_file():
        yield path
