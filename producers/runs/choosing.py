"""The command that runs the tests, and the bed that it runs in. The change chooses neither."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from tallygate.core.documents import digest_of, sha256
from tallygate.core.producer import Context
from tallygate.core.store import Store, default_cache
from tallygate.runner import bed, npm
from tallygate.runner.adapting import without_linters
from tallygate.runner.detect import Detection
from tallygate.runner.setup import DEFAULT_SECONDS, Setup


class Chosen(NamedTuple):
    text: str
    """Empty if there is none."""
    source: Literal["caller", "policy", "detected"]


def command_for(context: Context) -> Chosen:
    change = context.change
    base = Detection(change.repo, [change.trusted])
    manifest = base.text("package.json") or ""
    if named := (context.options["test"] or "").strip():
        return Chosen(npm.written_out(named, manifest), "caller")
    if named := context.policy.document.get("tests", {}).get("command"):
        return Chosen(npm.written_out(named, manifest), "policy")
    # A project's first tests have no earlier way of being run that they could get round.
    found = list(base.tests(plain=True)) or list(
        Detection(change.repo, [change.trusted, change.head]).tests(plain=True)
    )
    steps = [without_linters(each) for each in found]
    return Chosen(" && ".join(f"( {s} )" if steps[1:] else s for s in steps), "detected")


def bed_for(context: Context) -> bed.Bed:
    repo, policy = context.change.repo, context.policy
    seconds = policy.document.get("tests", {}).get("timeout", DEFAULT_SECONDS)
    isolated = not context.options["no_sandbox"]
    setup = Setup.by_policy(repo.root, policy, isolated=isolated, seconds=seconds)
    store = context.store or Store(default_cache())
    return bed.Bed(repo, setup, command_for(context).text, store, _version())


@cache
def _version() -> str:
    folder = Path(bed.__file__).parent
    files = sorted([*folder.glob("*.py"), *folder.glob("probes/*.*")])
    return digest_of([sha256(file.read_bytes()) for file in files])
