"""Report the depth of testing over seven levels, with the evidence for each layer.

usage: tallygate harness audit [REPO] [--fast | --deep] [--strict] [--registry FILE]
           [--profile FILE|-] [--json]

The levels are git hooks, static analysis, unit, integration, system quality, end to end and
acceptance. Evidence is a file or dependency; nothing is run. --deep adds CRAP scores.
Exit 0, 1 a row fails (with --strict, or where the gate blocks), 2 no profile could be made.

example:
  tallygate harness audit . --deep
"""

import posixpath
from collections.abc import Iterator

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import Fact
from tallygate.harness.profiles import is_demanded
from tallygate.harness.rows import gate_id, hash_of
from tallygate.harness.runners import Runner, finish, runner_parser
from tallygate.producers.profile.classify import kinds_in, name_of
from tallygate.producers.profile.facts import LAYER, Layer
from tallygate.producers.profile.measure import LEVELS, measure
from tallygate.producers.profile.survey import Survey

_DIMENSION = "testing-depth"


def main(argv: list[str]) -> int:
    parser = runner_parser("audit")
    pace = parser.add_mutually_exclusive_group()
    pace.add_argument("--fast", action="store_true")
    pace.add_argument("--deep", action="store_true")
    arguments = parser.parse_args(argv)
    runner = Runner.of(arguments)
    return finish(runner, rows_of(runner, deep=arguments.deep))


def rows_of(runner: Runner, deep: bool = False) -> Iterator[Json]:
    if runner.profile.get("overrides", {}).get("kill_switch"):
        return
    survey = Survey(runner.project)
    layers = {fact.detail["layer"]: fact for fact in measure(survey).of(LAYER)}
    for gate in runner.gates(_DIMENSION):
        name = name_of(gate)
        if name in layers:
            yield _layer(runner, gate, layers[name], asked=True)
        elif name == "crap-score":
            yield _crap(runner, gate, deep)
        elif name == "per-package-classify":
            yield _packages(runner, gate, survey)
        else:
            yield runner.indeterminate(gate, f"there are no clues for '{name}'", {"layer": name})
    listed = set(map(name_of, runner.profile["gates"]))
    for name, fact in layers.items():
        gate = {"gate_id": gate_id(name, "ci"), "dimension": _DIMENSION, "applicability": "waived"}
        asked = is_demanded(gate, runner.project.policy)
        # Every level gets a row, under the name of its first layer if it has no other.
        level = [each for each in layers if layers[each].detail["level"] == fact.detail["level"]]
        shown = any(each in listed or layers[each].detail["signs"] for each in level)
        if name not in listed and (
            asked or fact.detail["signs"] or (name == level[0] and not shown)
        ):
            yield _layer(runner, gate | ({"enforcement": "blocking"} if asked else {}), fact, asked)


def _layer(runner: Runner, gate: Json, fact: Fact[Layer], asked: bool) -> Json:
    name, level, signs = fact.detail["layer"], fact.detail["level"], fact.detail["signs"]
    metadata = {
        "method": "presence",
        "layer": name,
        "level": level,
        "level_name": LEVELS[level - 1],
        "signal": signs[0] if signs else None,
        "evidence": signs,
    }
    if signs:
        return runner.row(
            gate, "PASS", metadata, inputs=runner.project.hash_of(fact.evidence.files)
        )
    inputs = hash_of(canonical(list(runner.project.paths)))
    if not asked:
        reason = "no evidence, and the profile asks for none"
        return runner.row(gate, "NOT_APPLICABLE", metadata | {"reason": reason}, inputs=inputs)
    metadata["reason"] = fact.statement
    return runner.finding(
        gate, f"{_DIMENSION}:{name}-gap", metadata, inputs=inputs, severity="warn"
    )


def _crap(runner: Runner, gate: Json, deep: bool) -> Json:
    metadata: Json = {"method": "crap", "layer": "crap-score", "level": 3}
    if not deep and gate.get("enforcement") != "blocking":
        return runner.row(gate, "NOT_APPLICABLE", metadata | {"reason": "scored only with --deep"})
    from tallygate.harness.crap_scores import Scores

    try:
        scores = Scores.of(runner.project)
    except CannotMeasure as error:
        return runner.indeterminate(gate, str(error), metadata)
    metadata |= scores.metadata()
    inputs = runner.project.hash_of(scores.paths)
    if scores.exceeded:
        metadata["reason"] = "a CRAP limit is exceeded. See `tallygate harness crap`."
        return runner.finding(gate, "crap-threshold-exceeded", metadata, inputs=inputs)
    if scores.doubtful:
        reason = "some code or coverage could not be read. See `tallygate harness crap`."
        return runner.indeterminate(gate, reason, metadata)
    return runner.row(gate, "PASS", metadata, inputs=inputs)


def _packages(runner: Runner, gate: Json, survey: Survey) -> Json:
    names = ("/package.json", "/pyproject.toml", "/go.mod", "/Cargo.toml")
    manifests = [path for path in survey.manifests if path.endswith(names)]
    packages = {
        folder: list(kinds_in(Survey(runner.project, f"{folder}/")))
        for folder in sorted(set(map(posixpath.dirname, manifests)))
    }
    metadata: Json = {"method": "classify", "layer": name_of(gate), "packages": packages}
    inputs = runner.project.hash_of(manifests)
    unknown = [folder for folder, kinds in packages.items() if not kinds]
    if packages and not unknown:
        return runner.row(gate, "PASS", metadata, inputs=inputs)
    metadata["reason"] = (
        f"of no known kind: {', '.join(unknown)}" if unknown else "no package found"
    )
    failure = f"{_DIMENSION}:{name_of(gate)}-gap"
    return runner.finding(gate, failure, metadata, inputs=inputs, severity="warn")
