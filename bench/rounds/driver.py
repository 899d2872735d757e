"""Runs a round, or a sweep of rounds, under Snakemake for `tallygate bench`."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tallygate.bench.rounds.planning import WORK_PREFIX, Plan
from tallygate.bench.rounds.record import DESIGN, Record
from tallygate.bench.rounds.steps import add_round, only_round_in
from tallygate.bench.rounds.sweep import Sweep, add_sweep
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


def run_sweep(
    sweep: Sweep, key: Path | None, retry_failed: bool, cores: int | None, profile: str | None
) -> None:
    """All rounds are one graph of jobs. If one stops, at its budget say, the others go on."""
    with ExitStack() as held:
        jobs = add_sweep(table := JobTable(), held, sweep, key, retry_failed)
        for abandoned in sweep.out.glob(f"{WORK_PREFIX}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        scratch = tempfile.TemporaryDirectory(
            prefix=WORK_PREFIX, dir=sweep.out, ignore_cleanup_errors=True
        )
        work = Path(held.enter_context(scratch))
        say(f"the sweep is in {sweep.out}; the same command resumes it")
        answers = [work / each for each in jobs.answers]
        with working(lambda: f"{sum(map(Path.exists, answers))} of {len(answers)} answers"):
            arguments = [jobs.ranked, "--keep-going", *profile_arguments(profile)]
            build(table, work, arguments, cores, jobs.locks)
