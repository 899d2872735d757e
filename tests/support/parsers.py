"""Every parser of users' files behind one signature, for the fuzzer and the property tests.

Each takes a file in a scratch folder, and returns what it read or raises `TallygateError`.
"""

import json
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tallygate.agent.hooks.guard import refusal
from tallygate.analysis import lexer
from tallygate.bench.rounds.reports import read_report as read_adjudication
from tallygate.core.documents import canonical
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import Gap
from tallygate.core.files import Folder
from tallygate.core.formats import FormatError
from tallygate.core.policy import Policy
from tallygate.core.secrets import redact
from tallygate.core.text import as_git_numbers_it, decode, with_line_feeds
from tallygate.harness.changelog import releases_in
from tallygate.harness.patches import parse_patch
from tallygate.producers.account.reading import statements_in
from tallygate.producers.advisories.ranges import Unordered, covers
from tallygate.producers.advisories.records import read_advisories
from tallygate.producers.approvals.record import read_approval, signature_holds
from tallygate.producers.approvals.review_text import asked_in
from tallygate.producers.claims.reading import parse_report, read_report
from tallygate.producers.claims.running import commands
from tallygate.producers.conform.documents import read_document
from tallygate.producers.coverage.readers import read_coverage
from tallygate.producers.deps.formats import format_of
from tallygate.producers.deps.lockfiles import read_lockfile
from tallygate.producers.deps.versions import in_order
from tallygate.producers.pins import keys, manifest
from tallygate.producers.rules.rows import active_rules, read_rows
from tallygate.producers.rules.spec import parse_check
from tallygate.producers.scan.sarif import read_sarif
from tallygate.producers.tests.config import documents, scripts
from tallygate.producers.tests.config.commands import Step
from tallygate.producers.tests.suites.reading import read_suite
from tallygate.runner.npm import command_of
from tallygate.runner.results import read_results
from tallygate.search.matching.matcher import Matcher
from tallygate.search.query import Query
from tallygate.workflow.sheet import read_sheet
from tallygate.write.proposal import edits_of
from tallygate.write.receipts import Signed


@cache
def samples() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("parser_samples.toml").read_text("utf-8"))


@contextmanager
def _refusing(*errors: type[Exception]) -> Iterator[None]:
    """What the parser's callers turn into a refusal."""
    try:
        yield
    except errors as error:
        raise CannotMeasure(str(error)) from error


def _text(file: Path) -> str:
    return with_line_feeds(decode(file.read_bytes()))


def _lockfile(file: Path) -> object:
    kind = format_of(file.name)
    assert kind
    lockfile = read_lockfile(Folder(file.parent), file.name, kind)
    if isinstance(lockfile, Gap):
        raise CannotMeasure(lockfile.reason)
    versions = in_order(kind.ecosystem, (pin.version for pin in lockfile.listing.pins))
    return lockfile.packages, versions


def _coverage(file: Path) -> object:
    coverage = read_coverage(file)
    for each in coverage.files.values():
        places = [n for c in each.counters for n in (c.line, c.column, c.offset)]
        assert all(isinstance(n, int | None) for n in (*places, each.length))
    return coverage


def _osv(file: Path) -> object:
    records = list(read_advisories(file))
    with _refusing(Unordered):
        return records, [covers(each, "1.2.3") for r in records for each in r.affected[:1]]


def _reproduce_command(file: Path) -> object:
    with _refusing(commands.NotRun):
        words = commands.words_of(_text(file))
        return commands.parse("git", words, commands.Syntax("-n", "-e --max-count"))


def _policy(file: Path) -> object:
    policy = Policy.parse(file.read_bytes(), "caller", file.name)
    return policy.digest, policy.approvers, policy.gate_mode("escapes", "block", "vendor/a.py")


def _pins(file: Path) -> object:
    data = file.read_bytes()
    if file.name == ".harness-hash":
        return manifest.read_manifest(data)
    if file.name == "patterns":
        return manifest.select(manifest.extra_patterns(data), ["features/a/b.feature"])
    edit = keys.describe(file.name, samples()["pins"][file.name].replace("1", "0").encode(), data)
    return canonical(edit["keys"]), edit["onlyVersions"]


def _approval(file: Path) -> object:
    with _refusing(ValueError):
        record = read_approval(file.read_bytes())
    return record, signature_holds(record)


def _ledger(file: Path) -> object:
    rules = active_rules(read_rows(file.read_bytes()))
    return [(r.digest, r.covers("src/a.py"), r.check and parse_check(r.check)) for r in rules]


def _proposal(file: Path) -> object:
    with _refusing(ValueError, RecursionError):
        proposal = json.loads(file.read_bytes())
    return edits_of(proposal)


def _envelope(file: Path) -> object:
    with _refusing(ValueError):
        return Signed.read("t", file.read_bytes()).predicate


def _test_configuration(file: Path) -> object:
    with _refusing(documents.Unparsable):
        return list(documents.leaves(documents.load(file.name, "a.js", file.read_bytes())))


def _test_source(file: Path) -> object:
    with _refusing(RecursionError):
        suite = read_suite(file.name, file.read_bytes())
        return suite and [(t.qualified_name, t.line, len(t.assertions)) for t in suite.tests]


def _ci_script(file: Path) -> object:
    with _refusing(documents.Unparsable):
        return list(scripts.checks_in(_text(file), Step()))


def _source_lines(file: Path) -> object:
    text = as_git_numbers_it(file.read_bytes())
    code = lexer.code_lines(file.name, text)
    tokens = lexer.tokens_of(code)
    assert not text or len(code) == len(lexer.lines_of(text)) == len(tokens)
    return tokens


def _test_results(file: Path) -> object:
    if file.name == "package.json":
        return command_of(_text(file))
    return read_results([file.read_bytes()], _text(file))


def _agent_configuration(file: Path) -> object:
    with _refusing(FormatError):
        return read_document(file.name, _text(file)).data


def _hook_command(file: Path) -> object:
    event = {"tool_name": "Bash", "tool_input": {"command": _text(file)}, "cwd": str(file.parent)}
    return refusal(event) or "allowed"


PARSERS: dict[str, Callable[[Path], object]] = {
    "json-lockfiles": _lockfile,
    "yaml-and-toml-lockfiles": _lockfile,
    "text-lockfiles": _lockfile,
    "json-coverage": _coverage,
    "text-coverage": _coverage,
    "sarif": lambda file: read_sarif(file, ["a.py"]),
    "osv": _osv,
    "claims": lambda file: parse_report(read_report(file)),
    "reproduce-command": _reproduce_command,
    "policy": _policy,
    "sheet": lambda file: read_sheet(file, ("name", "repo", "base", "head")),
    "patch": lambda file: parse_patch(decode(file.read_bytes())),
    "pins": _pins,
    "approval": _approval,
    "ledger": _ledger,
    "proposal": _proposal,
    "envelope": _envelope,
    "search-pattern": lambda file: Matcher(Query(_text(file), regex=True)).tokens,
    "test-configuration": _test_configuration,
    "ci-script": _ci_script,
    "test-source": _test_source,
    "source-lines": _source_lines,
    "test-results": _test_results,
    "agent-configuration": _agent_configuration,
    "hook-command": _hook_command,
    "credentials": lambda file: redact(_text(file)),
    "adjudication": lambda file: read_adjudication(_text(file)),
    "account": lambda file: statements_in(_text(file)),
    "review": lambda file: asked_in(_text(file)),
    "changelog": lambda file: releases_in(_text(file)),
}


def parse(parser: str, name: str, data: bytes, folder: Path) -> object:
    file = folder / name
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(data)
    return PARSERS[parser](file)
