"""The index of history changes how long a run takes, and never its bytes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import FIX_MESSAGE, GUARDED, UNGUARDED, run, snapshot_of, tallygate
from support.histories import generate
from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.core.store import Store
from tallygate.flow.executor import facts_bytes
from tallygate.producers.history import PRODUCER, helper, index
from tallygate.producers.history.blame import objects
from tallygate.producers.history.index import Index
from tallygate.producers.history.measure import measure

CHECK = ("check", "--json", "--gate=regressions", "--base=HEAD~1")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "WORTH_SAVING", 0)
    monkeypatch.setenv("TALLYGATE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(cache):
    return [entry.path for entry in Store(cache).entries()]


def facts(project, base, head, cache=None):
    with Repo(project.root) as repo:
        change = Change(repo, repo.resolve(base), repo.resolve(head), repo.resolve(base))
        kept = Index(repo, cache and Store(cache))
        return facts_bytes(PRODUCER, measure(change, pickaxe=True, index=kept))


def undo_a_fix(project, files=1):
    names = [f"app{number}.py" for number in range(files)]
    project.commit("Add", dict.fromkeys(names, UNGUARDED))
    project.commit(FIX_MESSAGE, dict.fromkeys(names, GUARDED))
    project.commit("Tidy", dict.fromkeys(names, UNGUARDED))


@pytest.mark.parametrize("seed", range(4))
def test_other_ranges_leave_an_index_that_changes_no_byte(project, cache, seed):
    generate(project, seed)
    ranges = [("main~6", "main"), ("main~9", "main~2"), ("main~3", "main~12"), ("main~6", "main")]
    for base, head in ranges:
        assert facts(project, base, head, cache) == facts(project, base, head)
    assert entries(cache)


def test_a_second_run_compares_no_old_files(project, cache, monkeypatch):
    generate(project, 1)
    cold = facts(project, "main~6", "main", cache)
    monkeypatch.setattr(objects, "diff_lines", None)
    assert facts(project, "main~6", "main", cache) == cold


@pytest.mark.parametrize(
    "damage", [lambda d: d[: len(d) // 2], lambda d: d[:-1] + b"?", bytes.upper]
)
def test_a_damaged_entry_is_rebuilt(project, cache, damage):
    undo_a_fix(project)
    cold, whole = tallygate(*CHECK), entries(cache)
    for path in whole:
        path.write_bytes(damage(path.read_bytes()))
    assert (tallygate(*CHECK), cold.code) == (cold, 10)
    assert whole
    assert all(Store(cache).get(path.name) for path in whole)


def test_a_cache_that_cannot_be_written_is_done_without(project, cache, monkeypatch):
    undo_a_fix(project)
    cold = tallygate(*CHECK)
    (cache / "file").write_text("")
    monkeypatch.setenv("TALLYGATE_CACHE", str(cache / "file/below"))
    assert tallygate(*CHECK) == cold


def test_nothing_is_written_into_the_repository(project, cache, monkeypatch):
    undo_a_fix(project)
    monkeypatch.setenv("TALLYGATE_CACHE", str(project.root / "cache"))
    assert tallygate(*CHECK).code == 10
    assert not (project.root / "cache").exists()


def test_it_holds_no_text_of_the_project(project, cache):
    undo_a_fix(project)
    tallygate(*CHECK)
    kept = b"".join(snapshot_of(cache).values())
    assert b"app0.py" in kept
    assert b"is_relative_to" not in kept
    assert b"in export" not in kept


def test_deepening_a_clone_is_noticed(project, cache, tmp_path):
    undo_a_fix(project)
    clone = project.clone(tmp_path / "clone", "--depth=2")
    assert tallygate(*CHECK, "--repo", clone.root).code == 2
    clone.git("fetch", "-q", "--unshallow")
    assert tallygate(*CHECK, "--repo", clone.root).code == 10


def test_a_replay_does_not_open_it(project, cache, tmp_path, monkeypatch):
    from tallygate.flow.audit import Audit

    undo_a_fix(project)
    with Repo(project.root) as repo:
        audit = Audit.of(Change.between(repo, "HEAD~1"), gates=["regressions"])
        replay = Audit(**vars(audit) | {"is_replay": True})
        assert replay.produce("history").facts
        assert not entries(cache)
        assert audit.produce("history").facts
        assert entries(cache)


@pytest.mark.parametrize("program", [sys.executable, "/no/such/python"])
def test_a_second_process_changes_no_byte_even_if_it_fails(project, monkeypatch, program):
    generate(project, 2)
    alone, absorbed = facts(project, "main~9", "main"), []
    absorb = Index.absorb
    monkeypatch.setattr(Index, "absorb", lambda *both: (absorbed.extend(both[1]), absorb(*both)))
    monkeypatch.setattr(helper, "MANY_FILES", 2)
    monkeypatch.setattr(helper, "spare_cores", lambda: 1)
    works = program == sys.executable
    monkeypatch.setattr(sys, "executable", program)
    assert facts(project, "main~9", "main") == alone
    assert bool(absorbed) == works


KILLED = """
import os, pathlib, signal, sys
from tallygate.cli.main import main
replace, count = pathlib.Path.replace, iter(range(99))
def dying(self, target):
    if next(count) == 3:
        self.write_bytes(self.read_bytes()[:80])
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(self, target)
pathlib.Path.replace = dying
main(sys.argv[1:])
"""


def test_a_writer_that_is_killed_leaves_a_usable_index(project, cache, tmp_path, monkeypatch):
    undo_a_fix(project, 12)
    env = os.environ | {"TMPDIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", KILLED, *CHECK], env=env).returncode == -9
    assert sorted(path.suffix for path in entries(cache)) == ["", "", "", ".tmp"]
    after = tallygate(*CHECK)
    monkeypatch.setenv("TALLYGATE_CACHE", str(tmp_path / "other"))
    assert (after, after.code) == (tallygate(*CHECK), 10)


@pytest.mark.slow
def test_writers_at_once_agree_and_leave_only_whole_entries(project, cache):
    undo_a_fix(project, 12)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: run("tallygate", *CHECK), range(3)))
    assert entries(cache)
    assert all(Store(cache).get(path.name) for path in entries(cache))
    assert {(each.code, each.out) for each in results} == {(10, tallygate(*CHECK).out)}
