"""What the Snakefile calls when Snakemake is run directly."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tallygate.core.documents import Json
from tallygate.core.errors import UsageError, explain
from tallygate.core.progress import say
from tallygate.flow import registry
from tallygate.report.terminal import show
from tallygate.workflow import output
from tallygate.workflow.config import checked
from tallygate.workflow.driver import RUNS
from tallygate.workflow.example import EXAMPLE_BASE, build_example
from tallygate.workflow.fleet import start_fleet
from tallygate.workflow.overview import fleet_rows, read_summary
from tallygate.workflow.run import PUBLISHED, Run
from tallygate.workflow.start import Request, plan_audit, start

_OUT = "results/audit"
_FLEET_OUT = "results/fleet"
_EXAMPLE = Path("results/example")
_KEEP_LOGS_SECONDS = 7 * 24 * 3600


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends Snakemake with our line and exit code. It would wrap an exception in a traceback."""
    try:
        yield
    except Exception as error:
        if os.environ.get("TALLYGATE_DEBUG"):
            raise
        told = explain(error)
        say(f"error: {told}")
        os._exit(told.exit_code)


def fresh_folder() -> Path:
    """A new run's folder. Those older than a week go."""
    for old in Path(RUNS).glob("[0-9]" * 8 + "-" + "[0-9]" * 6 + "-*"):
        if old.is_dir() and time.time() - old.stat().st_mtime > _KEEP_LOGS_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    return Path(RUNS, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")


class Configured:
    """The audit that the config describes. It is planned only if a target asks for it."""

    def __init__(self, config: Mapping[str, Any], is_main_process: bool = True) -> None:
        # A job on a cluster reads the Snakefile again, and takes its settings from its run.
        with plain_errors():
            self.settings: Json = checked(config) if is_main_process else dict(config)
        self.out = self.path("out") or Path(_OUT)

    def path(self, name: str) -> Path | None:
        return Path(str(self.settings[name])).expanduser() if name in self.settings else None

    @property
    def planned(self) -> bool:
        return "run" in vars(self)

    @cached_property
    def run(self) -> Run:
        with plain_errors():
            try:
                return start(plan_audit(self._request()), fresh_folder())
            except Exception:
                output.clear(self.out)
                raise

    @cached_property
    def fleet(self) -> Path:
        """The folder of the planned fleet."""
        with plain_errors():
            if not (sheet := self.path("sheet")):
                raise UsageError("the fleet has no sheet", "Pass --config sheet=FILE.")
            template = replace(self._shared(), out=self.path("out") or Path(_FLEET_OUT))
            return start_fleet(sheet, template, fresh_folder())

    def _request(self) -> Request:
        if "repo" not in self.settings:
            if (_EXAMPLE / "billing/export.py").exists():
                shutil.rmtree(_EXAMPLE)
            build_example(_EXAMPLE)
        return self._shared()

    def _shared(self) -> Request:
        settings, repo = self.settings, self.path("repo")
        return Request(
            repo=repo or _EXAMPLE,
            out=self.out,
            base=settings.get("base", None if repo else EXAMPLE_BASE),
            head=settings.get("head", "HEAD"),
            cache=self.path("cache"),
            key=self.path("key"),
            policy=self.path("policy"),
            gates=settings.get("gates", "").replace(",", " ").split(),
            options={name: settings.get(name) for name in registry.options()},
        )

    def on_start(self) -> None:
        if self.planned:
            with plain_errors():
                output.prepare(self.out)

    def on_success(self) -> None:
        if "fleet" in vars(self):
            show(fleet_rows(read_summary(self.fleet)))
        if self.planned:
            show(output.summary_rows(self.out))

    def on_error(self) -> None:
        if not self.planned:
            return
        with plain_errors():
            if (self.run.folder / PUBLISHED).exists():
                self.on_success()
            else:
                output.clear(self.out)
            if failure := self.run.failure():
                failure.remedy = f"{failure.remedy} Logs are in {self.run.folder / 'logs'}.".strip()
                raise failure
