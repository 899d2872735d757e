"""The input function of `rules/figures.smk`. Every run parses that file, so it imports late."""

from functools import cached_property
from typing import Any

from tallygate.workflow.snakefile import Workflow


class FiguresTarget:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow

    def recorded(self, _wildcards: Any) -> str:
        return self._planned

    @cached_property
    def _planned(self) -> str:
        from tallygate.bench.figures.planning import plan_figures

        with self.workflow.bridge.plain_errors():
            last = plan_figures(self.workflow.config, self.workflow.table)
        self.workflow.prepare()
        self.workflow.start()
        return last
