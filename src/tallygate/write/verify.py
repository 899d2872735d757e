"""Checks that every change in a range of commits went through the write gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from securesystemslib.signer import SSlibKey

from tallygate.core.documents import Json, sha256, without_empty
from tallygate.core.errors import (
    EXIT_BLOCKED,
    EXIT_PASS,
    EXIT_UNMEASURED,
    CannotMeasure,
    UsageError,
)
from tallygate.core.files import read_input
from tallygate.core.git import DEEPEN, EMPTY_TREE, Commit, Repo
from tallygate.core.snapshot import entry_at
from tallygate.core.text import counted, decode
from tallygate.producers.approvals import FOLDER as APPROVALS
from tallygate.write.notes import lines_of, notes_by_commit
from tallygate.write.receipts import WRITTEN, Receipt, Signed, trace
from tallygate.write.staging import steps_between

TIP_TYPE = "urn:tallygate:chain-tip:v1"
_MAX_TIP_BYTES = 2**20
_EXIT_CODES = {"verified": EXIT_PASS, "broken": EXIT_BLOCKED}

Status = Literal["broken", "untrusted", "partial", "verified", "merged"]
_WORST_FIRST: tuple[Status, ...] = ("broken", "untrusted", "partial")
Problem = tuple[Status, str]


@dataclass
class Chain:
    base: str
    head: str
    commits: list[Json] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Of the range as a whole."""

    @property
    def tip(self) -> str:
        return str(self.commits[-1]["link"]) if self.commits else sha256(self.base.encode())

    @property
    def status(self) -> str:
        found = {each["status"] for each in self.commits} | {status for status, _ in self.problems}
        if "broken" in found:
            return "broken"
        if not self.commits:
            return "empty"
        return "partial" if found & {"untrusted", "partial"} else "verified"

    def to_json(self) -> Json:
        return {
            "schemaVersion": "1",
            "status": self.status,
            "exitCode": _EXIT_CODES.get(self.status, EXIT_UNMEASURED),
            "base": self.base,
            "head": self.head,
            "tip": self.tip,
            "commits": self.commits,
            "problems": [text for _, text in self.problems],
        }


def verify_branch(repo: Repo, span: str, keys: Sequence[SSlibKey]) -> Chain:
    """`A..B`; `A` alone ends at HEAD, and `..B` starts at the first commit."""
    start, _, end = span.partition("..")
    if not span or end.startswith("."):
        raise UsageError(f"'{span}' is not a range", "Write A..B, such as main..HEAD.")
    base, head = repo.resolve(start) if start else EMPTY_TREE, repo.resolve(end or "HEAD")
    known = [f"^{base}"] if start else []
    listed = repo.git("rev-list", "--topo-order", "--reverse", head, *known).decode().split()
    if repo.shallow.intersection(listed):
        raise CannotMeasure("this shallow clone lacks the start of the range", DEEPEN)
    commits, notes = [repo.commit(each) for each in listed], notes_by_commit(repo)
    # From where the range forks, so that the tip stays the same as A moves on.
    chain = Chain(next(iter(commits[0].parents), EMPTY_TREE) if commits else base, head)
    for commit in commits:
        lines = lines_of(repo.blob(notes[commit.id])) if commit.id in notes else []
        link = sha256(" ".join([chain.tip, commit.id, sha256(b"\n".join(lines))]).encode())
        chain.commits.append(_verify_commit(repo, commit, lines, keys) | {"link": link})
    if commits and not notes:
        chain.problems.append(("partial", "this clone has no receipts: `tallygate receipts fetch`"))
    return chain


