"""Everything that touches Snakemake's own objects, which is why its major version is pinned."""

import atexit
import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from tallygate.core.errors import explain
from tallygate.core.progress import say
from tallygate.workflow.jobs import failure_of, job_of_log
from tallygate.workflow.workers import Workers

PYTHON = f"{shlex.quote(sys.executable)} -P"
JOB_COMMAND = f"{PYTHON} -m tallygate.workflow.jobs " + "{log:q} {input:q} -- {output:q}"


class Bridge:
    def __init__(self, workflow: Any) -> None:
        """Make it in the Snakefile itself, before any `include`."""
        self._workflow, self._modifier = workflow, workflow.modifier
        self.stands_alone: bool = len(workflow.included_stack) == 1
        """False as a module or include of another workflow, whose settings are not ours."""

    @property
    def typed_config(self) -> list[str]:
        return list(self._workflow.config_settings.config_args or ())

    @property
    def is_submitter(self) -> bool:
        """False on a cluster's node, which reads the Snakefile again for its one job."""
        return bool(self._workflow.is_main_process)

    @property
    def executes(self) -> bool:
        """False in a dry run, and for --dag, --summary and --report."""
        workflow = self._workflow
        return workflow.execution_settings is not None and not workflow.dryrun

    def on_disk(self, path: str | Path) -> Path:
        """Where a rule's path leads, under the `prefix` of a module."""
        return Path(self._modifier.modify_path(str(path), property="output"))

    def run_again(self, outputs: Iterable[str]) -> None:
        self._workflow.dag.forcefiles.update(str(self.on_disk(each)) for each in outputs)

    def outlive_kills(self) -> None:
        """Our own locks die with their process, and what a killed job left is simply made again."""
        workflow = self._workflow
        if self.stands_alone and workflow.execution_settings is not None:
            workflow.persistence.lock = workflow.persistence.unlock = workflow.persistence.noop
            workflow.dag_settings.force_incomplete = True

    def use_workers(self) -> None:
        """Hands the jobs that run on this machine to workers, in place of a process for each."""
        deployment = self._workflow.deployment_settings
        if deployment is None or not deployment.deployment_method:
            for rule in self._workflow.rules:
                if rule.shellcmd == JOB_COMMAND:
                    rule.run_func = self._run_job

    @cached_property
    def _workers(self) -> Workers:
        workers = Workers()
        atexit.register(workers.close)
        return workers

    def _run_job(self, inputs: Any, outputs: Any, *others: Any) -> None:
        """Stands in for a rule's body, whose seventh argument is its log."""
        log = Path(others[4][0])
        if code := self._workers.run(list(map(str, [log, *inputs, "--", *outputs]))):
            raise WorkflowError(str(failure_of(job_of_log(log)) or f"the job exited with {code}"))

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Ends with our one line and exit code, where Snakemake would give a traceback."""
        try:
            yield
        except Exception as error:
            if os.environ.get("TALLYGATE_DEBUG"):
                raise
            told = explain(error)
            if not self.stands_alone:
                raise WorkflowError(f"tallygate: {told}") from None
            say(f"error: {told}")
            os._exit(told.exit_code)
