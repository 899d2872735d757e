"""What `search` and `find` share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path

from tallygate.cli.arguments import add_repo, emit
from tallygate.core.documents import Json
from tallygate.core.errors import EXIT_PASS, EXIT_UNMEASURED, UsageError
from tallygate.core.output import shown_document
from tallygate.core.progress import say, working
from tallygate.core.text import counted
from tallygate.report.terminal import Row
from tallygate.search import pages
from tallygate.search.answer import NOT_TEXT, Answer
from tallygate.search.query import Query, Scope
from tallygate.search.searcher import Searcher

_GAPS_SHOWN = 20
_GAPS = {
    "binary-match": "it holds the pattern, and NUL bytes",
    "unclassified": "it holds the pattern, but cannot be parsed to tell the kind",
    "too-large": "it is over the size limit",
    "unreadable": "it cannot be read",
    "submodule": "it is another repository",
    "not-checked-out": "the sparse checkout leaves it out",
}


def add_shared(parser: ArgumentParser) -> None:
    add_repo(parser)
    add = parser.add_argument
    add("--rev", metavar="REV", help="search this commit (default: the working tree)")
    for flag, name, meaning in (
        ("--dir", "PATH", "only in this folder or file, from the root"),
        ("--glob", "GLOB", "only files like this, written as in .gitignore"),
        ("--exclude", "GLOB", "no files like this"),
    ):
        add(flag, action="append", default=[], metavar=name, help=f"{meaning}; repeatable")
    add("--all", action="store_true", help="every match in full, with no paging")
    add(
        "--limit",
        type=_positive,
        metavar="N",
        help=f"a page's size (default: {pages.PAGE_MATCHES})",
    )
    add("--cursor", help="the next page of the same snapshot")
    add("--no-index", action="store_true", help="read every file, and leave the cache alone")
    add("--cache", type=Path, metavar="DIR", help="default: $TALLYGATE_CACHE, or the user's cache")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"'{text}' is not a number above 0")
    return int(text)


def run_search(
    arguments: Namespace, *, regex: bool, ignore_case: bool, kinds: tuple[str, ...] = ()
) -> int:
    if arguments.all and (arguments.cursor or arguments.limit):
        raise UsageError("--all turns paging off", "Leave out --cursor and --limit.")
    with Searcher(arguments.repo, cache=arguments.cache) as searcher, working("reading files"):
        dirs = tuple(_from_root(searcher.root, each) for each in arguments.dir)
        scope = Scope(dirs, tuple(arguments.glob), tuple(arguments.exclude))
        query = Query(arguments.pattern, regex, ignore_case, kinds, scope)
        answer = (searcher.scan if arguments.no_index else searcher.search)(query, arguments.rev)
    limit = arguments.limit or pages.PAGE_MATCHES
    reply = pages.whole(answer) if arguments.all else pages.page(answer, arguments.cursor, limit)
    # The rows would not know which file a line is from.
    emit(arguments, reply, _rows(answer, shown_document(reply)))
    if not arguments.json:
        for note in answer.how["notes"]:
            say(note)
    return EXIT_PASS if answer.complete else EXIT_UNMEASURED


def _from_root(root: Path, given: str) -> str:
    if Path(given).is_absolute() and (place := Path(given).resolve()).is_relative_to(root):
        return place.relative_to(root).as_posix()
    return given if (root / given).exists() else given.replace("\\", "/")


def _rows(answer: Answer, reply: Json) -> Iterator[Row]:
    for match in reply["matches"]:
        yield f"{match['file']}:{match['line']}:{match['text']}{'…' * ('clipped' in match)}", ""
    yield from certificate_rows(answer.certificate, answer.how["method"])
    if len(reply["matches"]) < len(answer.matches):
        shown = f"shown: {reply['offset'] + 1} to {reply['offset'] + len(reply['matches'])}"
        more = f"; add --all, or --cursor {reply['nextCursor']}" if "nextCursor" in reply else ""
        yield shown + more, "yellow"


def certificate_rows(certificate: Json, method: str) -> Iterator[Row]:
    counts, snapshot = certificate["counts"], certificate["snapshot"]
    gaps = [each for each in certificate["skipped"] if each["reason"] not in NOT_TEXT]
    for gap in gaps[:_GAPS_SHOWN]:
        yield f"not searched: {gap['file']}: {_GAPS[gap['reason']]}", "yellow"
    if gaps:
        more = f"{len(gaps) - _GAPS_SHOWN} more with --json; " * (len(gaps) > _GAPS_SHOWN)
        yield f"{more}--exclude or --glob leaves such files out of the scope", "dim"
    found = "no matches"
    if counts["matches"]:
        lines = counted(counts["matches"], "match", "matches")
        found = f"{lines} in {counted(counts['matchingFiles'], 'file')}"
    searched = f"{counts['searched']} of {counted(counts['inScope'], 'file')} searched"
    searched += " by index" if method == "index" else " by full scan"
    if not_text := counts["skipped"] - len(gaps):
        searched += f", {not_text} not text"
    where = f"{snapshot['source']} {snapshot.get('commit', '')[:12]}".strip()
    summary = (
        f"{certificate['status']}: {found}; {searched} ({where}, root {snapshot['root'][:12]})"
    )
    yield summary, "bold yellow" if gaps else "bold green"
