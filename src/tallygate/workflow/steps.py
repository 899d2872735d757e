"""What the jobs of an audit do. Each imports only what it uses, since a job may be a process."""

import atexit
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import TallygateError
from tallygate.core.files import write_atomically
from tallygate.core.git import Repo
from tallygate.evidence import layout as names
from tallygate.flow import executor
from tallygate.flow.audit import Audit
from tallygate.flow.plan import read_plan, require_same_inputs, rulebook_of
from tallygate.flow.verdict import conclude as verdict_of
from tallygate.workflow import output
from tallygate.workflow.request import Planned


class _LastAudit:
    """A worker's jobs are mostly of one audit, so it keeps the repository and its diff open."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._last: tuple[Json, Audit] | None = None
        atexit.register(self._stack.close)

    def of(self, plan: Json) -> Audit:
        if self._last is None or self._last[0] != plan:
            self._last = None
            self._stack.close()
            repo = self._stack.enter_context(Repo(Path(plan["locations"]["repo"])))
            self._last = plan, read_plan(plan, repo)
        return self._last[1]


_AUDIT = _LastAudit()


def _read(labels: Iterable[str], files: Iterable[Path]) -> dict[str, bytes]:
    return {label: file.read_bytes() for label, file in zip(labels, files, strict=True)}


def produce(arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    planned, name = Planned.from_json(arguments), arguments["name"]
    audit = _AUDIT.of(planned.plan)
    measured = executor.measure(audit, name, _read(arguments["needs"], inputs), planned.store)
    require_same_inputs(planned.plan, audit, audit.context(name).options)
    write_atomically(outputs[0], measured)


def judge(arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    planned, facts = Planned.from_json(arguments), _read(arguments["needs"], inputs)
    result = executor.assess(arguments["name"], facts, rulebook_of(planned.plan), planned.store)
    write_atomically(outputs[0], canonical(result))


def conclude(arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    plan, producers = arguments["plan"], arguments["producers"]
    facts = _read(producers, inputs[: len(producers)])
    results = [json.loads(file.read_bytes()) for file in inputs[len(producers) :]]
    verdict = verdict_of(plan["subject"], rulebook_of(plan).policy, facts, results)
    _start_bundle(outputs[0].parent, plan, facts, verdict)


def render(_arguments: Json, inputs: list[Path], _outputs: list[Path]) -> None:
    _write_reports(inputs[0].parent)


def attest(arguments: Json, inputs: list[Path], _outputs: list[Path]) -> None:
    sign_bundle(inputs[0].parent, Planned.from_json(arguments).key)


def publish(_arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    """Whoever planned the audit holds the lock on the folder."""
    output.publish(inputs[0].parents[1], outputs[0].parent)


def enforce(_arguments: Json, inputs: list[Path], _outputs: list[Path]) -> None:
    verdict = json.loads(inputs[0].read_bytes())
    if verdict["verdict"] != "pass":
        refusal = TallygateError(f"the verdict is '{verdict['verdict']}', not a pass")
        refusal.exit_code = verdict["exitCode"]
        raise refusal


def write_bundle(planned: Planned, bundle: Path) -> None:
    """Every step but the signing, in this process, for when there is nothing to schedule."""
    audit = _AUDIT.of(planned.plan)
    outcome = executor.run_in_process(audit, store=planned.store)
    require_same_inputs(planned.plan, audit, audit.options)
    facts = {name: canonical(report) for name, report in outcome.facts.items()}
    _start_bundle(bundle, planned.plan, facts, outcome.verdict)
    _write_reports(bundle)


def _start_bundle(bundle: Path, plan: Json, facts: Mapping[str, bytes], verdict: Json) -> None:
    write_atomically(bundle / names.PLAN, canonical(plan))
    for name, data in facts.items():
        write_atomically(bundle / names.facts_file(name), data)
    for result in verdict["gates"]:
        write_atomically(bundle / names.result_file(result["gate"]), canonical(result))
    write_atomically(bundle / names.VERDICT, canonical(verdict))


def _write_reports(bundle: Path) -> None:
    from tallygate.report.pages import html_report, markdown_report
    from tallygate.report.sarif import sarif_report

    verdict = json.loads((bundle / names.VERDICT).read_bytes())
    files = {name: bundle / names.facts_file(name) for name in verdict["facts"]}
    facts = {name: json.loads(file.read_bytes()) for name, file in files.items()}
    web = json.loads((bundle / names.PLAN).read_bytes())["locations"].get("web", "")
    write_atomically(bundle / names.HTML, html_report(verdict, facts, web).encode())
    write_atomically(bundle / names.MARKDOWN, markdown_report(verdict, facts, web).encode())
    write_atomically(bundle / names.SARIF, canonical(sarif_report(verdict)))


def sign_bundle(bundle: Path, key: Path | None) -> None:
    from tallygate.evidence.bundle import write_evidence
    from tallygate.evidence.keys import load_signer

    write_evidence(bundle, load_signer(key) if key else None)
