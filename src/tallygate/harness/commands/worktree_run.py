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

import io
import json
import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import UsageError
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo, isolated_environment, run_git
from tallygate.core.progress import say
from tallygate.core.text import decode
from tallygate.harness import dispatch
from tallygate.harness.arguments import Parser, root
from tallygate.harness.rows import print_json, row
from tallygate.producers.pins import MANIFEST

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
    """In ids, since the checkout has no branches."""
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
    def gate(*command: str) -> int:
        with redirect_stdout(io.StringIO()) as printed:
            code = dispatch.main(list(command))
        found = json.loads(printed.getvalue() or "[]")
        rows.extend(found if isinstance(found, list) else [found])
        return code

    codes = [0]
    with _checkout(repo, head):
        if Path(MANIFEST).exists():
            codes.append(gate("verify", "--json"))
        if span:
            codes.append(gate("escape-scan", "--range", span, "--json"))
        else:
            reason = "no commit is ahead of an upstream or origin/HEAD, so escape-scan did not run"
            say(f"{reason}. Give --range.")
            rows.append(row("escape-scan", "NOT_APPLICABLE", metadata={"reason": reason}))
        gate("conform", "--json")
        gate("audit", "--fast")
    return max(codes) if max(codes) in (0, 1, dispatch.EXIT_TIMED_OUT) else dispatch.EXIT_FAILED


@contextmanager
def _checkout(repo: Repo, commit: str) -> Iterator[None]:
    """A repository of its own: the audited one gains no worktree, and runs no hook or filter."""
    with tempfile.TemporaryDirectory(prefix="tallygate-") as temporary:
        folder = Path(temporary, repo.root.name)
        folder.mkdir()
        environment = isolated_environment()
        run_git("init", "-q", "--template=", cwd=folder, env=environment)
        for name in ("objects/info/alternates", "shallow"):
            if (repo.scratch / name).exists():
                shutil.copy(repo.scratch / name, folder / ".git" / name)
        run_git("checkout", "-q", "--detach", commit, cwd=folder, env=environment)
        previous = os.environ.pop("ROOT", None)
        try:
            with chdir(folder):
                yield
        finally:
            if previous is not None:
                os.environ["ROOT"] = previous
