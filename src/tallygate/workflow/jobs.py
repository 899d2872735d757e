"""The one kind of job that audits, fleets and rounds give to Snakemake.

A job is a function, its arguments, the files that it reads and the variables that it may see. It
is known by a key, which its outputs' paths hold, and is written down as `jobs/KEY.json`. So any
machine that shares the folder can carry it out:

    python -m tallygate.workflow.jobs logs/[LABEL.]KEY.log INPUT... -- OUTPUT...
"""

import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

from tallygate.core.documents import Json, canonical, digest_of
from tallygate.core.errors import TallygateError, explain
from tallygate.core.files import write_atomically

RUNS = "results/runs"
"""Below Snakemake's working folder. Every path in a job starts there too."""

# Where programs, settings and scratch space are. No locale, time zone or token is among them.
_VARIABLES = (
    *("PATH", "HOME", "TMPDIR", "XDG_*_HOME", "TALLYGATE_*", "PYTHONPATH", "LD_LIBRARY_PATH"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY"),
)

Step = Callable[[Json, list[Path], list[Path]], None]
"""Takes a job's arguments, inputs and outputs."""


@dataclass(frozen=True)
class Job:
    step: str
    """A `Step`, as `module:function`."""
    arguments: Json
    inputs: Sequence[str] = ()
    variables: Sequence[str] = ()
    """Those of the caller's that it sees, beyond the usual ones."""


@dataclass
class JobTable:
    jobs: dict[str, Job] = field(default_factory=dict)

    def add(self, identity: object, job: Job) -> str:
        """Returns the job's key. Jobs of equal identity have to give equal outputs."""
        key = digest_of([job.step, identity])[:32]
        self.jobs[key] = job
        return key

    def save(self, runs: Path) -> None:
        for key, job in self.jobs.items():
            write_atomically(job_file(runs, key), json.dumps(vars(job)).encode())
            _failure_file(job_file(runs, key)).unlink(missing_ok=True)

    def failure(self, runs: Path) -> TallygateError | None:
        """Why a job failed, if one did."""
        return next(filter(None, (failure_of(job_file(runs, key)) for key in self.jobs)), None)


def nonce() -> str:
    """Part of the identity of a job that has to run each time that it is asked for."""
    return os.urandom(16).hex()


def job_file(runs: Path, key: str) -> Path:
    return runs / "jobs" / f"{key}.json"


def job_of_log(log: Path) -> Path:
    """A rule names its job by its log, whose path Snakemake adjusts as it does an output's."""
    return job_file(log.parents[1], log.stem.rpartition(".")[2])


def read_job(file: Path) -> Job:
    return Job(**json.loads(file.read_bytes()))


def _failure_file(file: Path) -> Path:
    return file.with_suffix(".failure")


def failure_of(file: Path) -> TallygateError | None:
    if not _failure_file(file).exists():
        return None
    failure = json.loads(_failure_file(file).read_bytes())
    error = TallygateError(failure["problem"], failure["remedy"])
    error.exit_code = failure["exitCode"]
    return error


def declared_environment(whole: Mapping[str, str], more: Iterable[str]) -> dict[str, str]:
    from tallygate.core.sandbox.mounts import TOOLCHAIN_VARIABLES

    secret = whole.get("TALLYGATE_SECRET_ENV", "").replace(",", " ").split()
    named = {*more, *secret, *TOOLCHAIN_VARIABLES}
    return {
        name: value
        for name, value in whole.items()
        if name in named or any(fnmatchcase(name, pattern) for pattern in _VARIABLES)
    }


def carry_out(words: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs the job that a command line names, in this process. Returns its exit code."""
    log, *paths = map(Path, words)
    file, divide = job_of_log(log), words.index("--") - 1
    started = time.monotonic()
    try:
        job = read_job(file)
        declared = declared_environment(environment, job.variables)
        os.environ.clear()
        os.environ.update(declared)
        module, function = job.step.split(":")
        step: Step = getattr(import_module(module), function)
        step(job.arguments, paths[:divide], paths[divide + 1 :])
        said, code = f"{function} took {time.monotonic() - started:.2f} s\n", 0
    except Exception as error:
        told = explain(error)
        said, code = traceback.format_exc(), told.exit_code
        failure = {"problem": told.problem, "remedy": told.remedy, "exitCode": code}
        write_atomically(_failure_file(file), canonical(failure))
    from tallygate.core.output import shown_text

    write_atomically(log, shown_text(said).encode(errors="replace"))
    return code


if __name__ == "__main__":
    sys.exit(carry_out(sys.argv[1:], dict(os.environ)))
