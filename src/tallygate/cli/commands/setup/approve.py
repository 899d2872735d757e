"""Record that a person has reviewed one finding and accepts it.

Writes a signed file to .tallygate/approvals/, which you commit with the change. The finding is
sought in the uncommitted work and the latest commits, or in the range or bundle that you name.
This command is for people. An agent asks one.
"""

import json
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tallygate.cli.arguments import add_flow, add_range, emit, options_of
from tallygate.cli.person import person
from tallygate.core.change import Change
from tallygate.core.documents import Json, canonical, load_schema, schema_violation
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.git import Repo
from tallygate.core.policy import POLICY_FILE, Policy
from tallygate.core.progress import say
from tallygate.core.snapshot import uncommitted_change
from tallygate.core.text import clip, decode
from tallygate.evidence.approver import approver_key_path, load_approver_key
from tallygate.evidence.layout import VERDICT
from tallygate.flow.audit import Audit, load_policy
from tallygate.flow.executor import run_in_process
from tallygate.producers.approvals import FOLDER
from tallygate.producers.approvals.record import APPROVAL_VERSION, signed

EXAMPLE = 'tallygate approve 3f9c2ab41d07 --reason "The check moved to the middleware"'

_LIKELY_BASES = (
    *("@{upstream}", "origin/main", "origin/HEAD", "main", "master"),
    *(f"HEAD~{number}" for number in (1, 2, 3, 5, 10)),
)
_REASON_LIMIT = 2000


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("fingerprint", help="as a report shows it, or its first 8 or more characters")
    add("--reason", required=True, metavar="TEXT", help="why it is acceptable")
    signing = parser.add_mutually_exclusive_group().add_argument
    signing("--key", type=Path, metavar="FILE", help="default: $TALLYGATE_APPROVER_KEY, your own")
    signing("--unsigned", action="store_true", help="counts only where policy allows it")
    add_range(parser)
    place = parser.add_mutually_exclusive_group().add_argument
    place("--staged", action="store_true", help="seek it in the index only")
    place("--worktree", action="store_true", help="seek it in the working tree only")
    place("--bundle", type=Path, metavar="DIR", help="take it from an audit's output")
    add_flow(parser)


def run(arguments: Namespace) -> int:
    wanted, reason = arguments.fingerprint.strip().lower(), arguments.reason.strip()
    if not re.fullmatch("[0-9a-f]{8,24}", wanted):
        raise UsageError(f"'{wanted}' is not a fingerprint", "Copy it from `tallygate check`.")
    if not 0 < len(reason) <= _REASON_LIMIT:
        raise UsageError("the reason is empty or too long", "Give 1 to 2,000 characters.")
    with Repo(arguments.repo) as repo:
        if not repo.has_worktree:
            raise UsageError(f"{repo.root} has no working tree", "Approve in a clone.")
        finding, policy = _seek(repo, arguments, wanted)
        record = finding | {
            "schemaVersion": APPROVAL_VERSION,
            "reason": reason,
            "approver": person(repo),
            "date": datetime.now(UTC).date().isoformat(),
            "nonce": os.urandom(16).hex(),
        }
        record = _sign(record, arguments, policy)
        path = f"{FOLDER}/{record['fingerprint']}.json"
        if not (repo.root / FOLDER).resolve().is_relative_to(repo.root):
            raise UsageError(f"{FOLDER} leads out of the repository", "Remove that link.")
        write_atomically(repo.root / path, canonical(record))
    counts = record.get("key") in policy.approvers or policy.allows_unsigned
    if not counts:
        need = "lists your key (`tallygate init`)" if "key" in record else "allows unsigned ones"
        say(f"warning: this approval clears nothing until {POLICY_FILE} in the base {need}")
    how = "Signed" if "key" in record else "Wrote an UNSIGNED"
    rows = [
        (f"{record['rule']} in {record['file']}: {record['message']}", "bold"),
        # Many projects ignore every name that starts with a dot.
        (f"{how} approval. Add it to the change: git add --force {path}", ""),
    ]
    emit(arguments, {"path": path, "approval": record, "accepted": counts}, rows)
    return 0


def _sign(record: Json, arguments: Namespace, policy: Policy) -> Json:
    path = approver_key_path(arguments.key)
    if arguments.unsigned or (policy.allows_unsigned and not arguments.key and not path.exists()):
        return record
    return signed(record, load_approver_key(path))


def _seek(repo: Repo, arguments: Namespace, wanted: str) -> tuple[Json, Policy]:
    for verdict, policy in _verdicts(repo, arguments):
        found = {
            each["fingerprint"]: each
            for each in _approvable(verdict)
            if each["fingerprint"].startswith(wanted)
        }
        if len(found) > 1:
            raise UsageError(f"several findings start with {wanted}", "Give the whole fingerprint.")
        if found:
            return found.popitem()[1], policy
    raise UsageError(
        f"no finding has the fingerprint {wanted}",
        "Give the --base and options of the run that showed it, or its output with --bundle.",
    )


def _approvable(verdict: Json) -> Iterator[Json]:
    for result in verdict["gates"]:
        gaps = [gap for gap in result["notEvaluated"] if "fingerprint" in gap]
        for each in (*result["findings"], *gaps):
            yield {
                "fingerprint": each["fingerprint"],
                "gate": result["gate"],
                "rule": each.get("rule", "not-evaluated"),
                "file": each["file"],
                "message": clip(each.get("message") or each.get("reason", ""), 1000),
            }


def _verdicts(repo: Repo, arguments: Namespace) -> Iterator[tuple[Json, Policy]]:
    if arguments.bundle:
        change = uncommitted_change(repo, worktree=False, base=arguments.base)
        yield (
            _read_verdict(arguments.bundle / VERDICT),
            load_policy(change, arguments.policy, arguments.extension),
        )
        return
    seen = set()
    for change in _changes(repo, arguments):
        tree = repo.commit(change.head).tree
        if (change.base, change.trusted, tree) not in seen:
            seen.add((change.base, change.trusted, tree))
            audit = Audit.of(
                change,
                options=options_of(arguments),
                gates=arguments.gate,
                policy_file=arguments.policy,
                extensions=arguments.extension,
            )
            yield run_in_process(audit).verdict, audit.policy


def _read_verdict(path: Path) -> Json:
    with suppress(ValueError):
        verdict: Json = json.loads(decode(read_input(path)))
        if not schema_violation(verdict, load_schema("verdict")):
            return verdict
    raise UsageError(f"{path} is not a verdict", "Name the folder that an audit wrote.")


def _changes(repo: Repo, arguments: Namespace) -> Iterator[Change]:
    """The likeliest first."""
    if arguments.staged or arguments.worktree:
        yield uncommitted_change(repo, worktree=arguments.worktree, base=arguments.base)
        return
    for base in [arguments.base] if arguments.base else [None, *_LIKELY_BASES]:
        if base and not arguments.base and not repo.find(base):
            continue
        # A base that was only guessed may share no history with the work.
        with suppress(*([] if arguments.base else [CannotMeasure])):
            if base:
                yield Change.since_fork(repo, base, arguments.head or "HEAD")
            if not arguments.head:
                yield uncommitted_change(repo, worktree=False, base=base)
                yield uncommitted_change(repo, worktree=True, base=base)
