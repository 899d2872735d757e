"""The input functions of `rules/round.smk`. Every run parses that file, so they import late."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.workflow.jobs import RUNS
from tallygate.workflow.snakefile import Workflow

if TYPE_CHECKING:
    from tallygate.bench.rounds.steps import RoundJobs

_RESULTS = Path("results")
_GOLDEN_LAYOUT = {"seed": 0, "round": 0, "repeat": 4}


class RoundTargets:
    """Each is planned only if it is asked for, and once."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.started: dict[str, RoundJobs] = {}
        self.swept = ""

    def configured_round(self, _wildcards: Any) -> str:
        with self.workflow.bridge.plain_errors():
            if not (adjudicator := self.workflow.config.get("adjudicator")):
                raise UsageError("no adjudicator is named", "Pass --config adjudicator=bandit.")
            return self._start(adjudicator, Path(RUNS, "round"), {}).announced

    def golden_round(self, _wildcards: Any) -> str:
        with self.workflow.bridge.plain_errors():
            return self._start("golden", Path(RUNS, "golden"), _GOLDEN_LAYOUT).announced

    def configured_sweep(self, _wildcards: Any) -> str:
        with self.workflow.bridge.plain_errors():
            self.swept = self.swept or self._start_sweep()
            return self.swept

    def _start_sweep(self) -> str:
        from tallygate.bench.rounds.sweep import add_sweep, read_sweep

        workflow, config = self.workflow, self.workflow.config
        if not (file := config.path("sweep")):
            raise UsageError("no sweep is named", "Pass --config sweep=FILE.")
        out = config.path("out") or Path(RUNS, "sweep")
        out = workflow.bridge.on_disk(out) if workflow.bridge.executes else workflow.scratch()
        sweep, retry_failed = read_sweep(file, out), bool(config.get("retry_failed"))
        jobs = add_sweep(workflow.table, workflow.held, sweep, config.path("key"), retry_failed)
        workflow.prepare()
        workflow.start()
        return jobs.ranked

    def recorded_rounds(self, _wildcards: Any) -> list[Path]:
        from tallygate.bench.rounds.record import DESIGN

        with self.workflow.bridge.plain_errors():
            if not (found := sorted(_RESULTS.glob(f"*/{DESIGN}"))):
                raise CannotMeasure(
                    f"{_RESULTS}/ holds no round", "Run this in the project's root."
                )
            return found

    def _start(self, command: str, default_out: Path, defaults: dict[str, int]) -> "RoundJobs":
        from tallygate.bench.cases import find_cases
        from tallygate.bench.rounds.design import Layout
        from tallygate.bench.rounds.launch import Adjudicator
        from tallygate.bench.rounds.planning import Plan
        from tallygate.bench.rounds.steps import add_round, only_round_in
        from tallygate.bench.rounds.usage import Budget, prices

        if command in self.started:
            return self.started[command]
        workflow, config = self.workflow, self.workflow.config
        shape: dict[str, Any] = defaults | config.given(
            "runs", "seed", "repeat", "round", "skill", "facts", "proofs", "strict", "feedback"
        )
        adjudicator = Adjudicator(
            command,
            network=bool(config.get("allow_network")),
            variables=config.listed("allow_env"),
            folders=[Path(name).expanduser() for name in config.listed("allow_read")],
            price=prices(config.get("price")) if config.get("price") else None,
            budget=Budget(
                *(config.get(f"budget_{name}") for name in ("cost", "tokens", "seconds"))
            ),
            **config.given(
                "model", "base_url", "max_tokens", "timeout_ms", "retries", "no_sandbox"
            ),
        )
        # A dry run plans in a scratch folder, and so lists every answer as still to be asked for.
        out = config.path("out") or default_out
        out = workflow.bridge.on_disk(out) if workflow.bridge.executes else workflow.scratch()
        plan = Plan(Layout(find_cases(config.get("cases", "basic")), **shape), adjudicator, out)
        workflow.held.enter_context(only_round_in(plan.out))
        started = plan.start(config.path("key"), bool(config.get("retry_failed")))
        self.started[command] = add_round(workflow.table, *started)
        workflow.prepare()
        workflow.start()
        return self.started[command]
