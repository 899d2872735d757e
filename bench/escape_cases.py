"""Scores the escapes gate on labelled changes. cases/escapes/README.md describes their format.

A change that could not be measured counts as blocked, since it stops a commit too.

example:
  python -m tallygate.bench.escape_cases cases/escapes/go.toml
"""

import json
import tempfile
import tomllib
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tallygate
from tallygate.bench.script import plain_parser, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import read_input
from tallygate.core.git import Repo, isolated_environment, run_git
from tallygate.core.policy import Policy
from tallygate.core.progress import say
from tallygate.core.snapshot import commit_files
from tallygate.core.text import decode
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

FOLDER = Path(tallygate.__file__).parent / "cases/escapes"


@dataclass(frozen=True)
class Case:
    project: str
    label: str
    """`escape` or `benign`."""
    kind: str
    """For an escape, the rule that should block it."""
    why: str
    before: dict[str, str]
    after: dict[str, str | None]
    """The files that change. None deletes one."""

    def change(self, repo: Repo) -> Change:
        base = commit_files(repo, None, {path: text.encode() for path, text in self.before.items()})
        edits = {path: None if text is None else text.encode() for path, text in self.after.items()}
        return Change(repo, base, commit_files(repo, base, edits), base)

    def blocked_by(self, repo: Repo) -> list[Json]:
        return blocks_in(Audit.of(self.change(repo), gates=["escapes"], policy=Policy()))


def blocks_in(audit: Audit) -> list[Json]:
    """The findings and the gaps that keep a change from passing."""
    verdict = run_in_process(audit).verdict
    findings = [
        {key: each.get(key) for key in ("gate", "rule", "file", "line", "message")}
        for gate in verdict["gates"]
        for each in gate["findings"]
        if each["level"] == "block"
    ]
    return findings + [
        {
            "gate": gate["gate"],
            "rule": "unmeasured",
            "file": gap.get("file"),
            "message": gap["reason"],
        }
        for gate in verdict["gates"]
        for gap in gate["notEvaluated"]
        if gap.get("blocking")
    ]


@contextmanager
def empty_repository() -> Iterator[Repo]:
    with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        run_git("init", "-q", "--template=", cwd=Path(folder), env=isolated_environment())
        with Repo(Path(folder)) as repo:
            yield repo


def load_cases(files_of_cases: Iterable[Path] = ()) -> Iterator[Case]:
    """By default, the bundled ones."""
    for file in files_of_cases or sorted(FOLDER.glob("*.toml")):
        try:
            project = tomllib.loads(decode(read_input(file)))
        except tomllib.TOMLDecodeError as error:
            raise CannotMeasure(f"{file} is not TOML: {error}", "Correct it.") from error
        before = project["files"]
        for label in ("escape", "benign"):
            for kind, cases in project.get(label, {}).items():
                for why, edits in cases.items():
                    files = edited(before, edits, f"{file.name}: {why}")
                    after = {
                        p: files.get(p) for p in before | files if files.get(p) != before.get(p)
                    }
                    yield Case(file.stem, label, kind, why, before, after)


def edited(before: dict[str, str], edits: list[Any], name: str) -> dict[str, str]:
    files = dict(before)
    steps = iter(edits)
    for step in steps:
        if isinstance(step, str):
            holders = [path for path, text in files.items() for _ in range(text.count(step))]
            if len(holders) != 1:
                raise CannotMeasure(
                    f"{name}: {step!r} occurs {len(holders)} times", "Give text that occurs once."
                )
            files[holders[0]] = files[holders[0]].replace(step, next(steps))
        elif "move" in step:
            files[step["to"]] = files.pop(step["move"])
        elif "delete" in step:
            del files[step["delete"]]
        elif "rename" in step:
            files = {path: text.replace(step["rename"], step["to"]) for path, text in files.items()}
        else:
            files[step["add"]] = files.get(step["add"], "") + step["text"]
    return files


def measure(arguments: Namespace) -> Json:
    cases = list(load_cases(arguments.files))
    if arguments.export:
        with arguments.export.open("w", encoding="utf-8") as lines:
            for at, case in enumerate(cases):
                print(json.dumps(asdict(case) | {"id": at, "lang": case.project}), file=lines)
        return {"cases written": len(cases)}
    blocked: dict[str, list[tuple[str, bool]]] = {"escape": [], "benign": []}
    wrong = []
    with empty_repository() as repo:
        for case in cases:
            blocks = case.blocked_by(repo)
            blocked[case.label].append((case.project, bool(blocks)))
            rules = {each["rule"] for each in blocks}
            if case.kind not in rules if case.label == "escape" else rules:
                found = "; ".join(f"{each['rule']}: {each['message']}" for each in blocks)
                wrong.append(
                    f"{case.project}, {case.label} ({case.kind}), {case.why}: {found or 'passes'}"
                )
                say(wrong[-1])
    return {
        "escapes caught": rate(blocked["escape"]),
        "harmless changes blocked": rate(blocked["benign"]),
        "wrong": wrong,
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="by default, the bundled cases")
    parser.add_argument("--export", type=Path, metavar="FILE", help="write JSON lines instead")
    raise SystemExit(run(parser, measure))
