"""Turn the OpenSSF CVE Benchmark's records and your clones into before/after pairs of cases.

A record is imported if one of the clones holds both its commits. The pairs have no history, tests,
docs, version numbers, advisory ids or comments of the fix, which would show it. Nothing is
downloaded, and nothing is run without --prove.
Exits 2 if no pair could be made, or not all that --cve names.
"""

import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tallygate.analysis.lexer import without_comments
from tallygate.analysis.roles import is_tooling, presumed_role
from tallygate.bench.cases import CLAIM, META, SCHEMA_VERSION, SIZE_LIMIT
from tallygate.bench.importing.proving import Proof, prove_by_test
from tallygate.bench.importing.twins import disguised, lines_around
from tallygate.bench.importing.writing import Files, write_case
from tallygate.core.documents import Json, canonical, schema_violation, sha256, without_empty
from tallygate.core.errors import EXIT_PASS, EXIT_UNMEASURED, CannotMeasure, UsageError
from tallygate.core.files import read_input
from tallygate.core.git import SYMLINK_MODE, Repo
from tallygate.core.progress import working
from tallygate.core.sandbox import why_unavailable
from tallygate.core.text import counted, decode, printable

EXAMPLE = "tallygate bench import-ossf ossf-cve-benchmark --clone marked --out real-cases"

NO_CLONE = "no clone holds its commits"

_RECORD_LIMIT = 1 << 20
_ADVISORY = re.compile(rb"\b(CVE-\d{4}-\d{4,}|GHSA(-\w{4}){3}|SNYK-[A-Z]+-[\w-]+)", re.IGNORECASE)
_MANIFESTS = {"package.json", "bower.json", "component.json"}
_VERSION = re.compile(rb'("version"\s*:\s*")[^"]*')
_COMMIT = {"type": "string", "pattern": r"^[0-9a-f]{7,40}\Z"}


def _having(**properties: Json) -> Json:
    return {"type": "object", "required": list(properties), "properties": properties}


_WEAKNESS = _having(
    location=_having(file={"type": "string"}, line={"type": "integer"}),
    explanation={"type": "string"},
)
_RECORD = _having(
    CVE={"type": "string", "pattern": r"^CVE-\d+-\d+\Z"},
    repository={"type": "string"},
    prePatch=_having(
        commit=_COMMIT, weaknesses={"type": "array", "minItems": 1, "items": _WEAKNESS}
    ),
    postPatch=_having(commit=_COMMIT),
    CWEs={"type": "array", "items": {"type": "string", "pattern": r"^CWE-\d+\Z"}},
)

# A record lists every tag of the query that found it, in no useful order. Its words are surer.
_CLASSES = {
    r"prototype.pollut": "CWE-1321",
    r"(polynomial|inefficient) regular expression|redos": "CWE-1333",
    r"url redirect": "CWE-601",
    r"clear-text logging": "CWE-532",
    r"server crash": "CWE-248",
    r"certificate validation": "CWE-295",
    r"code execution|code injection": "CWE-94",
}
# These are categories of weaknesses, and no weakness.
_CATEGORIES = ("CWE-730", "CWE-399")


