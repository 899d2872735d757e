"""Run the gates on a commit, in a temporary checkout.

usage: tallygate harness worktree-run [--pre-push] [--ref REF] [--range A..B] [--out FILE] [--json]

Checks REF (default: HEAD), or with --pre-push the first commit that git names on stdin. `verify`
and `escape-scan` decide; `conform` and `audit --fast` only add rows. Without --range, the scan
starts at the merge base with the upstream or else origin/HEAD. The rows go to FILE, or to a
temporary file whose name is printed, and with --json to stdout too.

Exit codes: 0 pass, 1 CHALLENGE, 2 REFUSE or tampering, 3 bad argument.

example:
  tallygate harness worktree-run --range origin/main..HEAD --out rows.json
"""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import TallygateError, UsageError
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo
from tallygate.core.progress import say
from tallygate.core.text import decode
from tallygate.harness.arguments import Parser, root
from tallygate.harness.commands import audit, conform, escape_scan, verify
from tallygate.harness.dispatch import EXIT_FAILED
from tallygate.harness.profiles import classify
from tallygate.harness.project import Project
from tallygate.harness.rows import print_json, row
from tallygate.harness.runners import Runner, told
from tallygate.producers.pins.folder import stored_manifest
from tallygate.runner.checkout import Borrower

USAGE_EXIT = 3


def main(argv: list[str]) -> int:
    parser = Parser("worktree-run")
    parser.add_argument("--pre-push", action="store_true")
    parser.add_argument("--ref")
    parser.add_argument("--range")
    parser.add_argument("--out", type=Path)
    # Git passes a hook the remote's name and address.
    parser.add_argument("remote", nargs="*")
    arguments = parser.parse_args(argv)
    if arguments.remote and not arguments.pre_push:
        parser.error(f"unrecognized arguments: {' '.join(arguments.remote)}")
    with Repo(root()) as repo:
        ref, old = _pushed() if arguments.pre_push else ("HEAD", None)
        rows: list[Json] = []
        code = 0
        if ref := arguments.ref or ref:
            head = repo.resolve(ref)
            code = _run_gates(repo, head, _span(repo, arguments, head, old), rows)
    out = arguments.out or Path(tempfile.mkdtemp(prefix="tallygate-"), "rows.json")
    write_atomically(out, canonical(rows))
    say(f"worktree-run: the rows are in {out}")
    if arguments.json:
        print_json(rows)
    return code


def _pushed() -> tuple[str | None, str | None]:
    """The local and remote commit of the first line that deletes nothing."""
    lines = [line.split() for line in decode(sys.stdin.buffer.read()).split("\n") if line.strip()]
    if any(len(fields) != 4 for fields in lines):
        raise UsageError("stdin is not git's pre-push input", "Leave out --pre-push.")
    updates = ((local, remote) for _, local, _, remote in lines if local.strip("0"))
    return next(updates, (None, None))


def _span(repo: Repo, arguments: Namespace, head: str, old: str | None) -> str | None:
    """The range to scan, in commit ids."""
    if arguments.range:
        dots = "..." if "..." in arguments.range else ".."
        ends = arguments.range.split(dots)
        if len(ends) != 2:
            raise UsageError(f"'{arguments.range}' is not a range", "Give it as A..B.")
        return dots.join(repo.resolve(end or "HEAD") for end in ends)
    for name in (old, f"{arguments.ref or ''}@{{upstream}}", "@{upstream}", "origin/HEAD"):
        tip = name and repo.find(name)
        if tip and (base := repo.git("merge-base", tip, head, allow=1).decode().strip()):
            # A push that brings no commit has nothing to scan.
            return f"{tip}...{head}" if base != head else None
    return None


def _run_gates(repo: Repo, head: str, span: str | None, rows: list[Json]) -> int:
    """Adds each gate's rows, and returns the exit code."""
    codes = [0]
    with tempfile.TemporaryDirectory(prefix="tallygate-") as temporary:
        # A repository of its own, so that the audited one gains no worktree.
        folder = Path(temporary, repo.root.name)
        Borrower.of(repo, head, folder / ".git").write_files(folder)
        with _noting_failure(codes):
            if (manifest := stored_manifest(folder)) is not None:
                rows.append(verify.row_of(folder, manifest, as_json=True))
                codes.append(verify.exit_code_of(rows[-1]))
        with _noting_failure(codes):
            codes.append(_scan(repo, span, rows))
        with _noting_failure([]):
            project = Project(folder)
            runner = Runner(project, classify(project, None))
            rows += told(runner, [*conform.rows_of(runner), *audit.rows_of(runner)])
    return max(codes)


def _scan(repo: Repo, span: str | None, rows: list[Json]) -> int:
    if not span:
        reason = "no commit is ahead of an upstream or origin/HEAD, so escape-scan did not run"
        say(f"{reason}. Give --range.")
        rows.append(row("escape-scan", "NOT_APPLICABLE", metadata={"reason": reason}))
        return 0
    result = escape_scan.scan(escape_scan.change_of_range(repo, span))
    escape_scan.describe(result, as_json=True)
    rows.append(result.row())
    return result.exit_code


@contextmanager
def _noting_failure(codes: list[int]) -> Iterator[None]:
    """A gate that cannot measure says why, and stops no other."""
    try:
        yield
    except TallygateError as error:
        say(f"error: {error}")
        codes.append(EXIT_FAILED)
