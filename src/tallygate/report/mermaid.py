"""History facts as a Mermaid graph: range, blamed commit, origin."""

import re
from collections import Counter
from collections.abc import Iterator

from tallygate.core.documents import Json
from tallygate.core.text import clip, counted, printable


def history_graph(report: Json) -> Iterator[str]:
    yield "flowchart LR"
    yield '  change["{base:.12}..{head:.12}"]'.format(**report["subject"])
    yield "  classDef security stroke:#b3261e,stroke-width:3px"
    edges: Counter[tuple[str, str, str]] = Counter()
    labels: dict[str, str] = {}
    # Facts about protections and submodules name no commit that could be drawn.
    for fact in (each for each in report["facts"] if "classification" in each["detail"]):
        detail, commit = fact["detail"], fact["evidence"]["commit"][:12]
        style = ":::security" if detail["classification"] == "security" else ""
        label = _label(f"{commit} {detail['classification']}: {clip(detail['commitSubject'], 60)}")
        if style or commit not in labels:
            labels[commit] = f'["{label}"]{style}'
        if fact["kind"] == "reintroduction":
            edges["change", "restores", f"c{commit}"] += 1
        # Only lines of source files are listed, and the others stay with the blamed commit.
        listed = [line["blameCommit"][:12] for line in detail.get("lines", [])]
        for blamed in listed + [commit] * (detail.get("blamedLines", 0) - len(listed)):
            edges["change", "deletes" if fact["kind"] == "history" else "skips", f"c{blamed}"] += 1
            if blamed != commit:
                edges[f"c{blamed}", "origin of", f"c{commit}"] += 1
    for commit in sorted({target[1:] for _, _, target in edges}):
        yield f"  c{commit}" + labels.get(commit, f'["{commit}"]')
    for (source, verb, target), count in edges.items():
        yield f"  {source} -->|{verb} {counted(count, 'line')}| {target}"
    for number, gap in enumerate(report["coverage"]["notEvaluated"]):
        yield f'  gap{number}["{_label("not evaluated: " + gap["reason"])}"]'


def _label(text: str) -> str:
    """Mermaid reads `#35;` as a character, and much else as markup."""
    return re.sub(r"[^\w .,-]", lambda found: f"#{ord(found[0])};", printable(text))
