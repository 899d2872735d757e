"""Score every function by its complexity and its own coverage.

usage: tallygate harness crap [--root DIR] [--target src|test|both] [--format csv|json|both]
           [--out DIR] [--lang auto|python|js|go|rust] [--threshold-prod N] [--threshold-test N]
           [--threshold-avg N] [--coverage FILE] [--all-folders] [--json]

CRAP = complexity^2 x (1 - coverage)^3 + complexity. The limits are 30 for production code, 15 for
tests and 10 for the production mean. The coverage report is looked for in its usual places.
Production code is that in src/ or app/ if there is any, and all of it with --all-folders.
Writes crap-src.csv, crap-test.csv and summary.json to reports/crap.
Exit 0 pass, 1 a limit is exceeded, 2 unsupported language, or code that could not be scored.

example:
  tallygate harness crap --coverage coverage.xml --threshold-prod 25
"""

import json
import math
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from tallygate.core.documents import canonical
from tallygate.core.files import write_atomically
from tallygate.core.output import print_lines
from tallygate.core.progress import say
from tallygate.core.text import counted
from tallygate.gates.crap import Limits
from tallygate.harness.arguments import Parser
from tallygate.harness.crap_scores import DEFAULT_LIMITS, LANGUAGES, Scores
from tallygate.harness.project import Project, tell_gaps
from tallygate.harness.rows import Result, hash_of, print_json, row

_SHOWN = 20


def _limit(text: str) -> float:
    if not 0 <= (number := float(text)) < math.inf:
        raise ArgumentTypeError(f"{text} is not a limit")
    return number


def _parse(argv: list[str]) -> Namespace:
    parser = Parser("crap")
    add = parser.add_argument
    add("--root", type=Path, default=Path())
    add("--target", choices=("src", "test", "both"), default="both")
    add("--format", choices=("csv", "json", "both"), default="both")
    add("--out", type=Path, default=Path("reports/crap"))
    add("--lang", choices=("auto", *LANGUAGES), default="auto")
    for name, default in zip(("prod", "test", "avg"), DEFAULT_LIMITS, strict=True):
        add(f"--threshold-{name}", type=_limit, default=default)
    add("--coverage", type=Path)
    add("--all-folders", action="store_true")
    return parser.parse_args(argv)


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    project = Project(arguments.root.resolve())
    limits = Limits(arguments.threshold_prod, arguments.threshold_test, arguments.threshold_avg)
    kinds = ("src", "test") if arguments.target == "both" else (arguments.target,)
    scores = Scores.of(
        project, limits, arguments.lang, kinds, arguments.coverage, arguments.all_folders
    )
    out = project.root / arguments.out
    if arguments.format != "json":
        for kind in kinds:
            write_atomically(out / f"crap-{kind}.csv", scores.table(kind))
    if arguments.format != "csv":
        write_atomically(out / "summary.json", canonical(scores.summary()))
    _tell(scores)
    summary_path = {"summary_path": str(out / "summary.json")}
    if arguments.json:
        doubtful = not scores.exceeded and scores.doubtful
        result: Result = "FAIL" if scores.exceeded else "ADVISORY" if doubtful else "PASS"
        print_json(
            row(
                "crap-score",
                result,
                input_hash=project.hash_of(scores.paths),
                policy_hash=hash_of(canonical(limits._asdict())),
                metadata=scores.metadata() | summary_path,
                failure_mode="crap-threshold-exceeded" if scores.exceeded else None,
                advisory_severity="warn" if doubtful else None,
            )
        )
    else:
        print_lines([json.dumps({"pass": scores.passed} | summary_path)])
    return 1 if scores.exceeded else 0 if scores.passed else 2


def _tell(scores: Scores) -> None:
    blockers = scores.blockers("src") + scores.blockers("test")
    for each in blockers[:_SHOWN]:
        say(f"{each['path']}:{each['line']}: {each['method']} scores {each['crap']:g}")
    if rest := len(blockers[_SHOWN:]):
        say(f"and {counted(rest, 'more function')}")
    if scores.mean_exceeded:
        say(f"the production mean is {scores.mean:.2f}")
    for reason, count in scores.unmeasured.items():
        say(f"coverage is missing for {counted(count, 'function')}, scored as untested: {reason}")
    if scores.coverage_file is None:
        say("name a report with each function's lines, such as lcov, with --coverage")
    tell_gaps(scores.gaps)
