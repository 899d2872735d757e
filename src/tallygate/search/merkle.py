"""The Merkle Tree Hash of RFC 9162, section 2.1.1."""

from collections.abc import Iterable
from hashlib import sha256


class MerkleTree:
    """Pairing from the left and carrying an odd node up splits at the largest power of two."""

    def __init__(self, leaves: Iterable[bytes]) -> None:
        self._levels = [level := [_leaf(each) for each in leaves]]
        while len(level) > 1:
            level = [_parent(level, left) for left in range(0, len(level), 2)]
            self._levels.append(level)

    @property
    def root(self) -> str:
        top = self._levels[-1]
        return top[0].hex() if top else sha256().hexdigest()

    def replace(self, number: int, leaf: bytes) -> None:
        node = _leaf(leaf)
        for level in self._levels:
            level[number] = node
            node, number = _parent(level, number & ~1), number // 2


def _leaf(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


def _parent(level: list[bytes], left: int) -> bytes:
    if left + 1 == len(level):
        return level[left]
    return sha256(b"\1" + level[left] + level[left + 1]).digest()
