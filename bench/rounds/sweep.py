"""A round for each adjudicator and arm of one config, all on the same cases and seeds."""

import secrets
import tomllib
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path

from tallygate.bench.cases import find_cases
from tallygate.bench.rounds.design import Layout
from tallygate.bench.rounds.launch import Adjudicator
from tallygate.bench.rounds.planning import Plan
from tallygate.bench.rounds.record import DESIGN, Record
from tallygate.bench.rounds.steps import add_round, only_round_in
from tallygate.bench.rounds.usage import Budget
from tallygate.core.documents import Json, canonical, schema_violation
from tallygate.core.errors import UsageError
from tallygate.core.files import read_input, write_atomically
from tallygate.core.text import decode
from tallygate.workflow.jobs import RUNS, Job, JobTable, nonce

_FORM = "docs/sweeps.md shows its form."
_TEXT, _WHOLE, _NUMBER, _SWITCH = ({"type": t} for t in ("string", "integer", "number", "boolean"))
_TEXTS = {"type": "array", "items": _TEXT}
_PASSED_ON = {
    **dict.fromkeys(("model", "base_url"), _TEXT),
    **dict.fromkeys(("max_tokens", "timeout_ms", "retries"), _WHOLE),
    "no_sandbox": _SWITCH,
    "price": {"type": "array", "items": _NUMBER},
}


def _table(properties: Json, *required: str) -> Json:
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": properties, "required": list(required)}


def _named(table: Json) -> Json:
    """The names become those of folders."""
    names = {"pattern": r"^\w[\w.-]{0,60}\Z"}
    return {
        "type": "object",
        "minProperties": 1,
        "propertyNames": names,
        "additionalProperties": table,
    }


_ADJUDICATOR = {
    **_PASSED_ON,
    **{f"budget_{name}": _NUMBER for name in ("cost", "tokens", "seconds")},
    **dict.fromkeys(("arms", "allow_env", "allow_read"), _TEXTS),
    "command": _TEXT,
    "allow_network": _SWITCH,
}
_ARM = dict.fromkeys(("skill", "facts", "proofs", "strict", "feedback"), _SWITCH)
_SCHEMA = _table(
    {
        **dict.fromkeys(("runs", "seed", "repeat"), _WHOLE),
        "cases": _TEXT,
        "metric": {"enum": ["accuracy", "separated"]},
        "after_gate": _SWITCH,
        "adjudicators": _named(_table(_ADJUDICATOR, "command")),
        "arms": _named(_table(_ARM)),
    },
    "adjudicators",
)


@dataclass(frozen=True)
class Sweep:
    out: Path
    plans: list[Plan]
    metric: str | None
    after_gate: bool


@dataclass(frozen=True)
class SweepJobs:
    answers: list[str]
    ranked: str
    locks: list[int]


def read_sweep(file: Path, out: Path) -> Sweep:
    """Every round is checked before any starts. Paths start at the file's folder."""
    try:
        config = tomllib.loads(decode(read_input(file)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file} is not TOML: {error}", _FORM) from error
    if violation := schema_violation(config, _SCHEMA):
        raise UsageError(f"{file} is not valid: {violation}", _FORM)
    out, arms = out.absolute(), config.get("arms", {"plain": {}})
    if out.is_file() or (out / DESIGN).exists():
        raise UsageError(f"{out} is a file or a round", "Name another folder with --out.")
    shape: Json = {name: config[name] for name in ("runs", "repeat") if name in config}
    shape["seed"] = config["seed"] if "seed" in config else _seed_in(out)
    plans: dict[str, Plan] = {}
    with chdir(file.absolute().parent):
        cases = find_cases(config.get("cases", "basic")).absolute()
        for name, given in config["adjudicators"].items():
            for arm in dict.fromkeys(given.get("arms", arms)):
                if arm not in arms:
                    raise UsageError(f"{name} has an unknown arm, {arm}", f"Add [arms.{arm}].")
                if (folder := f"{name}+{arm}").casefold() in plans:
                    raise UsageError(f"two rounds would be in {folder}", "Rename one.")
                try:
                    adjudicator = _adjudicator(given, f"{name}, {arm}", out)
                    plan = Plan(Layout(cases, **shape, **arms[arm]), adjudicator, out / folder)
                except UsageError as error:
                    raise UsageError(
                        f"{file}, for {name}: {error.problem}", error.remedy
                    ) from error
                plans[folder.casefold()] = plan
    if not plans:
        raise UsageError(f"{file} gives no adjudicator an arm", _FORM)
    return Sweep(out, list(plans.values()), config.get("metric"), config.get("after_gate", False))


def _seed_in(out: Path) -> int:
    """That of the rounds which the folder has already, or else a new one."""
    if earlier := sorted(out.glob(f"*/{DESIGN}")):
        return int(Record.open(earlier[0].parent, finished=False).design["seeds"][0])
    return secrets.randbits(31)


def _adjudicator(given: Json, title: str, out: Path) -> Adjudicator:
    return Adjudicator(
        given["command"],
        title=title,
        network=given.get("allow_network", False),
        variables=given.get("allow_env", ()),
        folders=[Path(name).expanduser().absolute() for name in given.get("allow_read", ())],
        budget=Budget(*(given.get(f"budget_{name}") for name in ("cost", "tokens", "seconds"))),
        hidden=[out],
        **{name: given[name] for name in _PASSED_ON if name in given},
    )


def add_sweep(
    table: JobTable, held: ExitStack, sweep: Sweep, key: Path | None, retry_failed: bool
) -> SweepJobs:
    folders = [plan.out for plan in sweep.plans]
    locks = [held.enter_context(only_round_in(folder)) for folder in (sweep.out, *folders)]
    rounds = [add_round(table, *plan.start(key, retry_failed)) for plan in sweep.plans]
    settings = {"out": str(sweep.out), "rounds": list(map(str, folders))}
    ranking = {"metric": sweep.metric, "afterGate": sweep.after_gate}
    job = Job(f"{__name__}:rank", {**settings, **ranking}, [each.signed for each in rounds])
    answers = [answer for each in rounds for answer in each.answers]
    return SweepJobs(answers, f"{RUNS}/rounds/{table.add(nonce(), job)}/rank.json", locks)


def rank(settings: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    from tallygate.bench.rounds.leaderboard import leaderboard, write_leaderboard

    out, rounds = Path(settings["out"]), list(map(Path, settings["rounds"]))
    write_leaderboard(leaderboard(rounds, out, settings["metric"], settings["afterGate"]), out)
    write_atomically(outputs[0], canonical({"sweep": settings["out"]}))
