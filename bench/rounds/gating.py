"""Holds one answer against an untouched copy of its case."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tallygate.bench.rounds.context import TREE
from tallygate.bench.rounds.record import DOWNGRADED, UNGATED, UPHELD, Record, Task, cleaned
from tallygate.bench.rounds.reports import read_report
from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import CannotMeasure


@dataclass(frozen=True)
class Gatekeeper:
    record: Record
    blind: Path
    masked: Sequence[Path] = ()
    """What shows the labels. An adjudicator writes the proofs, and may get their output back."""

    @property
    def about(self) -> str:
        arm = self.record.design["arm"]
        if not arm.get("proofs"):
            return "form and grounding; no command was run"
        return "form, grounding and proofs" + ("; strict" if arm.get("strict") else "")

    def judge(self, task: Task, report: str, places: Mapping[str, str] | None = None) -> Json:
        """`places` are this machine's folders that the report may name."""
        if not (finding := read_report(report).finding):
            return {"status": UNGATED}
        # A copy, or the gate would take a repository around the working folder for the case's own.
        with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch:
            tree = self.blind / "cases" / task.case / TREE
            case = Path(shutil.copytree(tree, Path(scratch, "case"))).resolve()
            level, reasons, checked = self._gate(finding, case)
        hidden = {**(places or {}), str(case): ""}
        variables = self.record.variables
        return without_empty(
            status=DOWNGRADED if reasons else UPHELD,
            level=level,
            reasons=[cleaned(each, hidden, variables) for each in reasons],
            checked=[cleaned(each, hidden, variables) for each in checked],
        )

    def _gate(self, finding: str, case: Path) -> tuple[str, list[str], list[str]]:
        from tallygate.gates.claims.report import Settings, gate_report

        design = self.record.design
        settings = Settings(
            allow_exec=design["arm"].get("proofs", False),
            strict=design["arm"].get("strict", False),
            no_sandbox=design.get("proofsSandboxed") is False,
            masked=(*self.masked, self.record.folder, self.blind),
        )
        try:
            gated = gate_report(finding, case, settings)
        except CannotMeasure as error:
            return "", [error.problem], []
        if gap := next((gap for gap in gated.facts.gaps if gap.code == "no-sandbox"), None):
            raise CannotMeasure(f"a proof could not be run: {gap.reason}", "Then run it again.")
        reasons = [f"{r.code}: {r.message}" for each in gated.findings for r in each.reasons]
        checks = gated.findings[0].checks
        checked = [check.statement for check in checks if check.status == "established"]
        return gated.findings[0].level, reasons, checked
