"""Check a report's security claims against the repository.

Each finding earns a level (well-formed, grounded, reproduced, demonstrated) or becomes an
observation. Exits 10 if any is downgraded or a finding of --sarif has no answer, and 2 if the
report has no readable finding.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tallygate.cli.arguments import add_output_file, emit
from tallygate.core.documents import load_schema
from tallygate.core.errors import EXIT_PASS, UsageError
from tallygate.core.output import print_json
from tallygate.core.policy import Policy
from tallygate.core.producer import NO_SANDBOX
from tallygate.core.sandbox import policy_folders
from tallygate.core.text import clip, counted, decode
from tallygate.gates.claims import UNANSWERED
from tallygate.gates.claims.assessment import Assessment
from tallygate.gates.claims.findings import details, title
from tallygate.gates.claims.report import Gated, Settings, gate_report
from tallygate.producers.claims import ALLOW_EXEC, STRICT, VERIFY
from tallygate.producers.claims.measure import PROOF_SECONDS
from tallygate.producers.claims.reading import MAX_BYTES, read_report
from tallygate.report.terminal import Row

EXAMPLE = "tallygate gate report.md --verify --strict --allow-exec"

_SWITCHES = (VERIFY, ALLOW_EXEC, STRICT, NO_SANDBOX)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("report", nargs="?", metavar="REPORT", help="Markdown or JSON; - reads standard input")
    add("--cwd", "--repo", type=Path, default=Path(), metavar="DIR", help="default: here")
    for option in _SWITCHES:
        add(f"--{option.name.replace('_', '-')}", action="store_true", help=option.help)
    add("--coverage", type=Path, metavar="FILE", help="default: a report in its usual place")
    add("--sarif", type=Path, metavar="FILE", help="a scanner's findings, which it must answer")
    add("--timeout", type=float, metavar="SECONDS", help=f"per command (default: {PROOF_SECONDS})")
    add("--policy", type=Path, metavar="FILE", help="for its [sandbox] folders and time limit")
    add("--schema", action="store_true", help="print the schema of a report in JSON")
    add_output_file(parser)


def run(arguments: Namespace) -> int:
    if arguments.schema:
        print_json(load_schema("claims"))
        return EXIT_PASS
    if not arguments.report:
        raise UsageError("no report was named", "See `tallygate gate --help`.")
    settings = _settings(arguments)
    if arguments.report == "-":
        text = decode(sys.stdin.buffer.read(4 * MAX_BYTES + 8))
    else:
        text = read_report(Path(arguments.report))
    gated = gate_report(text, arguments.cwd, settings)
    emit(arguments, gated.to_json() | {"file": arguments.report}, _rows(gated), arguments.out)
    return gated.exit_code


def _settings(arguments: Namespace) -> Settings:
    named = arguments.policy
    policy = Policy.named(named) if named else Policy()
    seconds = arguments.timeout
    if seconds is None:
        seconds = policy.setting("claims", "seconds", PROOF_SECONDS)
    if not isinstance(seconds, int | float) or not 0 < seconds < float("inf"):
        raise UsageError(f"{seconds} is no time limit", "Give a positive number of seconds.")
    return Settings(
        **{option.name: getattr(arguments, option.name) for option in _SWITCHES},
        coverage=arguments.coverage,
        sarif=arguments.sarif,
        seconds=seconds,
        read_only=policy_folders(policy, arguments.cwd.resolve()),
    )


def _rows(gated: Gated) -> Iterator[Row]:
    for assessed in gated.findings:
        yield from _finding_rows(assessed)
    for each in gated.unanswered:
        place = ":".join(map(str, filter(None, (each.evidence.file, each.evidence.line))))
        yield f"error[{UNANSWERED.id}] {place}: {clip(each.statement)}", "red"
    if gated.unanswered:
        yield f"    mend: {UNANSWERED.remedy}", ""
    for gap in gated.facts.gaps:
        yield f"not evaluated: {gap.reason}", "yellow"
    if waiting := sum(each.verification == "not-run" for each in gated.findings):
        remedy = "Pass --verify for a query, or --allow-exec for any command."
        yield f"not run: {counted(waiting, 'Reproduce command')}. {remedy}", "yellow"
    levels = Counter(each.level for each in gated.findings if not each.reasons)
    tally = [*(f"{n} {level}" for level, n in levels.items()), f"{gated.downgraded} downgraded"]
    if gated.unanswered:
        tally.append(f"{counted(len(gated.unanswered), 'claim')} of the scanner unanswered")
    style = {0: "bold green", 10: "bold red"}.get(gated.exit_code, "bold yellow")
    yield f"{counted(len(gated.findings), 'finding')}: {', '.join(tally)}", style


def _finding_rows(assessed: Assessment) -> Iterator[Row]:
    style = "bold red" if assessed.reasons else "bold green"
    yield f"{assessed.level}: {clip(title(assessed))}", style
    for check in assessed.checks:
        if check.status == "established":
            yield f"  checked: {check.statement}", "dim"
    for label, text in details(assessed):
        if text != "not stated":
            yield f"  {label}: {clip(text)}", "yellow" if label in ("Unchecked", "Sandbox") else ""
    for reason in assessed.reasons:
        yield f"  error[{reason.code}] {reason.message}", "red"
        yield f"    mend: {reason.remedy}", ""
    yield "", ""
