"""Whether a proof executes the lines that its finding cites."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tallygate.analysis.roles import is_code
from tallygate.producers.claims.checks.outcome import Outcome
from tallygate.producers.claims.checks.places import Place
from tallygate.producers.claims.model import Check
from tallygate.producers.claims.running.tracing import LOADED, hits_in, probed_files, watch

Rerun = Callable[[dict[str, bytes], Path], Outcome]
"""Runs the proof again, with these files laid over the project and a folder that it may write."""


def executed_by_query(places: Sequence[Place]) -> Iterator[Check]:
    if code := [place for place in places if place.line and is_code(place.file)]:
        statement = f"the Reproduce command shows text, and does not execute {_listed(code)}"
        yield Check("execution", "unknown", statement, "lines-not-executed")


def executed_by(rerun: Rerun, places: Sequence[Place], every: bool = True) -> Iterator[Check]:
    """Lines of an earlier commit, of settings or of data are not the proof's to execute."""
    code = {p: watch(p) for p in places if p.line and not p.commit and is_code(p.file)}
    if untraced := [place for place, each in code.items() if not each]:
        statement = f"whether the proof executes {_listed(untraced)} was not traced"
        yield Check("execution", "unknown", statement, "lines-not-traced")
    if not (watched := [each for each in code.values() if each]):
        return
    with tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True) as name:
        out = Path(name).resolve()
        rerun(probed_files(watched, out), out)
        hits = hits_in(out)
    ran = [w.place for w in watched if any((w.place.file, str(n)) in hits for n in w.statements)]
    if ran:
        yield Check("execution", "established", f"the proof executes {_listed(ran)}")
    missed = [each.place for each in watched if each.place not in ran]
    if missed and (every or not ran):
        # A file that left no note at all may have been run in a way that hides the notes.
        seen = all((place.file, str(LOADED)) in hits for place in missed)
        statement = (
            f"the proof {'does not' if seen else 'was not seen to'} execute {_listed(missed)}"
        )
        is_refuted = seen and not ran and not untraced
        yield Check(
            "execution", "refuted" if is_refuted else "unknown", statement, "lines-not-executed"
        )


def _listed(places: Sequence[Place]) -> str:
    return ", ".join(map(str, places))
