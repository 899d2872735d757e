"""Record that a person has reviewed findings and accepts them.

Name the findings by fingerprint, or take those that block with --file, --rule or --all. With none
of these, a terminal shows each blocking finding and asks. Each approval is a signed file in
.tallygate/approvals/, which you commit with the change or on its base.

Findings are sought in the uncommitted work and then in the branch, or in the range or bundle that
you name. This command is for people. An agent asks one.
"""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tallygate.cli import seeking
from tallygate.cli.arguments import add_flow, add_range, emit
from tallygate.cli.person import person
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import UsageError
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo
from tallygate.core.output import print_text
from tallygate.core.policy import POLICY_FILE, Policy
from tallygate.core.progress import say
from tallygate.core.text import clip, counted
from tallygate.evidence.approver import approver_key_path, load_approver_key
from tallygate.producers.approvals import FOLDER
from tallygate.producers.approvals.record import APPROVAL_VERSION, public_line, signed
from tallygate.report.terminal import Row, finding_rows, plain

EXAMPLE = """\
tallygate approve 3f9c2ab41d07 --reason "The check moved to the middleware"
tallygate approve --file tests/legacy --rule test-deleted --reason "The old API is gone"
tallygate approve"""

_REASON_LIMIT = 2000


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("fingerprints", nargs="*", metavar="FINGERPRINT", help="whole, or its first 8 or more")
    add("--file", action="append", default=[], metavar="PATH", help="a file, folder or pattern")
    add("--rule", action="append", default=[], metavar="RULE", help="--file and --rule can repeat")
    add("--all", action="store_true", help="everything that blocks")
    add("--reason", metavar="TEXT", help="why it is acceptable; a terminal asks if it is left out")
    signing = parser.add_mutually_exclusive_group().add_argument
    signing("--key", type=Path, metavar="FILE", help="default: $TALLYGATE_APPROVER_KEY, your own")
    signing("--unsigned", action="store_true", help="counts only where policy allows it")
    add_range(parser)
    place = parser.add_mutually_exclusive_group().add_argument
    place("--staged", action="store_true", help="seek in the index only")
    place("--worktree", action="store_true", help="seek in the working tree only")
    place("--bundle", type=Path, metavar="DIR", help="take the findings from an audit's output")
    add_flow(parser)


def run(arguments: Namespace) -> int:
    wanted = " ".join(arguments.fingerprints).lower().replace(",", " ").split()
    asks = _needs_asking(arguments, wanted)
    with Repo(arguments.repo) as repo:
        if not repo.has_worktree:
            raise UsageError(f"{repo.root} has no working tree", "Approve in a clone.")
        if not (repo.root / FOLDER).resolve().is_relative_to(repo.root):
            raise UsageError(f"{FOLDER} leads out of the repository", "Remove that link.")
        found = (
            seeking.by_fingerprint(repo, arguments, wanted)
            if wanted
            else seeking.blocking(repo, arguments)
        )
        # Nobody should answer every question and then learn that they have no key.
        key = _key(arguments, found.policy)
        reason = (arguments.reason or "").strip()
        chosen = _walk(found.findings, reason) if asks else ((f, reason) for f in found.findings)
        written = [_write(repo, finding, why, key) for finding, why in chosen]
    counts = (key and public_line(key)) in found.policy.approvers or found.policy.allows_unsigned
    if written and not counts:
        need = "lists your key (`tallygate init`)" if key else "allows unsigned ones"
        say(f"warning: an approval of yours clears nothing until {POLICY_FILE} in the base {need}")
    document = {"approvals": written, "accepted": counts}
    emit(arguments, document | (written[0] if len(written) == 1 else {}), _rows(written))
    return 0


def _needs_asking(arguments: Namespace, wanted: list[str]) -> bool:
    """Refuses what is wrong with the arguments, before any work is done."""
    for word in wanted:
        if not re.fullmatch("[0-9a-f]{8,24}", word):
            raise UsageError(
                f"'{word}' is not a fingerprint",
                "Copy it from `tallygate check`, or choose with --file or --rule.",
            )
    ways = sum(map(bool, (wanted, arguments.file or arguments.rule, arguments.all)))
    if ways > 1:
        raise UsageError(
            "the findings are chosen in several ways",
            "Give fingerprints, or --file and --rule, or --all.",
        )
    if not all(each.strip() for each in arguments.file):
        raise UsageError("--file is empty", "Name a file, or give --all.")
    if arguments.reason is not None and not 0 < len(arguments.reason.strip()) <= _REASON_LIMIT:
        raise UsageError("the reason is empty or too long", "Give 1 to 2,000 characters.")
    asks = not ways or arguments.reason is None
    if asks and not sys.stdin.isatty():
        raise UsageError(
            "there is no terminal to ask on",
            "Give --reason, and fingerprints, --file, --rule or --all.",
        )
    return asks


def _key(arguments: Namespace, policy: Policy) -> Ed25519PrivateKey | None:
    path = approver_key_path(arguments.key)
    if arguments.unsigned or (policy.allows_unsigned and not arguments.key and not path.exists()):
        return None
    return load_approver_key(path)


def _walk(findings: list[Json], reason: str) -> Iterator[tuple[Json, str]]:
    """The findings that the person accepts, each with its reason."""
    for number, finding in enumerate(findings, 1):
        print_text(f"\n({number} of {len(findings)}) {plain(finding_rows(finding))}", error=True)
        answer = _ask("Approve it? [y]es, [N]o, [q]uit: ")
        if answer is None or answer.lower() in ("q", "quit"):
            return
        if answer.lower() not in ("y", "yes"):
            continue
        given = ""
        while not 0 < len(given) <= _REASON_LIMIT:
            typed = _ask(f"Reason [{clip(reason, 60)}]: " if reason else "Reason: ")
            if typed is None:
                return
            given = typed or reason
        reason = given
        yield finding, reason


def _ask(question: str) -> str | None:
    """None at the end of input."""
    print_text(question, error=True)
    line = sys.stdin.readline()
    return line.strip() if line else None


def _write(repo: Repo, finding: Json, reason: str, key: Ed25519PrivateKey | None) -> Json:
    record = {name: finding[name] for name in ("fingerprint", "gate", "rule", "file")} | {
        "schemaVersion": APPROVAL_VERSION,
        "message": clip(finding["message"], 1000),
        "reason": reason,
        "approver": person(repo),
        "date": datetime.now(UTC).date().isoformat(),
        "nonce": os.urandom(16).hex(),
    }
    record = signed(record, key) if key else record
    path = f"{FOLDER}/{record['fingerprint']}.json"
    write_atomically(repo.root / path, canonical(record))
    return {"path": path, "approval": record}


def _rows(written: list[Json]) -> Iterator[Row]:
    if not written:
        yield "Nothing was approved.", ""
        return
    for each in written:
        yield "{rule} in {file}: {message}".format(**each["approval"]), "bold"
    is_signed = "key" in written[0]["approval"]
    done = counted(len(written), "signed approval" if is_signed else "UNSIGNED approval")
    # Many projects ignore every name that starts with a dot.
    path = FOLDER if written[1:] else written[0]["path"]
    yield f"Wrote {done}. To commit with the change: git add --force {path}", ""
