"""Search against ripgrep, line for line: `python -m tallygate.bench.search.agreement CLONE`.

Works on a copy of the clone, with awkward files added. Each seeded pattern is asked of one
searcher that follows file events: first on the tree as it is, then with an edit before each.
"""

import os
import random
import re
import shutil
import subprocess
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tallygate.bench.script import plain_parser, run
from tallygate.core.documents import Json
from tallygate.core.git import isolated_environment, run_git
from tallygate.core.progress import say
from tallygate.core.text import from_git, split_lines
from tallygate.search.answer import Match
from tallygate.search.query import Query
from tallygate.search.searcher import Searcher

_WORDS = (
    *("straße", "STRASSE", "Größe", "naïve", "café", "CAFÉ", "привет", "ПРИВЕТ", "Σίσυφος"),
    *("ΣΊΣΥΦΟΣ", "日本語", "検索する", "٣٤٥", "🙂ok", "\u212aelvin", "kelvin", "\u017fun", "sun"),
    *("İstanbul", "e\u0301cole", "a\u00a0b", "x\u2003y", "get_user", "getUser(id)", "a.b[0]"),
    *("x += 1;", "$price", "\\n", "foo-bar", "42", "v1.2.3", "\t", "  ", "ß", "é", "a", "if"),
)
_SHAPES = (
    *(r"\bA\b", r"A\B", r"^\s*A", "A$", "A|B", "(A|B).*C", r"A\s+\w+", r"\w+A", "A.?B", "(?i)A"),
    *(r"A\W", r"\d+.*A", "(?:A)?B", "(A){1,2}", "A[^a-m]", r"[\w.]{3}A", r"A\S*$", "^.{0,9}A"),
    *("A(B|)", "A*B", "A+", r"\p{Lu}.*A", r"A[^\s\d]", r"[^\W_]A", r"\b\w\b.*A", "(?i:A)|^B$"),
)
_WHOLE = ("^$", r"^\s+$", r"\p{Han}+", r"[^\x00-\x7f]", r"\d{3}$", r"^\w+$", "^.$", r"\b..\b$")


def prose(rng: random.Random) -> bytes:
    """A file as some editor might save it."""
    lines = [
        rng.choice((" ", "", ", ")).join(rng.choices(_WORDS, k=rng.randrange(6)))
        for _ in range(rng.randrange(1, 12))
    ]
    ending = rng.choice(("\n", "\n", "\r\n"))
    text = ending.join(lines) + rng.choice((ending, ""))
    return text.encode(rng.choice(("utf-8", "utf-8", "utf-8", "utf-16")) if text else "utf-8")


def add_awkward_files(root: Path, rng: random.Random, count: int) -> None:
    (root / "awkward/sub földer").mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (root / rng.choice(("awkward", "awkward/sub földer")) / f"{number}.txt").write_bytes(
            prose(rng)
        )


def queries(rng: random.Random, lines: list[str]) -> Iterator[tuple[str, Query]]:
    def piece(low: int, high: int) -> str:
        line = rng.choice(lines) if rng.random() < 0.6 else " ".join(rng.choices(_WORDS, k=2))
        size = rng.randint(low, high)
        start = rng.randrange(max(1, len(line) - size + 1))
        return line[start : start + size]

    def escaped(_: object) -> str:
        return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", piece(2, 8))

    while True:
        caseless = rng.random() < 0.3
        yield "literal", Query(piece(3, 30), ignore_case=caseless)
        yield "one or two characters", Query(piece(1, 2), ignore_case=caseless)
        word = rng.choice([each for each in _WORDS if not each.isascii()])
        yield "Unicode", Query(rng.choice((word, word.upper())), ignore_case=rng.random() < 0.6)
        yield "no hits", Query(f"{piece(3, 9)}q{rng.getrandbits(24):x}z", ignore_case=caseless)
        for _ in range(4):
            shape = rng.choice(_WHOLE if rng.random() < 0.1 else _SHAPES)
            pattern = re.sub(r"(?<!\\)[ABC]", escaped, shape)
            yield "regular expression", Query(pattern, regex=True, ignore_case=caseless)


