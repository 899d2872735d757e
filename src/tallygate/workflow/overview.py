"""A fleet's summary table and overview page."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tallygate.core.documents import Json, canonical
from tallygate.core.files import write_atomically
from tallygate.core.text import counted, spreadsheet_text
from tallygate.evidence import layout as names
from tallygate.flow.verdict import EXIT_CODES, findings_of
from tallygate.report.terminal import Row

COLUMNS = (
    *("name", "repo", "base", "head", "verdict", "exit_code"),
    *("blocking", "warnings", "not_evaluated", "rules", "error", "report"),
)
_ORDER = ("block", "error", "incomplete", "pass")


def summarise(arguments: Json, inputs: list[Path], outputs: list[Path]) -> None:
    write_atomically(outputs[0], canonical(write_overview(arguments, inputs)))


def write_overview(fleet: Json, outcomes: list[Path]) -> Json:
    """Returns the summary. `outcomes` has a file for each row that had to run."""
    from tallygate.report.pages import templates

    out, by_job = Path(fleet["out"]), {file.parent.name: file for file in outcomes}
    rows = [_row(entry | _outcome(entry, out, by_job)) for entry in fleet["rows"]]
    counts = Counter(row["verdict"] for row in rows)
    summary = {
        "schemaVersion": "1",
        "exitCode": max(row["exit_code"] for row in rows),
        "counts": {verdict: counts[verdict] for verdict in _ORDER},
        "audits": rows,
    }
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(COLUMNS)
    writer.writerows([spreadsheet_text(str(row[column])) for column in COLUMNS] for row in rows)
    worst_first = sorted(rows, key=lambda row: _ORDER.index(row["verdict"]))
    page = templates(html=True).get_template("fleet.html")
    write_atomically(out / names.SUMMARY, canonical(summary))
    write_atomically(out / names.TABLE, table.getvalue().encode())
    write_atomically(
        out / names.PAGE, page.render(rows=worst_first, headline=_headline(summary)).encode()
    )
    return summary | {"out": str(out)}


def _outcome(entry: Json, out: Path, by_job: dict[str, Path]) -> Json:
    """The row's `verdict`, or its `error`."""
    if "error" in entry:
        return {}
    if "job" not in entry:
        return {"verdict": json.loads((out / entry["name"] / names.VERDICT).read_bytes())}
    if not by_job[entry["job"]].exists():
        return {"error": "its audit did not finish. Run it again."}
    return dict(json.loads(by_job[entry["job"]].read_bytes()))


def _row(entry: Json) -> Json:
    row = dict.fromkeys(COLUMNS, "") | {"name": entry["name"], "repo": entry["repo"]}
    if error := entry.get("error"):
        return row | {"verdict": "error", "exit_code": 2, "error": f"row {entry['row']}: {error}"}
    verdict = entry["verdict"]
    findings = list(findings_of(verdict))
    levels = Counter(finding["level"] for finding in findings)
    return row | {
        "base": verdict["subject"]["base"],
        "head": verdict["subject"]["head"],
        "verdict": verdict["verdict"],
        "exit_code": EXIT_CODES[verdict["verdict"]],
        "blocking": levels["block"],
        "warnings": levels["advise"],
        "not_evaluated": len(verdict["notEvaluated"]),
        "rules": " ".join(sorted({f["rule"] for f in findings if f["level"] == "block"})),
        "report": f"{entry['name']}/{names.HTML}",
    }


def _headline(summary: Json) -> str:
    words = {"block": "blocked", "error": "failed", "incomplete": "incomplete", "pass": "passed"}
    parts = [f"{summary['counts'][key]} {words[key]}" for key in _ORDER if summary["counts"][key]]
    return f"{counted(len(summary['audits']), 'audit')}: {', '.join(parts)}"


def fleet_rows(summary: Json) -> Iterator[Row]:
    for row in summary["audits"]:
        if row["verdict"] != "pass":
            style = "red" if row["verdict"] == "block" else "yellow"
            yield f"{row['verdict']:<11}{row['name']}  {row['error'] or row['rules']}", style
    yield _headline(summary), "bold"
    yield f"overview: {Path(summary['out'], names.PAGE)}", ""
