"""The shared walk against git itself, on generated histories."""

import re

import pytest

from support.histories import generate
from tallygate.core.git import Repo
from tallygate.producers.history.blame.objects import Objects
from tallygate.producers.history.blame.search import Search
from tallygate.producers.history.blame.trace import Trail, trace


@pytest.mark.parametrize("seed", range(25))
def test_blame_agrees_with_git(project, seed):
    tip, trees = generate(project, seed)
    expected = {
        (path, int(final)): (commit, int(original))
        for path in trees[-1]
        for commit, original, final in re.findall(
            r"(?m)^([0-9a-f]{40}) (\d+) (\d+)", project.git("blame", "--porcelain", tip, "--", path)
        )
    }
    trails = [Trail(*place, deep=seed % 2 == 1) for place in expected]
    with Repo(project.root) as repo:
        trace(Objects(repo), tip, trails)
    assert len(expected) > 20
    assert {(t.path, t.number): t.places[0][::2] for t in trails} == expected


@pytest.mark.parametrize("seed", range(3))
def test_searches_agree_with_the_pickaxe(project, seed):
    tip, trees = generate(project, seed, merges=False)
    path = max(trees[-1], key=lambda path: len(trees[-1][path]))
    texts = sorted({line for tree in trees for line in tree[path] if re.search(r"\d{3}$", line)})[
        -15:
    ]
    search = Search(path, frozenset(text.replace(" ", "").encode() for text in texts))
    with Repo(project.root) as repo:
        trace(Objects(repo), tip, [], [search])
    for text in texts:
        key = text.replace(" ", "").encode()
        ours = {place.commit for place in search.added[key] + search.removed[key]}
        assert ours == set(project.git("log", "--format=%H", f"-S{text}", tip, "--", path).split())
