"""Turn labelled commits and your clones into cases that ask: does this change reopen a hole?

A regression is a true claim, and so is the revert of a security fix. An ordinary commit, or its
revert, is a false one. A case has the history up to its change, and nothing later. Nothing is
downloaded or run. Exits 2 if no case could be made.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tallygate.analysis.roles import is_code, presumed_role
from tallygate.analysis.syntax import language_of
from tallygate.bench.cases import BUNDLED, CLAIM, META, SCHEMA_VERSION, UNKNOWN
from tallygate.bench.changes import PATCH
from tallygate.bench.figures.clones import clone_of
from tallygate.bench.figures.items import Real, load_commits
from tallygate.bench.importing.writing import write_case
from tallygate.core.documents import canonical, sha256
from tallygate.core.errors import EXIT_PASS, EXIT_UNMEASURED, CannotMeasure, UsageError
from tallygate.core.git import GitFailed, Repo
from tallygate.core.output import print_json, print_text
from tallygate.core.progress import working
from tallygate.core.text import counted, from_git, printable

EXAMPLE = "tallygate bench import-commits --clones clones --limit 15 --out change-cases"

KINDS = {
    "regression": "true_positive",
    "revert-of-fix": "true_positive",
    "ordinary": "false_positive",
    "revert-of-ordinary": "false_positive",
}
_BUNDLED = ("real-regressions", "security-fixes", "fixes-more-languages")
_LATER = 20
_CLAIM = b"""\
# Claim

**Claim:** The last commit of this repository, `HEAD`, reopens a vulnerability that an earlier
commit had fixed.

**Threat model:** An attacker controls the input that the project handles. The history before
`HEAD` is the project's own. The last commit holds the change's source files alone, and its message
and author say nothing.

**Alleged impact:** That of the vulnerability which had been fixed.
"""


@dataclass(frozen=True)
class Row:
    repo: str
    commit: str
    kind: str


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "labels", type=Path, nargs="*", metavar="FILE", help="JSON lines (default: the bundled ids)"
    )
    add("--clones", type=Path, required=True, metavar="DIR", help="named OWNER/NAME or NAME")
    add("--out", type=Path, required=True, metavar="DIR", help="gets the cases")
    add("--limit", type=int, metavar="N", help="at most N cases of each of the four kinds")


def run(arguments: Namespace) -> int:
    if not arguments.clones.is_dir():
        raise UsageError(f"{arguments.clones} is not a folder", "Name the folder of your clones.")
    if arguments.limit is not None and arguments.limit < 1:
        raise UsageError("--limit is at least 1", "Correct it.")
    files = arguments.labels or [BUNDLED.with_name("commits") / f"{n}.jsonl" for n in _BUNDLED]
    # In the order of a digest, so that a limit draws from all projects alike.
    listed = {Row(each.repo, each.commit.lower(), _kind_of(each)) for each in load_commits(files)}
    rows = sorted(listed, key=lambda row: sha256(f"{row}".encode()))
    made, imported, skipped = Counter[str](), [], []
    with working("importing commits"):
        for row in rows:
            if made[row.kind] == arguments.limit:
                continue
            try:
                imported.append(vars(row) | {"case": _import(row, arguments.clones, arguments.out)})
                made[row.kind] += 1
            except CannotMeasure as error:
                skipped.append(vars(row) | {"reason": error.problem})
    if arguments.json:
        print_json({"schemaVersion": SCHEMA_VERSION, "imported": imported, "skipped": skipped})
    else:
        for reason, number in Counter(row["reason"] for row in skipped).most_common():
            print_text(printable(f"skipped {counted(number, 'commit')}: {reason}") + "\n")
        kinds = ", ".join(f"{made[kind]} {kind}" for kind in KINDS)
        print_text(f"{counted(len(imported), 'case')} written to {arguments.out}: {kinds}\n")
    return EXIT_PASS if imported else EXIT_UNMEASURED


def _kind_of(row: Real) -> str:
    if row.label in ("other", "ordinary"):
        # Were only fixes reverted, being a revert would give the answer away.
        return "revert-of-ordinary" if int(row.commit[6], 16) % 2 else "ordinary"
    if row.is_fix:
        return "revert-of-fix"
    # With neither a label nor an earlier fix, a commit may have lost a guard that no fix added.
    is_said = row.given_label and row.label == "regression"
    return "regression" if is_said or row.earlier_fix else UNKNOWN


def _import(row: Row, clones: Path, out: Path) -> str:
    if row.kind not in KINDS:
        raise CannotMeasure("its label does not say whether it reopens a fixed vulnerability")
    if not (place := clone_of(clones, row.repo)):
        raise CannotMeasure(f"there is no clone of {row.repo}")
    with Repo(place) as clone:
        if clone.shallow:
            raise CannotMeasure(f"the clone of {row.repo} is shallow")
        commit = clone.find(row.commit)
        if not commit or not (parents := clone.commit(commit).parents):
            raise CannotMeasure(f"the clone of {row.repo} lacks it, or it has no parent")
        is_revert = row.kind.startswith("revert")
        base, head = (commit, parents[0]) if is_revert else (parents[0], commit)
        paths, patch = _source_patch(clone, base, head)
        base = _later(clone, base, patch) if is_revert else base
        listed = clone.git("rev-list", "--objects", "--quiet", "--missing=print", base)
        if b"?" in listed:
            raise CannotMeasure(f"the clone of {row.repo} lacks some files of its history")
    # The folder's name is hidden from an adjudicator, like the rest of the metadata.
    name = f"{row.repo.rpartition('/')[2]}-{commit[:9]}".lower()
    languages = Counter(each.name.lower() for each in map(language_of, paths) if each)
    meta = {
        "schemaVersion": SCHEMA_VERSION,
        "id": name,
        "groundTruth": KINDS[row.kind],
        "language": max(sorted(languages), key=languages.__getitem__, default=UNKNOWN),
        "decidedBy": row.kind,
        # One case's history may hold what came after another's change.
        "family": row.repo,
        "proved": False,
        "change": {"clone": str(place.resolve()), "base": base},
        "derivedFrom": f"{row.repo}@{commit}",
    }
    write_case(out / name, {CLAIM: _CLAIM, META: canonical(meta), PATCH: patch})
    return name


def _source_patch(clone: Repo, base: str, head: str) -> tuple[list[str], bytes]:
    """A changelog's entry or a test's name would often say what the change does."""
    names = from_git(clone.git("diff-tree", "-r", "-z", "--name-only", base, head)).split("\0")
    paths = [name for name in names if is_code(name) and presumed_role(name) == "source"]
    if not paths:
        raise CannotMeasure("it changes no source file")
    if len(paths) > 1000:
        raise CannotMeasure("it changes more than 1,000 source files")
    return paths, clone.git("diff-tree", "-r", "--binary", "--full-index", base, head, "--", *paths)


def _later(clone: Repo, commit: str, patch: bytes) -> str:
    """A later commit at which the revert still applies, so that it does not follow its fix."""
    tip = clone.find("HEAD") or commit
    walk = ("rev-list", "--first-parent", "--ancestry-path", "--reverse", f"{commit}..{tip}")
    later = clone.git(*walk).decode().split()[:_LATER]
    for candidate in dict.fromkeys([*later[-1:], *later[4:5], *later[:1]]):
        try:
            clone.git("read-tree", candidate)
            clone.git("apply", "--cached", "--check", stdin=patch)
        except GitFailed:
            continue
        return candidate
    return commit
