import errno
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tallygate.core.errors import CannotMeasure
from tallygate.core.store import Store
from tallygate.search.indexing import index, segment
from tallygate.search.query import Query, Scope
from tallygate.search.searcher import Searcher
from tallygate.search.sources.disk import DiskFiles

HIT = Query("needle")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


def settle():
    """A file younger than this is read again whatever its times say."""
    time.sleep(0.06)


@pytest.fixture
def tree(project):
    files = {f"lib/{number}.txt": f"file number {number}\n" * 20 for number in range(100)}
    project.commit("Start", files | {".gitignore": "*.log\nbuild/\n", "a.txt": "needle\n"})
    settle()
    return project


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def searcher(tree, cache):
    with Searcher(tree.root, watch=True, cache=cache) as made:
        made.search(HIT)
        yield made


def found(searcher):
    answer = searcher.search(HIT)
    assert answer.certificate == searcher.scan(HIT).certificate
    return [match.file for match in answer.matches]


def once(tree, cache):
    with Searcher(tree.root, cache=cache) as searcher:
        return searcher.search(HIT)


def segment_files(cache):
    return [e.path for e in Store(cache).entries() if b'"entries"' not in e.path.read_bytes()]


@on_linux
def test_a_warm_query_reads_nothing_and_an_edit_reads_one_file(searcher, tree, cache, monkeypatch):
    before = {file: file.stat().st_mtime_ns for file in segment_files(cache)}
    monkeypatch.setattr(DiskFiles, "listing", None)
    how = searcher.search(HIT).how
    assert (how["freshness"], how["filesRead"], how["filesScanned"]) == ("events", 0, 1)
    tree.write({"lib/5.txt": "needle\n"})
    answer = searcher.search(HIT)
    assert (answer.how["filesRead"], len(answer.matches)) == (1, 2)
    assert before == {file: file.stat().st_mtime_ns for file in segment_files(cache)} != {}


def test_every_scope_keeps_the_certificate_of_a_plain_scan(searcher, tree):
    rng = random.Random(3)
    scopes = (Scope(), Scope(("lib",)), Scope(globs=("*1.txt",)), Scope(excludes=("lib/2*",)))
    contents = (*["needle\n", "none\n", "a needle\n"] * 4, "needle\0", None)
    for turn in range(60):
        for path in rng.sample(["a.txt", "lib/1.txt", "lib/11.txt", "lib/2.txt"], 2):
            if (content := rng.choice(contents)) or (tree.root / path).exists():
                tree.write({path: content})
        if turn % 6 == 0:
            tree.commit(f"Turn {turn}", {"lib/3.txt": f"{turn}\n"})
        query = Query("needle", scope=rng.choice(scopes))
        for revision in (None, "HEAD"):
            answer = searcher.search(query, revision)
            assert answer.certificate == searcher.scan(query, revision).certificate


def test_new_folders_and_renames(searcher, tree):
    (tree.root / "empty/deep").mkdir(parents=True)
    tree.write({"logs/a.log": "needle\n"})
    assert found(searcher) == ["a.txt"]
    tree.write({"empty/deep/b.txt": "needle\n", "logs/c.txt": "needle\n"})
    assert found(searcher) == ["a.txt", "empty/deep/b.txt", "logs/c.txt"]
    (tree.root / "empty").rename(tree.root / "moved")
    (tree.root / "a.txt").rename(tree.root / "a.log")
    assert found(searcher) == ["logs/c.txt", "moved/deep/b.txt"]
    tree.write({"moved/deep/b.txt": "none\n"})
    assert found(searcher) == ["logs/c.txt"]


def test_a_write_through_a_file_that_is_still_open(searcher, tree):
    with (tree.root / "lib/1.txt").open("ab", buffering=0) as stream:
        stream.write(b"needle\n")
        assert found(searcher) == ["a.txt", "lib/1.txt"]


def test_branch_switches(searcher, tree):
    tree.git("switch", "-qc", "other")
    tree.commit("Move", {"a.txt": None, "new/b.txt": "needle\n"})
    assert found(searcher) == ["new/b.txt"]
    tree.git("switch", "-q", "main")
    assert found(searcher) == ["a.txt"]


def test_changes_to_what_is_ignored(searcher, tree):
    tree.write({"build/a.txt": "needle\n", "b.log": "needle\n"})
    assert found(searcher) == ["a.txt"]
    tree.git("add", "-f", "build/a.txt")
    settle()
    assert found(searcher) == ["a.txt", "build/a.txt"]
    tree.write({"build/a.txt": "none\n"})
    assert found(searcher) == ["a.txt"]
    tree.write({".gitignore": ""})
    assert found(searcher) == ["a.txt", "b.log"]
    tree.write({".git/info/exclude": "b.log\n"})
    assert found(searcher) == ["a.txt"]