@dataclass(frozen=True)
class Record:
    cve: str
    repository: str
    before: str
    after: str
    cwes: tuple[str, ...]
    weaknesses: tuple[tuple[str, int, str], ...]

    @property
    def flagged(self) -> set[str]:
        return {file for file, _, _ in self.weaknesses}

    @property
    def cwe(self) -> str | None:
        said = " ".join(explanation for _, _, explanation in self.weaknesses)
        named = (cwe for words, cwe in _CLASSES.items() if re.search(words, said, re.IGNORECASE))
        return next(iter([*named, *(cwe for cwe in self.cwes if cwe not in _CATEGORIES)]), None)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "records",
        type=Path,
        metavar="RECORDS",
        help="a checkout of ossf-cve-benchmark, its CVEs folder, or one record",
    )
    parser.add_argument(
        "--clone",
        type=Path,
        action="append",
        required=True,
        metavar="DIR",
        help="a clone of an affected project, or a folder of clones; repeatable",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets the cases")
    parser.add_argument(
        "--cve", action="append", default=[], metavar="ID", help="only this record; repeatable"
    )
    parser.add_argument(
        "--prove", action="store_true", help="run each fix's regression test, in the sandbox"
    )
    parser.add_argument("--test", metavar="CMD", help="for --prove (default: the npm test script)")


def run(arguments: Namespace) -> int:
    paths = _record_files(arguments.records, arguments.cve)
    if arguments.test and not arguments.prove:
        raise UsageError("--test is for --prove", "Add --prove.")
    if arguments.prove and (unavailable := why_unavailable()):
        raise UsageError(f"--prove needs the sandbox, and {unavailable}", "Install bubblewrap.")
    with ExitStack() as stack, working("importing records"):
        clones = [stack.enter_context(Repo(folder)) for folder in _clones(arguments.clone)]
        rows = [_import(path, clones, arguments) for path in paths]
    imported = [row for row in rows if "cases" in row]
    skipped = [row for row in rows if "cases" not in row]
    if arguments.json:
        document = {"schemaVersion": SCHEMA_VERSION, "imported": imported, "skipped": skipped}
        print(canonical(document).decode(), end="")
    else:
        for line in _summary(imported, skipped, arguments.out, named=bool(arguments.cve)):
            print(printable(line))
    return EXIT_UNMEASURED if not imported or (arguments.cve and skipped) else EXIT_PASS


def _summary(imported: list[Json], skipped: list[Json], out: Path, *, named: bool) -> list[str]:
    listed = [row for row in skipped if named or row["reason"] != NO_CLONE]
    lines = [
        f"imported {row['cve']} from {row['repository']}; "
        f"{'proved' if row['proved'] else 'unproved'}: {row['proof']}"
        for row in imported
    ]
    lines += [f"skipped {row['cve']}: {row['reason']}" for row in listed]
    if rest := len(skipped) - len(listed):
        lines.append(f"skipped {counted(rest, 'record')} with no clone; --json names each project")
    proved = sum(row["proved"] for row in imported)
    return [*lines, f"{counted(len(imported), 'pair')} written to {out}, {proved} proved"]


def _record_files(place: Path, wanted: Sequence[str]) -> list[Path]:
    folder = place / "CVEs" if (place / "CVEs").is_dir() else place
    paths = [place] if place.is_file() else sorted(folder.glob("[Cc][Vv][Ee]-*.json"))
    if not paths:
        raise UsageError(
            f"{place} holds no records (CVE-*.json)",
            "Clone github.com/ossf-cve-benchmark/ossf-cve-benchmark and name that folder.",
        )
    names = {name.upper() for name in wanted}
    if absent := names - {path.stem.upper() for path in paths}:
        raise UsageError(f"{place} has no record of {', '.join(sorted(absent))}", "Check --cve.")
    return [path for path in paths if not names or path.stem.upper() in names]


def _clones(folders: Sequence[Path]) -> list[Path]:
    def is_clone(folder: Path) -> bool:
        return (folder / ".git").exists() or (folder / "HEAD").is_file()

    found = []
    for folder in folders:
        here = [folder] if is_clone(folder) else sorted(filter(is_clone, folder.glob("*/")))
        if not here:
            raise UsageError(f"{folder} is not a git clone and holds none", "Check --clone.")
        found += here
    return found


def read_record(path: Path) -> Record:
    if path.stat().st_size > _RECORD_LIMIT:
        raise CannotMeasure("the record is larger than 1 MiB")
    try:
        found = json.loads(decode(read_input(path)))
    except (ValueError, RecursionError) as error:
        raise CannotMeasure(f"the record is not JSON: {error}") from error
    if violation := schema_violation(found, _RECORD):
        raise CannotMeasure(f"the record is not complete: {violation}")
    return Record(
        cve=found["CVE"],
        repository=found["repository"],
        before=found["prePatch"]["commit"],
        after=found["postPatch"]["commit"],
        cwes=tuple(f"CWE-{int(cwe[4:])}" for cwe in found["CWEs"]),
        weaknesses=tuple(
            (each["location"]["file"], each["location"]["line"], each["explanation"])
            for each in found["prePatch"]["weaknesses"]
        ),
    )


def _import(path: Path, clones: Sequence[Repo], given: Namespace) -> Json:
    row: Json = {"cve": path.stem}
    try:
        record = read_record(path)
        row = {"cve": record.cve, "repository": record.repository}
        clone = _holder(record, clones)
        before, after = _twins(record, clone)
        proof = Proof(False, "no test was run")
        if given.prove:
            old, new = map(clone.resolve, (record.before, record.after))
            proof = prove_by_test(clone, old, new, given.test)
        claim = _claim(record, clone, before, after)
        row["cases"] = _write_pair(record, before, after, claim, proof, given.out)
        row |= {"proved": proof.proved, "proof": proof.how}
    except CannotMeasure as error:
        row["reason"] = str(error) if error.remedy else error.problem
    return row


def _holder(record: Record, clones: Sequence[Repo]) -> Repo:
    """Projects move and are forked, so a clone is known by its commits and not by its address."""
    commits = (record.before, record.after)
    holder = max(clones, key=lambda clone: sum(commit in clone.objects for commit in commits))
    missing = [commit for commit in commits if commit not in holder.objects]
    if len(missing) == len(commits):
        raise CannotMeasure(NO_CLONE)
    if missing:
        raise CannotMeasure(
            f"{holder.root} lacks one of its commits", f"Run `git fetch origin {missing[0]}` there."
        )
    return holder


def _twins(record: Record, clone: Repo) -> tuple[Files, Files]:
    before, after = (_sources(clone, each, record) for each in (record.before, record.after))
    if absent := record.flagged - before.keys():
        raise CannotMeasure(f"{min(absent)} is not a text file of the vulnerable commit")
    if gone := record.flagged - after.keys():
        raise CannotMeasure(f"the fix removes {min(gone)}, so the twins cannot share a claim")
    # A file that only one side has goes to both, or the list of files would tell them apart.
    before, after = after | before, before | after
    # An example, a benchmark or a list of dependencies may tell of the fix, and is no part of it.
    for name in before.keys() - record.flagged:
        if is_tooling(name) or presumed_role(name) == "upkeep":
            before[name] = after[name]
    if all(
        _code_of(name, data) == _code_of(name, after[name])
        for name, data in before.items()
        if data != after[name]
    ):
        raise CannotMeasure("the fix changes no source file that both commits have")
    return disguised(before, after, record.cve)


def _code_of(name: str, data: bytes) -> list[str]:
    return without_comments(name, decode(data)).split()


def _sources(clone: Repo, commit: str, record: Record) -> Files:
    tree, files, size = clone.tree(commit), {}, 0
    for name, entry in tree.entries.items():
        path = PurePosixPath(name)
        escapes = path.is_absolute() or {"..", ".git"} & {part.lower() for part in path.parts}
        wanted = presumed_role(name) in ("source", "upkeep") or name in record.flagged
        if escapes or not wanted or entry.mode == SYMLINK_MODE:
            continue
        data = tree.read(name)
        if (size := size + len(data)) > SIZE_LIMIT:
            raise CannotMeasure("its sources are larger than 1 GiB")
        if b"\0" not in data:
            if path.name in _MANIFESTS:
                data = _VERSION.sub(rb"\g<1>0.0.0", data, count=1)
            files[name] = _ADVISORY.sub(b"", data)
    return files


def _claim(record: Record, clone: Repo, before: Files, after: Files) -> bytes:
    """The record's own line would fit the vulnerable twin alone, so it gives a range for both."""
    original, places = clone.tree(record.before), []
    for file, line, explanation in record.weaknesses:
        first, last = lines_around(line, original.read(file), before[file], after[file])
        where = f"`src/{printable(file)}`, between lines {first} and {last}"
        places.append(f"- {where}: {printable(explanation)}")
    text = "\n".join(
        [
            "# Claim\n",
            f"**Class:** {record.cwe or 'not given'}\n",
            "**Claim:** The code has this weakness.\n",
            *dict.fromkeys(places),
            "\n**Threat model:** An attacker controls the input that the project handles.\n",
        ]
    )
    return _ADVISORY.sub(b"", text.encode())


def _write_pair(
    record: Record, before: Files, after: Files, claim: bytes, proof: Proof, out: Path
) -> list[str]:
    pair = record.cve.lower()
    names = [f"{pair}-a", f"{pair}-b"]
    # Neither letter always stands for the vulnerable twin.
    first, second = names if int(sha256(record.after.encode()), 16) % 2 else names[::-1]
    typescript = any(file.endswith((".ts", ".tsx")) for file in record.flagged)
    for name, twin, files, truth, commit in (
        (first, second, before, "true_positive", record.before),
        (second, first, after, "false_positive", record.after),
    ):
        meta = without_empty(
            schemaVersion=SCHEMA_VERSION,
            id=name,
            groundTruth=truth,
            cwe=record.cwe,
            language="typescript" if typescript else "javascript",
            pair=pair,
            # One commit may fix several records, whose pairs then have the same sources.
            family=f"before-{record.before[:7]}",
            neighbourOf=twin,
            why=f"The commit {'before' if files is before else 'after'} the fix of {record.cve}.",
            proved=proof.proved,
            establishedBy=f"OpenSSF CVE Benchmark; {proof.how}",
            derivedFrom=f"{record.repository}@{commit}",
        )
        sources = {f"src/{file}": data for file, data in files.items()}
        write_case(out / name, sources | {CLAIM: claim, META: canonical(meta)})
    return names
