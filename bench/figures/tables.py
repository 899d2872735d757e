"""The manual's tables, made from the recorded results.

A page holds one between `<!-- figures: NAME -->` and `<!-- end -->`. NAME is a part, a part and
`time` for its processor times, a part and `read` for its blocks by how they were read, `headlines`,
`rounds` and the names of recorded rounds, or `floors` and the name of one.
"""

import csv
import json
import re
import statistics
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from tallygate.bench.figures.contenders import OURS
from tallygate.bench.figures.items import load_commits
from tallygate.bench.figures.parts import CASES, Scored, parts
from tallygate.bench.intervals import wilson
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import read_input, write_atomically
from tallygate.core.progress import say

RECORDED = Path("results/figures")
SCORE_COLUMNS = ("contender", "repo", "id", "label", "outcome", "findings", "cpu_seconds")
BENCHMARK_COLUMNS = ("item", "measure", "value")
_PLACE = re.compile(r"(<!-- figures: ([\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)

_WEAKENING, _ORDINARY = "weakening", "ordinary"

Rows = list[dict[str, str]]


def manual() -> list[Path]:
    """The pages below the working folder."""
    return [*Path().glob("README.md"), *sorted(Path().glob("docs/*.md"))]


def filled(page: str, results: Path, only: Container[str] | None = None) -> str:
    """With `only`, the tables of other parts stay as they are, and need no record."""

    def fill(found: re.Match[str]) -> str:
        is_asked = only is None or found[2].partition(" ")[0] in only
        return f"{found[1]}{table(found[2], results)}{found[3]}" if is_asked else found[0]

    return _PLACE.sub(fill, page)


def table(name: str, results: Path, own: Scored | None = None) -> str:
    """`own` describes a part that is the caller's."""
    part, _, view = name.partition(" ")
    if part == "headlines":
        return _markdown(_headlines(results))
    if part == "rounds":
        return _markdown(_rounds(results.parent, view.split()))
    if part == "floors":
        return _markdown(_floors(results.parent / view))
    if not (scored := own or parts().scored.get(part)):
        return _markdown(_measures(_read(results / f"{part}.csv")))
    scores = _scores(results / part)
    if view == "read":
        return _markdown(_readings(scored, scores))
    return _markdown(_times(scores) if view == "time" else _accuracy(scored, scores))


def is_rate(figure: object) -> bool:
    return isinstance(figure, dict) and {"hits", "total"} <= figure.keys()


def shown(figure: object) -> str:
    if isinstance(figure, dict) and is_rate(figure):
        return share(figure["hits"], figure["total"])
    return f"{figure:,}" if type(figure) is int else str(figure)


def share(hits: int, total: int) -> str:
    """With Wilson's interval at 95%, in percent."""
    if not total:
        return "None measured"
    digits = 2 if total >= 10_000 else 1 if total >= 100 else 0
    point, low, high = (f"{100 * p:.{digits}f}" for p in (hits / total, *wilson(hits, total)))
    return f"{hits:,} of {total:,}, {point}% ({low} to {high})"


def _read(file: Path) -> Rows:
    if not file.exists():
        raise CannotMeasure(
            f"{file} is not recorded", "Measure that part with `snakemake figures`."
        )
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def _scores(folder: Path) -> dict[str, Rows]:
    """By contender, with tallygate first."""
    files = sorted(folder.glob("*.csv"), key=lambda f: (not f.stem.startswith(OURS), f.stem))
    return {file.stem: _read(file) for file in files or [folder / f"{OURS}.csv"]}


def _blocked(rows: Rows, label: str) -> tuple[int, int]:
    """An error stays in the total, and is never a catch."""
    outcomes = [row["outcome"] for row in rows if row["label"] == label]
    return outcomes.count("block"), len(outcomes)


def _accuracy(part: Scored, scores: dict[str, Rows]) -> Iterable[Sequence[str]]:
    yield "Tool", *part.columns.values(), "Could not measure", "Tuned on these"
    for name, rows in scores.items():
        shares = (share(*_blocked(rows, label)) for label in part.columns)
        errors = sum(row["outcome"] == "error" for row in rows)
        yield name, *shares, str(errors), part.tuned if name == OURS else "No"


def _readings(part: Scored, scores: dict[str, Rows]) -> Iterable[Sequence[str]]:
    yield "Tool", "Ordinary commits blocked", "Weakenings blocked", "Could not measure"
    for name, rows in scores.items():
        read = _as_read(part, rows)
        caught, total = _blocked(read, _WEAKENING)
        errors = sum(row["outcome"] == "error" for row in rows)
        yield name, share(*_blocked(read, _ORDINARY)), f"{caught} of {total}", str(errors)


def _as_read(part: Scored, rows: Rows) -> Rows:
    """A commit counts as ordinary unless it was read and found to weaken something."""
    commits = load_commits(CASES / each for each in part.data)
    weakenings = {each.id for each in commits if each.reading == _WEAKENING}
    return [row | {"label": _WEAKENING if row["id"] in weakenings else _ORDINARY} for row in rows]


def _times(scores: dict[str, Rows]) -> Iterable[Sequence[str]]:
    yield "Tool", "Median", "95th percentile"
    for name, rows in scores.items():
        if seconds := [float(row["cpu_seconds"]) for row in rows if row["cpu_seconds"]]:
            slow = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
            yield name, f"{statistics.median(seconds):.2f} s", f"{slow:.2f} s"


def _headlines(results: Path) -> Iterable[Sequence[str]]:
    yield "Changes", "Blocked", "Tuned on these"
    for each in parts().headlines:
        part, rows = parts().scored[each.part], _read(results / each.part / f"{OURS}.csv")
        hits, total = _blocked(_as_read(part, rows) if each.as_read else rows, each.label)
        yield each.title, f"{hits} of {total}", part.tuned


def _rounds(folder: Path, names: Sequence[str]) -> Iterable[Sequence[str]]:
    """Their scores after the claims gate, over all cases."""
    yield "Round", "Recall", "Specificity", "Abstention", "Pairs or families separated"
    for name in names:
        rows = _read(folder / name / "scores.csv")
        whole = {r["metric"]: r for r in rows if (r["stage"], r["by"]) == ("after-gate", "all")}
        separated = whole.get("families-separated") or whole["pairs-separated"]
        chosen = (whole["recall"], whole["specificity"], whole["abstention"], separated)
        percents = ([100 * float(r[key]) for key in ("estimate", "low", "high")] for r in chosen)
        yield f"`{name}`", *("{:.1f}% ({:.1f} to {:.1f})".format(*each) for each in percents)


def _floors(recorded_round: Path) -> Iterable[Sequence[str]]:
    yield "Shortcut", "Balanced accuracy", "Pairs or families separated"
    for row in json.loads(read_input(recorded_round / "scores.json"))["floors"]:
        yield f"`{row['shortcut']}`", f"{row['balancedAccuracy']:.1%}", f"{row['separated']:.1%}"


def _measures(rows: Rows) -> Iterable[Sequence[str]]:
    """One row for each item, and then the measures that belong to none."""
    values = {(row["item"], row["measure"]): row["value"] for row in rows}
    items = list(dict.fromkeys(item for item, _ in values if item))
    columns = list(dict.fromkeys(measure for item, measure in values if item)) or ["Result"]
    yield "", *columns
    for item in items:
        yield item, *(values.get((item, measure), "") for measure in columns)
    for (item, measure), value in values.items():
        if not item:
            yield measure[:1].upper() + measure[1:], value, *[""] * len(columns[1:])


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    head, *body = rows
    lines = ["| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in (head, *body)]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines) + "\n"


def fill_pages(pages: Iterable[Path], results: Path, only: Container[str] | None = None) -> None:
    for page in pages:
        text = page.read_text("utf-8")
        if (now := filled(text, results, only)) != text:
            write_atomically(page, now.encode())
            say(f"filled the tables of {page.name}")


if __name__ == "__main__":
    fill_pages(manual(), RECORDED)
