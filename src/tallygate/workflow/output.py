"""The folder that a user reads. It holds a whole audit, or no verdict.

Only files that an earlier audit wrote are ever removed or replaced. `tallygate audit` calls this
before it imports anything heavy, so this module stays light.
"""

import base64
import fcntl
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tallygate.core.documents import sha256
from tallygate.core.errors import MALFORMED, UsageError
from tallygate.core.files import write_atomically
from tallygate.evidence import layout as names

# In the order in which they are removed: first those that show a verdict, and the plan last.
_FIXED = (
    names.VERDICT,
    *names.REPORTS,
    names.LAYOUT,
    names.SIGNER,
    names.UNSIGNED,
    names.TEST_RESULT,
    names.ENVELOPE,
)
_LINK = r"(plan|verdict|report|(produce|judge)-[\w-]+)\.([0-9a-f]{8}|unsigned)\.link"
_ANOTHER = "Name an empty or new folder with --out."


@contextmanager
def held(folder: Path, *, wait: bool = True) -> Iterator[int]:
    """Keeps other audits out of a folder. The lock goes with the process, so a kill leaves none.

    Without `wait`, raises `BlockingIOError` if another has it.
    """
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder", "Name a folder with --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}", _ANOTHER) from error
    try:
        _lock(handle, folder, wait)
        yield handle
    finally:
        os.close(handle)


def _lock(handle: int, folder: Path, wait: bool) -> None:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if not wait:
            raise
        from tallygate.core.progress import working

        with working(f"waiting for another run in {folder}"):
            fcntl.flock(handle, fcntl.LOCK_EX)
    except OSError:
        # Some network file systems cannot lock a folder. A mixed bundle does not verify.
        return


def signed_digests(bundle: Path) -> dict[str, str]:
    """The files that a bundle's statement lists, or none. Its signature is not checked here."""
    with suppress(OSError, *MALFORMED):
        payload = base64.b64decode(json.loads((bundle / names.ENVELOPE).read_bytes())["payload"])
        return dict(json.loads(payload)["predicate"]["files"])
    return {}


def is_whole(bundle: Path) -> bool:
    """Whether every file that its statement lists is there and undamaged."""
    digests = signed_digests(bundle)
    with suppress(OSError):
        found = (sha256((bundle / name).read_bytes()) == digests[name] for name in digests)
        return names.VERDICT in digests and all(found)
    return False


def _planned_files(out: Path) -> list[str]:
    with suppress(OSError, *MALFORMED):
        plan = json.loads((out / names.PLAN).read_bytes())
        if plan["tool"]["code"]:
            facts = map(names.facts_file, plan["producers"])
            return [*facts, *map(names.result_file, plan["gates"]), names.PLAN]
    return []


def _earlier_files(out: Path) -> list[str]:
    """What an earlier audit wrote here. Its plan comes first, so even half a bundle is known."""
    listed = [*signed_digests(out), *_planned_files(out)]
    if not listed:
        return []
    steps = [name for name in listed if re.fullmatch(r"(facts|gates)/[\w-]+\.json", name)]
    links = [
        f"{names.EVIDENCE}/{file.name}"
        for file in (out / names.EVIDENCE).iterdir()
        if re.fullmatch(_LINK, file.name)
    ]
    return [*_FIXED, *steps, *links, names.PLAN]


def clear(out: Path) -> None:
    """Removes an earlier audit, and nothing else."""
    try:
        for name in _earlier_files(out):
            (out / name).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write to {out}: {error.strerror}", _ANOTHER) from error


def require_free(out: Path, files: Iterable[str] = (*_FIXED, names.PLAN)) -> None:
    """Call it after `clear`."""
    for name in files:
        if os.path.lexists(out / name):
            raise UsageError(
                f"{out / name} is not from an audit, and would be overwritten", _ANOTHER
            )


def publish(bundle: Path, out: Path) -> None:
    """Copies a finished bundle. The caller holds `out`."""
    last = (names.ENVELOPE, *names.REPORTS, names.VERDICT)
    middle = (name for name in signed_digests(bundle) if name not in (names.PLAN, *last))
    files = [names.PLAN, *middle, *last]
    clear(out)
    require_free(out, files)
    for name in files:
        write_atomically(out / name, (bundle / name).read_bytes())


def is_copy_of(bundle: Path, out: Path) -> bool:
    if not (is_whole(bundle) and is_whole(out)):
        return False
    return (bundle / names.ENVELOPE).read_bytes() == (out / names.ENVELOPE).read_bytes()


def clear_overview(out: Path) -> None:
    """Removes a fleet's summary and overview, if the summary there is a fleet's."""
    try:
        is_ours = "audits" in (summary := json.loads((out / names.SUMMARY).read_bytes()))
        is_ours = is_ours and {"schemaVersion", "exitCode", "counts"} <= summary.keys()
    except (OSError, *MALFORMED):
        return
    for name in reversed(names.OVERVIEW) if is_ours else ():
        (out / name).unlink(missing_ok=True)
