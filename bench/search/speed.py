"""Search beside ripgrep: `python -m tallygate.bench.search.speed CLONE [COPIES...]`.

A tree is that many copies of the clone's files, each made distinct. The queries are seeded
identifiers that occur in at most 20 of the clone's files, each asked once, in turn of the
searcher, the MCP server and ripgrep. With pydivsufsort installed, a suffix array is sized too.
"""

import asyncio
import json
import os
import random
import re
import subprocess
import tempfile
import time
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from tallygate.bench.script import plain_parser, run
from tallygate.bench.search.agreement import copy_of, git
from tallygate.bench.timing import TALLYGATE, timed
from tallygate.core.documents import Json
from tallygate.core.files import MEGABYTE
from tallygate.core.text import counted
from tallygate.search.pages import page
from tallygate.search.query import Query
from tallygate.search.searcher import Searcher
from tallygate.search.sources.disk import DiskFiles

QUERIES = 100
_RIPGREP = ("rg", "--no-config", "--hidden", "--glob=!.git", "-n")


class Clock:
    def __init__(self) -> None:
        self._seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[name].append(time.perf_counter() - started)

    def median(self, name: str) -> float:
        return median(self._seconds[name])

    def beside(self, name: str, peer: str = "rg") -> str:
        seconds = self.median(name)
        ratio = self.median(peer) / seconds
        return f"{1000 * seconds:.{1 + (seconds < 0.01)}f} ms ({ratio:.{2 * (ratio < 10)}f}x)"


def texts_of(folder: Path) -> list[bytes]:
    files = DiskFiles(folder, None)
    return [loaded.text for path in sorted(files.listing()) if (loaded := files.load(path))]


def selective_words(texts: list[bytes]) -> list[str]:
    files = Counter(word for text in texts for word in set(re.findall(rb"[A-Za-z_]{8,30}", text)))
    rare = sorted(word.decode() for word, count in files.items() if count <= 20)
    return random.Random(1).sample(rare, QUERIES)


def ripgrep(root: Path, *arguments: str) -> int:
    command = [*_RIPGREP, *arguments, "."]
    return subprocess.run(command, cwd=root, capture_output=True, check=False).stdout.count(b"\n")


def in_process(root: Path, cache: Path, words: list[str], clock: Clock) -> None:
    def ask(name: str, query: Query) -> int:
        with clock(name):
            answer = searcher.search(query)
            json.dumps(page(answer))
        return len(answer.matches)

    def both(name: str, peer: str, query: Query) -> None:
        ours = ask(name, query)
        with clock(peer):
            theirs = ripgrep(root, *["-F"] * (not query.regex), query.pattern)
        if ours != theirs:
            raise SystemExit(f"{query.pattern}: {ours} lines, and ripgrep has {theirs}")

    with Searcher(root, watch=True, cache=cache) as searcher:
        searcher.search(Query("warm up"))
        for word in words:
            both("literal", "rg", Query(word))
            both("regex", "rg regex", Query(rf"\b{word}\w*\(?", regex=True))
        for name in ("created", "edited"):
            for number, word in enumerate(words[:15]):
                (root / f"edit-{number}.txt").write_text(f"{name} {number}\n")
                ask(name, Query(word))
        for number in range(5):
            both("scan", "rg scan", Query(rf"[xz]{{{number + 3}}}\d", regex=True))


async def over_mcp(root: Path, cache: Path, words: list[str], clock: Clock) -> None:
    server = StdioServerParameters(
        command=TALLYGATE[0],
        args=[*TALLYGATE[1:], "mcp", "--repo", str(root)],
        env=os.environ | {"TALLYGATE_CACHE": str(cache)},
    )
    async with Client(server) as client:
        await client.call_tool("search", {"pattern": "warm up"})
        for word in words:
            with clock("mcp"):
                result = await client.call_tool("search", {"pattern": word})
            content = result.content[0]
            if not isinstance(content, TextContent) or not json.loads(content.text)["matches"]:
                raise SystemExit(f"the server did not find {word}")
            with clock("rg mcp"):
                ripgrep(root, "-F", word)


def measure(clone: Path, copies: int, folder: Path) -> dict[str, str]:
    root, cache, clock = folder / "tree", folder / "cache", Clock()
    copy_of(clone, root, copies)
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Start")
    # Before the texts are loaded, since a child's peak memory starts from its parent's.
    command = [*TALLYGATE, "search", "--repo", root, "--cache", cache]
    build = timed([*command, "first query"])
    index = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
    words = selective_words(texts_of(root / "0"))
    for word in words[:7]:
        with clock("command"):
            timed([*command, word])
    in_process(root, cache, words, clock)
    asyncio.run(over_mcp(root, cache, words, clock))
    texts = texts_of(root)
    size = sum(map(len, texts))
    figures = {
        "Files, text": f"{len(texts):,}, {size / MEGABYTE:.0f} MB",
        "ripgrep, literal": f"{1000 * clock.median('rg'):.0f} ms",
        "In the server, literal": clock.beside("literal"),
        "In the server, regular expression": clock.beside("regex", "rg regex"),
        "In the server, just after an edit": clock.beside("edited"),
        "In the server, just after a new file": clock.beside("created"),
        "In the server, full scan": clock.beside("scan", "rg scan"),
        "MCP round trip, literal": clock.beside("mcp", "rg mcp"),
        "One-shot command, index built": clock.beside("command"),
        "First command, which builds the index: CPU time": f"{build.cpu_seconds:.1f} s",
        "Its peak memory": f"{build.peak_megabytes:.0f} MB",
        "Index, over the text": f"{index / size:.2f}",
    }
    if find_spec("pydivsufsort"):
        with clock("suffixes"):
            suffixes = import_module("pydivsufsort").divsufsort(bytearray().join(texts))
        figures["Suffix array: sorting alone"] = f"{clock.median('suffixes'):.1f} s"
        figures["Suffix array, over the text"] = f"{1 + suffixes.nbytes / size:.2f}"
    return figures


def measure_apart(clone: Path, copies: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        return measure(clone, copies, Path(folder).resolve())


def side_by_side(arguments: Namespace) -> Json:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        columns = [
            pool.submit(measure_apart, arguments.clone, n).result() for n in arguments.copies
        ]
    titles = [counted(number, "copy", "copies") for number in arguments.copies]
    return {
        name: {title: column[name] for title, column in zip(titles, columns, strict=True)}
        for name in columns[0]
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("copies", type=int, nargs="*", default=[1, 10])
    raise SystemExit(run(parser, side_by_side))
