"""Runs the packaged Snakefile for a command, in a working folder of its own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.output import print_text
from tallygate.core.progress import PREFIX, say, working
from tallygate.flow.keys import PACKAGE
from tallygate.workflow import output
from tallygate.workflow.fleet import pending_audits, start_fleet
from tallygate.workflow.overview import SUMMARY, read_summary, summarise
from tallygate.workflow.run import PUBLISHED
from tallygate.workflow.start import Request, plan_audit, start

RUNS = "results/runs"


def snakemake(
    folder: Path, arguments: Sequence[str], cores: int | None, locks: Sequence[int] = ()
) -> tuple[int, str]:
    """Its exit code and its output. Progress from the steps passes through.

    It shares the descriptors in `locks`, so they are held until its last job ends.
    """
    theirs, ours = os.pipe()
    command = [
        *(sys.executable, "-P", "-m", "tallygate.workflow.tethered", str(theirs), *arguments),
        *("--snakefile", str(PACKAGE / "Snakefile"), "--scheduler", "greedy", "--drop-metadata"),
    ]
    # A profile has a number of its own.
    if cores or "--profile" not in arguments:
        command += ["--cores", str(cores or "all")]
    # A profile of the user's is meant for their own workflows.
    env = {name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
    said = []
    with (
        os.fdopen(theirs, "rb"),
        os.fdopen(ours, "wb"),
        subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            pass_fds=(theirs, *locks),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            said.append(line)
            if line.startswith(PREFIX) or os.environ.get("TALLYGATE_DEBUG"):
                print_text(line, error=True)
    return process.returncode, "".join(said)


def run_audit(request: Request, cores: int | None = None) -> tuple[list[str], list[str]]:
    """Leaves the bundle in `request.out`. Returns the producers that ran, and the cached ones."""
    output.prepare(request.out)
    with tempfile.TemporaryDirectory(prefix="tallygate-") as work:
        run = start(plan_audit(request), Path(work, RUNS, "audit"))
        exit_code, _ = snakemake(Path(work), [f"{RUNS}/audit/{PUBLISHED}"], cores)
        if exit_code:
            output.clear(request.out)
            if os.environ.get("TALLYGATE_DEBUG"):
                for log in sorted(run.folder.glob("logs/*")):
                    print_text(log.read_text("utf-8"), error=True)
            raise run.failure() or CannotMeasure(
                "the workflow stopped before its verdict",
                "Check memory and disk space, or run again with TALLYGATE_DEBUG=1.",
            )
        return run.measured, [name for name in run.plan["producers"] if name not in run.measured]


def run_fleet(sheet: Path, shared: Request, cores: int | None, profile: str | None) -> Json:
    """Returns the summary. The working folder is inside `out`, which a cluster's nodes can see."""
    arguments = [f"{RUNS}/fleet/{SUMMARY}", "--keep-going", *profile_arguments(profile)]
    try:
        shared.out.mkdir(parents=True, exist_ok=True)
        work = tempfile.TemporaryDirectory(prefix=".work-", dir=shared.out.absolute())
    except OSError as error:
        raise UsageError(
            f"cannot write to {shared.out}: {error.strerror}", "Name another folder with --out."
        ) from error
    with work:
        folder = start_fleet(sheet, shared, Path(work.name, RUNS, "fleet"))
        pending = pending_audits(folder)
        if not pending:
            return summarise(folder)
        with working(lambda: f"{sum(map(Path.exists, pending))} of {len(pending)} audits done"):
            exit_code, said = snakemake(Path(work.name), arguments, cores)
        if exit_code:
            last = said.strip().rpartition("\n")[2]
            say(f"Snakemake stopped: {last} (TALLYGATE_DEBUG=1 shows all that it said)")
            return summarise(folder)
        return read_summary(folder)


def profile_arguments(profile: str | None) -> list[str]:
    """A folder, a profile that comes with tallygate, or a name that Snakemake knows."""
    if not profile:
        return []
    folders = (Path(profile).absolute(), PACKAGE / "rules/profiles" / profile)
    return ["--profile", str(next((each for each in folders if each.is_dir()), profile))]
