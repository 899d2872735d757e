"""The file that a new file was renamed from, as `git blame` would find it."""

from collections import Counter
from functools import cache, lru_cache
from posixpath import basename

from tallygate.core.regexes import lazy_regex
from tallygate.core.text import from_git
from tallygate.producers.history.blame.objects import Objects, Version

# Git compares files by such pieces, and calls half a rename. It hashes them, so its figure can
# be a little higher than ours: between these bounds, git decides.
_PIECE = lazy_regex(rb"[^\n]{0,63}\n|[^\n]{1,64}")
_SURELY_NOT, _SURELY = 0.4, 0.6
_MOST_ASKED = 200


class Renames:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self._size = cache(lambda blob: objects.repo.objects.odb.read_header(blob)[1])
        self._pieces = lru_cache(1024)(self._count_pieces)

    def source(self, new: Version, parent: str) -> Version | None:
        gone = [
            Version(parent, file.path, file.old_id)
            for file in self.objects.changes(parent, new.commit)
            if file.old_id and not file.new_id
        ]
        namesakes = [old for old in gone if basename(old.path) == basename(new.path)]
        if same := [old for old in gone if old.blob == new.blob]:
            return next((old for old in same if old in namesakes), same[0])
        # Git takes a sole namesake that is close enough without looking further.
        if len(namesakes) == 1 and self._likeness(namesakes[0].blob, new.blob) > 0.8:
            return namesakes[0]
        likeness = {old: self._likeness(old.blob, new.blob) for old in gone}
        close = sorted((o for o in gone if likeness[o] > _SURELY_NOT), key=lambda o: -likeness[o])
        if len(close) == 1 and likeness[close[0]] > _SURELY:
            return close[0]
        return self._ask_git(new, parent, [*close, *namesakes][:_MOST_ASKED]) if close else None

    def _count_pieces(self, blob: str) -> Counter[bytes]:
        return Counter(_PIECE.findall(self.objects.read(blob).replace(b"\r\n", b"\n")))

    def _likeness(self, old: str, new: str) -> float:
        try:
            smaller, larger = sorted((self._size(old), self._size(new)))
        except KeyError:
            smaller, larger = sorted(len(self.objects.read(blob)) for blob in (old, new))
        if smaller * 2 < larger:
            return 0
        ours, theirs = self._pieces(old), self._pieces(new)
        shared = ours.keys() & theirs.keys()
        return float(sum(len(p) * min(ours[p], theirs[p]) for p in shared) / larger)

    def _ask_git(self, new: Version, parent: str, candidates: list[Version]) -> Version | None:
        paths = [new.path, *(old.path for old in candidates)]
        listing = self.objects.repo.git(
            *("diff-tree", "-r", "-z", "-M", "--diff-filter=R", parent, new.commit, "--", *paths)
        )
        return self.objects.version(parent, from_git(listing.split(b"\0")[1])) if listing else None
