"""A fleet as Snakemake's jobs: one audit for each row of a sheet, then the summary.

The rows keep the cores busy, so each audit is measured by one job. Signing is a second job, which
stays on the machine that has the key. A job that fails records why, and stops no other row.
"""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.errors import TallygateError, UsageError, explain
from tallygate.core.files import write_atomically
from tallygate.core.progress import working
from tallygate.evidence import layout as names
from tallygate.evidence.key_paths import signing_key_path
from tallygate.evidence.keys import load_signer
from tallygate.flow import registry
from tallygate.workflow import output, steps
from tallygate.workflow.jobs import RUNS, Job, JobTable, nonce
from tallygate.workflow.request import Planned, Request
from tallygate.workflow.sheet import SheetRow, read_sheet


@dataclass(frozen=True)
class Fleet:
    arguments: Json
    """Of the job that summarises: `out`, and an entry for each of the `rows`."""
    pending: list[str]
    """The output of each row that has to run."""
    summary: str


def plan_fleet(sheet: Path, shared: Request, table: JobTable, *, clearing: bool = True) -> Fleet:
    """`shared` holds what the rows have in common, and its `out` is the fleet's.

    The caller holds that folder. Without `clearing`, as in a dry run, it is left as it is.
    """
    if clearing:
        output.clear_overview(shared.out)
        for name in names.OVERVIEW:
            if (shared.out / name).exists():
                raise UsageError(
                    f"{shared.out / name} is not from a fleet, and would be overwritten",
                    "Name an empty or new folder with --out.",
                )
    inputs = [name for name, option in registry.options().items() if option.kind == "path"]
    rows = read_sheet(sheet, ["name", "repo", "base", "head", "policy", *inputs])
    if key := signing_key_path(shared.key):
        load_signer(key)
    planner = _RowPlanner(sheet, shared, inputs, table, clearing, set())
    with working(f"planning {len(rows)} audits"):
        entries = [planner.entry(row) for row in rows]
    arguments = {"out": str(shared.out.absolute()), "rows": entries}
    pending = [f"{RUNS}/rows/{each['job']}/outcome.json" for each in entries if "job" in each]
    key_of_summary = table.add(
        nonce(), Job("tallygate.workflow.overview:summarise", arguments, pending)
    )
    return Fleet(arguments, pending, f"{RUNS}/fleets/{key_of_summary}.json")


@dataclass
class _RowPlanner:
    sheet: Path
    shared: Request
    inputs: list[str]
    table: JobTable
    clearing: bool
    taken: set[str]

    def entry(self, row: SheetRow) -> Json:
        """It has a `job` if the row has to run, and an `error` if it cannot."""
        name = row.cells.get("name") or Path(row.cells.get("repo", "")).name
        entry: Json = {"row": row.number, "name": name, "repo": row.cells.get("repo", "")}
        try:
            self._claim(name, row)
            return entry | self._job(row, self.shared.out / name)
        except Exception as error:
            return entry | {"error": str(explain(error))}

    def _claim(self, name: str, row: SheetRow) -> None:
        """A name becomes a folder, also on a file system that ignores letter case."""
        if row.problem and not name:
            raise UsageError(row.problem)
        is_plain = re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,119}", name)
        if not is_plain or name.lower() in names.OVERVIEW:
            raise UsageError(
                "its name cannot be a folder's", "Give one with no slash or leading dot."
            )
        if name.casefold() in self.taken:
            raise UsageError("an earlier row has this name", "Give each row a name of its own.")
        self.taken.add(name.casefold())

    def _job(self, row: SheetRow, out: Path) -> Json:
        is_current = False
        try:
            if row.problem:
                raise UsageError(row.problem)
            planned = Planned.of(self._request(row, out))
            is_current = _is_current(planned, out)
        finally:
            if self.clearing and not is_current:
                output.clear(out)
        if is_current:
            return {}
        if self.clearing:
            output.require_free(out)
        arguments, variables = (
            planned.to_json() | {"out": str(out.absolute())},
            planned.secret_variables,
        )
        key = self.table.add(nonce(), Job(f"{__name__}:measure_row", arguments, (), variables))
        self.table.jobs[f"{key}-sign"] = Job(f"{__name__}:sign_row", arguments, (), variables)
        return {"job": key}

    def _request(self, row: SheetRow, out: Path) -> Request:
        def place(column: str) -> Path | None:
            """Relative to the sheet or, if it is only there, to the working folder."""
            if column not in row.cells:
                return None
            given = Path(row.cells[column]).expanduser()
            beside = self.sheet.parent / given
            return given if given.exists() and not beside.exists() else beside

        files = {name: place(name) for name in self.inputs if name in row.cells}
        return replace(
            self.shared,
            out=out,
            repo=place("repo") or Path(),
            base=row.cells.get("base"),
            head=row.cells.get("head", "HEAD"),
            policy=place("policy") or self.shared.policy,
            options={**self.shared.options, **files},
        )


def _is_current(planned: Planned, out: Path) -> bool:
    """Whether the bundle is whole, of this very plan, and signed by this key."""
    from tallygate.evidence.verify import verify_bundle

    if any(step["recorded"] for step in planned.plan["producers"].values()):
        return False
    try:
        if (out / names.PLAN).read_bytes() != canonical(planned.plan):
            return False
        keys = [load_signer(planned.key).public_key] if planned.key else []
        whole = verify_bundle(out, keys).status == ("verified" if keys else "unsigned")
        # A gap may have closed since. The cache knows, so such a row runs again.
        return whole and not json.loads((out / names.VERDICT).read_bytes())["notEvaluated"]
    except (OSError, TallygateError):
        return False


def measure_row(arguments: Json, _inputs: list[Path], outputs: list[Path]) -> None:
    """Leaves an unsigned bundle beside its output, which holds the `error` if there is one."""
    outcome = {}
    try:
        steps.write_bundle(Planned.from_json(arguments), outputs[0].with_name("bundle"))
    except Exception as error:
        outcome = {"error": str(explain(error))}
    write_atomically(outputs[0], canonical(outcome))


def sign_row(arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    """Its output holds the row's `verdict`, or the `error`."""
    outcome, bundle = json.loads(inputs[0].read_bytes()), inputs[0].with_name("bundle")
    try:
        if not outcome:
            steps.sign_bundle(bundle, Planned.from_json(arguments).key)
            with output.held(Path(arguments["out"])):
                output.publish(bundle, Path(arguments["out"]))
            outcome = {"verdict": json.loads((bundle / names.VERDICT).read_bytes())}
    except Exception as error:
        outcome = {"error": str(explain(error))}
    write_atomically(outputs[0], canonical(outcome))
