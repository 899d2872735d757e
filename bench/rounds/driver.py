"""Runs a round under Snakemake for `tallygate bench round`."""

import shutil
import tempfile
from pathlib import Path

from tallygate.bench.rounds.planning import WORK_PREFIX, Plan
from tallygate.bench.rounds.record import DESIGN, Record
from tallygate.bench.rounds.steps import add_round, only_round_in
from tallygate.core.progress import say, working
from tallygate.workflow.driver import build, profile_arguments
from tallygate.workflow.jobs import JobTable


def run_round(
    plan: Plan, key: Path | None, retry_failed: bool, cores: int | None, profile: str | None
) -> Record:
    """The working folder is inside `out`, which a cluster's nodes can see."""
    with only_round_in(plan.out) as lock:
        if (plan.out / DESIGN).exists():
            for abandoned in plan.out.glob(f"{WORK_PREFIX}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(
            prefix=WORK_PREFIX, dir=plan.out.absolute(), ignore_cleanup_errors=True
        ) as work:
            table = JobTable()
            jobs = add_round(table, *plan.start(key, retry_failed))
            say(f"the round is in {plan.out}; the same command resumes it")
            answers, total = (
                [Path(work, each) for each in jobs.answers],
                len(Record(plan.out).tasks),
            )
            kept = total - len(answers)
            with working(lambda: f"{kept + sum(map(Path.exists, answers))} of {total} answers"):
                build(table, Path(work), [jobs.signed, *profile_arguments(profile)], cores, [lock])
    return Record(plan.out)
