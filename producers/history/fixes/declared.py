"""The fixes that the caller's advisories and the base's policy name."""

import tempfile
from pathlib import Path, PurePosixPath

from tallygate.core.change import Change
from tallygate.core.errors import CannotMeasure
from tallygate.core.producer import Context
from tallygate.producers.advisories.records import Advisory, read_advisories


def records_for(context: Context) -> list[Advisory]:
    given, table = context.options["advisories"], context.policy.table("regressions")
    records = list(read_advisories(Path(given))) if given else []
    if folder := table.get("advisories"):
        records += _in_repository(context.change, folder)
    if commits := tuple(each.lower() for each in table.get("fixes", ())):
        records.append(Advisory("policy", (), "", (), commits))
    return records


def _in_repository(change: Change, folder: str) -> list[Advisory]:
    """They are read at the tip of the base, so that a change cannot drop the one about it."""
    tree, wanted = change.repo.tree(change.trusted), PurePosixPath(folder)
    paths = [each for each in tree.paths if PurePosixPath(each).is_relative_to(wanted)]
    if not paths:
        raise CannotMeasure(
            f"policy names {folder} for advisories, and the base has no such file or folder",
            "Commit the records there, or correct `advisories` under [gates.regressions].",
        )
    with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch:
        for number, path in enumerate(paths):
            (Path(scratch) / f"{number}-{PurePosixPath(path).name}").write_bytes(tree.read(path))
        try:
            return list(read_advisories(Path(scratch)))
        except CannotMeasure as error:
            problem = f"the advisories in {folder} cannot be read: {error}".replace(scratch, folder)
            raise CannotMeasure(problem, "Correct them on the base.") from error
