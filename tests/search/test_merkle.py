import hashlib
import random

import pytest

from tallygate.search.merkle import MerkleTree

# The Certificate Transparency test vectors, as published in testonly/constants.go of
# transparency-dev/merkle: the leaves, and the root of each prefix of them.
LEAVES = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657"]
LEAVES += ["606162636465666768696a6b6c6d6e6f"]
ROOTS = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
]


@pytest.mark.parametrize("size", range(9))
def test_certificate_transparency_vectors(size):
    assert MerkleTree(map(bytes.fromhex, LEAVES[:size])).root == ROOTS[size]


def by_definition(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    halves = by_definition(leaves[:split]) + by_definition(leaves[split:])
    return hashlib.sha256(b"\1" + halves).digest()


def test_larger_trees_follow_the_recursive_definition():
    rng = random.Random(1)
    for size in range(1, 140):
        leaves = [rng.randbytes(3) for _ in range(size)]
        tree = MerkleTree(leaves)
        assert tree.root == by_definition(leaves).hex()
        for number in (rng.randrange(size), size - 1):
            leaves[number] = rng.randbytes(3)
            tree.replace(number, leaves[number])
            assert tree.root == by_definition(leaves).hex()
