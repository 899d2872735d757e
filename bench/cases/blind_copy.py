"""Lays a case out so that nothing shows its label."""

import os
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from tallygate.bench.cases.case import CLAIM, HISTORY, Case
from tallygate.core.documents import Json, schema_violation
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input
from tallygate.core.git import GitFailed, isolated_environment, run_git
from tallygate.core.text import decode
from tallygate.workflow.fabricate import build_repository

SIZE_LIMIT = 1 << 30
_FILE_TIME = 1_767_225_600
_HISTORY_SCHEMA = {
    "type": "object",
    "required": ["commits"],
    "properties": {
        "commits": {
            "type": "array",
            "minItems": 1,
            "items": {
                "type": "object",
                "required": ["message"],
                "additionalProperties": False,
                "properties": {
                    "message": {"type": "string", "minLength": 1},
                    "whole": {"type": "boolean"},
                    "files": {"type": "object", "additionalProperties": {"type": "string"}},
                },
            },
        }
    },
}


def materialise(case: Case, target: Path) -> None:
    """Writes what an adjudicator may see into a new or empty folder.

    Every file gets one time and one mode, and nothing records where it came from.
    """
    if target.exists() and any(target.iterdir()):
        raise UsageError(f"{target} is not empty", "Name a new folder.")
    names = case.shown()
    if sum(case.source_of(name).stat().st_size for name in names) > SIZE_LIMIT:
        raise UsageError(f"{case.folder} is larger than 1 GiB", "Keep what the claim needs.")
    if case.change:
        case.change.build(target)
        _hide_claim(target)
    elif case.has_history:
        _build_history(case, [name for name in names if name != CLAIM], target)
    _copy(case, names, target)
    for path in [*target.rglob("*"), target]:
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (_FILE_TIME, _FILE_TIME))


def _copy(case: Case, names: Sequence[str], target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(case.source_of(name), target / name)


def _read_history(path: Path) -> list[Json]:
    try:
        document = tomllib.loads(decode(read_input(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not TOML: {error}", "Correct it.") from error
    if violation := schema_violation(document, _HISTORY_SCHEMA):
        raise UsageError(f"{path} is not valid: {violation}", "docs/cases.md shows its form.")
    commits: list[Json] = [{"files": {}, **commit} for commit in document["commits"]]
    for name in (PurePosixPath(name) for commit in commits for name in commit["files"]):
        if name.is_absolute() or {"..", ".git"} & {part.lower() for part in name.parts}:
            raise UsageError(f"{path} writes {name}, outside the case's files", "Correct the path.")
    return commits


def _build_history(case: Case, names: Sequence[str], target: Path) -> None:
    """The last commit brings the files to their present state."""
    *earlier, last = _read_history(case.folder / HISTORY)

    def commits() -> Iterator[Json]:
        for commit in earlier:
            if commit.get("whole"):
                _copy(case, names, target)
            yield commit
        for name in {name for commit in earlier for name in commit["files"]}:
            (target / name).unlink()
        _copy(case, names, target)
        yield last | {"files": {}}

    try:
        build_repository(target, commits())
    except GitFailed as error:
        raise UsageError(
            f"{case.folder / HISTORY} cannot be replayed", "Check that each commit changes a file."
        ) from error
    # One pack, so that twins have equally many files; a new index, as the old has file times.
    git = target / ".git"
    (git / "index").unlink()
    for arguments in (("repack", "-adqn"), ("read-tree", "HEAD")):
        run_git(*arguments, cwd=target, env=isolated_environment())
    for name in ("hooks", "logs"):
        shutil.rmtree(git / name, ignore_errors=True)
    _hide_claim(target)


def _hide_claim(repository: Path) -> None:
    (repository / ".git/info").mkdir(exist_ok=True)
    (repository / ".git/info/exclude").write_text(f"/{CLAIM}\n")