def ripgrep(root: Path, query: Query) -> list[Match]:
    command = ["rg", "--no-config", "--hidden", "--glob=!.git", "--crlf", "-n0", "--no-heading"]
    command += [*["-F"] * (not query.regex), *["-i"] * query.ignore_case, "-e", query.pattern, "."]
    done = subprocess.run(command, cwd=root, capture_output=True, check=False, timeout=300)
    if done.returncode > 1:
        raise SystemExit(f"ripgrep failed: {from_git(done.stderr)}")
    matches = []
    for row in split_lines(done.stdout.decode(errors="replace")):
        path, _, rest = row.partition("\0")
        number, _, text = rest.partition(":")
        matches.append(Match(path.removeprefix("./"), int(number), text))
    return matches


def git(root: Path, *arguments: str) -> bytes:
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")
    return run_git(*who, *arguments, cwd=root, env=isolated_environment())


def edit(root: Path, rng: random.Random) -> None:
    """One of the things that an editor, a build or git does to a tree."""
    files = sorted(each for each in (root / "awkward").rglob("*.txt"))
    file, fresh = rng.choice(files), f"{rng.getrandbits(32):x}"
    match rng.randrange(10):
        case 0:
            (file.parent / fresh / "deep").mkdir(parents=True)
            (file.parent / fresh / "deep/new.txt").write_bytes(prose(rng))
        case 1:
            file.rename(rng.choice(files).with_name(f"{fresh}.txt"))
        case 2 if file.parent.name != "awkward":
            file.parent.rename(root / "awkward" / fresh)
        case 3 if len(files) > 10:
            file.unlink()
        case 4:
            file.with_suffix(".tmp").write_bytes(prose(rng))
            file.with_suffix(".tmp").replace(file)
        case 5:
            # The same size and modification time, with other content.
            before = file.stat()
            file.write_bytes(rng.choice(("kelvin ", "sun 42\n")).encode() * before.st_size)
            os.truncate(file, before.st_size)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        case 6:
            git(root, "add", "-A")
            git(root, "commit", "-q", "--allow-empty", "-m", "Edit")
            branches = from_git(git(root, "branch", "--format=%(refname:short)")).split()
            git(root, "branch", f"b{fresh}")
            git(root, "checkout", "-q", rng.choice(branches))
        case 7:
            file.with_name(f"{fresh}.txt").write_bytes(prose(rng))
        case _:
            file.write_bytes(prose(rng))


def compare(
    root: Path, searcher: Searcher, seed: int, count: int, *, editing: bool
) -> Iterator[tuple[str, Query, int, list[Match]]]:
    """Each query's sort, its number of matches, and the lines that only one side has."""
    rng = random.Random(seed)
    sample = searcher.scan(Query(r"\S{3}", regex=True)).matches
    lines = [each.text for each in rng.choices(sample, k=2000) if "\r" not in each.text]
    for _, (sort, query) in zip(range(count), queries(rng, lines), strict=False):
        if editing:
            edit(root, rng)
        ours = searcher.search(query).matches
        theirs = ripgrep(root, query)
        differing = set(ours) ^ set(theirs)
        assert differing or len(ours) == len(theirs)
        yield sort, query, len(ours), sorted(differing)


def copy_of(clone: Path, root: Path, copies: int = 1) -> None:
    """The files of its HEAD in a new repository, less any that it tracks and ignores."""
    git(clone, "clone", "-q", "--shared", ".", str(root / "0"))
    shutil.rmtree(root / "0/.git")
    for number in range(1, copies):
        shutil.copytree(root / "0", root / str(number), symlinks=True)
        # Equal files would be indexed once, which would flatter the index.
        for file in (root / str(number)).rglob("*"):
            if file.is_file() and not file.is_symlink():
                with file.open("ab") as stream:
                    stream.write(f"\ncopy{number}\n".encode())
    git(root, "init", "-q", "-b", "main")


def measure(arguments: Namespace) -> Json:
    figures: Json = {}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "tree")
        copy_of(arguments.clone, root)
        add_awkward_files(root, random.Random(arguments.seed), 200)
        git(root, "add", "-A")
        git(root, "commit", "-q", "-m", "Start")
        with Searcher(root, watch=True, cache=Path(folder, "cache")) as searcher:
            for editing in (False, True):
                row = figures["An edit before each" if editing else "A still tree"] = Counter[str]()
                for _, query, lines, differing in compare(
                    root, searcher, arguments.seed, arguments.patterns, editing=editing
                ):
                    row.update(
                        {"Patterns": 1, "The same lines": int(not differing), "Lines": lines}
                    )
                    if differing:
                        say(f"differs: {query.command()}: {str(differing[:2])[:300]}")
    return figures


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--patterns", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    raise SystemExit(run(parser, measure))