def _verify_commit(
    repo: Repo, commit: Commit, lines: list[bytes], keys: Sequence[SSlibKey]
) -> Json:
    receipts, problems = [], list[Problem]()
    for number, line in enumerate(lines, 1):
        try:
            receipts.append(Receipt.read(line))
        except ValueError as error:
            problems.append(("broken", f"receipt {number} {error}"))
        else:
            if why := receipts[-1].signed.distrust(keys):
                problems.append(("untrusted", f"receipt {number} {why}"))
    merged = len(commit.parents) > 1 and not lines and _is_automatic_merge(repo, commit)
    if not merged and len(receipts) == len(lines):
        problems += _coverage(repo, commit, receipts)
    found = {status for status, _ in problems}
    best: Status = "merged" if merged else "verified"
    tested = receipts and receipts[-1].signed.predicate["status"] == WRITTEN
    trees = receipts[-1].signed.predicate["trees"] if tested else {}
    return {
        "commit": commit.id,
        "subject": commit.subject,
        "status": next((status for status in _WORST_FIRST if status in found), best),
        "receipts": len(lines),
        "testedExactly": trees.get("after") == commit.tree and trees.get("stoodStill") is True,
    } | without_empty(problems=[text for _, text in problems])


def _coverage(repo: Repo, commit: Commit, receipts: list[Receipt]) -> Iterator[Problem]:
    if not receipts:
        is_merge = len(commit.parents) > 1
        yield "partial", "it is a merge resolved by hand" if is_merge else "it has no receipts"
        return
    steps = steps_between(repo, next(iter(commit.parents), EMPTY_TREE), commit.id)
    for path, (before, after) in steps.items():
        run, from_parent = trace(receipts, path, before)
        if not run:
            # An approval carries its own signature.
            if before or not path.startswith(f"{APPROVALS}/"):
                yield "partial", f"{path} changed without a receipt"
        elif run[-1].steps[path][1] != after:
            yield "broken", f"{path} is not what its last receipt says was written"
        elif not from_parent:
            yield "partial", f"{path} also has changes that no receipt covers"
    for path in sorted({path for receipt in receipts for path in receipt.steps} - steps.keys()):
        if trace(receipts, path, None)[0][-1].steps[path][1] != entry_at(repo, commit.id, path):
            yield "partial", f"{path} was written and tested with these files, but left out"
    yield from _order_and_tests(receipts)


def _order_and_tests(receipts: list[Receipt]) -> Iterator[Problem]:
    places = {receipt.signed.id: number for number, receipt in enumerate(receipts)}
    for number, receipt in enumerate(receipts):
        if places.get(receipt.signed.predicate["previous"], number - 1) != number - 1:
            yield "broken", f"receipt {number + 1} is out of order"
    if receipts[-1].signed.predicate["status"] != WRITTEN:
        yield "partial", "no test ran on its last write"
    if owed := receipts[-1].owed:
        yield "partial", f"it has {counted(len(owed), 'new test')} that did not pass"


def _is_automatic_merge(repo: Repo, commit: Commit) -> bool:
    if len(commit.parents) != 2:
        return False
    merged = repo.objects.merge_commits(*commit.parents)
    return merged.conflicts is None and str(merged.write_tree(repo.objects)) == commit.tree


def signed_tip(chain: Chain, key: Path | None) -> bytes:
    """For keeping where those who can rewrite the branch cannot."""
    subject = [{"name": "head", "digest": {"gitCommit": chain.head}}]
    said = {"base": chain.base, "head": chain.head, "tip": chain.tip, "status": chain.status}
    signed = Signed.issue(TIP_TYPE, subject, said, key)
    if not signed.envelope.signatures:
        raise UsageError("there is no key to sign the tip with", "Name one with --key.")
    return signed.line + b"\n"


def hold_to_tip(chain: Chain, file: Path, keys: Sequence[SSlibKey]) -> None:
    """The range may have grown since, and nothing up to the kept tip may differ."""
    if file.is_file() and file.stat().st_size > _MAX_TIP_BYTES:
        raise UsageError(f"{file} is too large for a tip", "Name what --sign-tip wrote.")
    try:
        kept = Signed.read(TIP_TYPE, decode(read_input(file)).encode())
    except ValueError as error:
        chain.problems.append(("broken", f"the kept tip {error}"))
        return
    links = {each["commit"]: each["link"] for each in chain.commits}
    said = kept.predicate
    if why := kept.distrust(keys):
        chain.problems.append(("untrusted", f"the kept tip {why}"))
    elif links.get(said["head"]) != said["tip"]:
        span = f"{said['base']:.12}..{said['head']:.12}"
        chain.problems.append(("broken", f"commits or receipts differ from the kept tip of {span}"))