def test_a_write_through_another_name(searcher, tree, tmp_path):
    os.link(tree.root / "lib/1.txt", tree.root / "twin.txt")
    os.link(tree.root / "lib/1.txt", tmp_path / "outside")
    assert found(searcher) == ["a.txt"]
    (tmp_path / "outside").write_text("needle\n")
    assert found(searcher) == ["a.txt", "lib/1.txt", "twin.txt"]


@on_linux
def test_a_write_whose_event_is_lost_in_an_overflow(searcher, tree):
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if capacity > 200_000:
        pytest.skip("the queue takes too long to fill")
    for number in range(capacity + 1):
        os.utime(tree.root / f"lib/{number % 2}.txt")
    tree.write({"lib/7.txt": "needle\n"})
    answer = searcher.search(HIT)
    assert (len(answer.matches), answer.how["freshness"]) == (2, "stat")
    assert searcher.search(HIT).how["freshness"] == "events"


def exhaust_watches(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)


@on_linux
@pytest.mark.parametrize(
    ("take_away", "reason"),
    [
        (exhaust_watches, "watch limit"),
        (lambda patch: patch.setattr(sys, "platform", "darwin"), "no inotify"),
        (lambda patch: patch.setattr("tallygate.core.mounts._LOCAL", ()), "does not announce"),
    ],
)
def test_without_events_it_compares_stamps_and_says_so(
    searcher, tree, monkeypatch, take_away, reason
):
    take_away(monkeypatch)
    tree.write({"new/b.txt": "needle\n"})
    assert found(searcher) == ["a.txt", "new/b.txt"]
    tree.write({"new/b.txt": "noodle\n"})
    answer = searcher.search(HIT)
    assert (len(answer.matches), answer.how["freshness"]) == (1, "stat")
    assert reason in answer.how["notes"][0]


def test_a_failed_query_loses_no_events(searcher, tree):
    git_index = tree.root / ".git/index"
    intact = git_index.read_bytes()
    tree.write({"lib/1.txt": "needle\n", ".git/index": "damaged" * 9})
    with pytest.raises(CannotMeasure):
        searcher.search(HIT)
    git_index.write_bytes(intact)
    assert found(searcher) == ["a.txt", "lib/1.txt"]


def test_threads_each_see_their_own_write(searcher, tree):
    def write_and_search(number):
        tree.write({f"lib/{number}.txt": f"mark-{number}-\n"})
        return [match.file for match in searcher.search(Query(f"mark-{number}-")).matches]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_search, range(20))) == [[f"lib/{n}.txt"] for n in range(20)]


def test_the_index_outlives_the_process_but_not_an_edit(tree, cache):
    assert [once(tree, cache).how["filesRead"] for _ in range(2)] == [102, 0]
    before = (tree.root / "a.txt").stat()
    tree.write({"a.txt": "noodle\n"})
    os.utime(tree.root / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    settle()
    answer = once(tree, cache)
    assert (answer.matches, answer.how["filesRead"]) == ([], 1)


def test_a_damaged_index_is_rebuilt(tree, cache):
    rng, expected = random.Random(6), once(tree, cache).certificate
    for _ in range(12):
        file = rng.choice(Store(cache).entries()).path
        data = bytearray(file.read_bytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        file.write_bytes(rng.choice([data, data, data[: len(data) // 2], b""]))
        answer = once(tree, cache)
        assert answer.certificate == expected
        assert "rebuilt" in answer.how["notes"][0]
    assert once(tree, cache).how["notes"] == []


@pytest.mark.parametrize("revision", [None, "HEAD"])
def test_damage_under_a_running_server(searcher, cache, revision):
    searcher.search(HIT, revision)
    for file in segment_files(cache):
        file.write_bytes(b"")
    answer = searcher.search(HIT, revision)
    assert (len(answer.matches), "rebuilt" in answer.how["notes"][0]) == (1, True)


def test_an_index_of_another_format_is_not_read(tree, cache, monkeypatch):
    once(tree, cache)
    monkeypatch.setattr(index, "FORMAT", 0)
    assert once(tree, cache).how["filesRead"] == 102


def test_a_cache_that_cannot_be_used_costs_only_time(tree, tmp_path):
    (tmp_path / "file").touch()
    for cache in (tmp_path / "file", tree.root / "cache"):
        answer = once(tree, cache)
        assert (len(answer.matches), "not kept" in answer.how["notes"][0]) == (1, True)
    assert not (tree.root / "cache").exists()


def test_many_edits_leave_few_segments(searcher, tree, cache, monkeypatch):
    monkeypatch.setattr(index, "LOOSE_TEXTS", 1)
    for turn in range(40):
        tree.write({f"lib/{(turn * 2 + n) % 60}.txt": f"needle {turn} {n}\n" for n in (0, 1)})
        assert len(searcher.search(HIT).matches) == 1 + min(60, 2 * turn + 2)
    assert len(segment_files(cache)) <= 7


def test_even_random_text_takes_under_four_times_its_size():
    rng = random.Random(7)
    texts = {f"{n:064x}": bytes(rng.choices(range(33, 127), k=1000)) for n in range(200)}
    assert len(segment.build("0" * 64, texts)) < 4 * 200_000
