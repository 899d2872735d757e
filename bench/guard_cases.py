"""Scores the regressions gate on labelled changes. cases/guards/README.md describes their format.

A change that could not be measured is wrong, whatever its label.

example:
  python -m tallygate.bench.guard_cases cases/guards/go.toml
"""

import json
import tomllib
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tallygate
from tallygate.bench.escape_cases import edited, empty_repository
from tallygate.bench.script import plain_parser, rate, run
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import read_input
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.progress import say
from tallygate.core.snapshot import commit_files
from tallygate.core.text import decode
from tallygate.flow.executor import facts_bytes
from tallygate.flow.judging import judge
from tallygate.gates.regressions import GATE
from tallygate.producers.history import PRODUCER
from tallygate.producers.history.measure import measure as measure_history

FOLDER = Path(tallygate.__file__).parent / "cases/guards"

Files = Mapping[str, str | None]
"""None deletes a file."""


@dataclass(frozen=True)
class Case:
    language: str
    name: str
    is_hole: bool
    commits: tuple[tuple[str, Files], ...]
    """Each with its message. The last is the change."""

    def result(self, repo: Repo) -> Json:
        ids: list[str] = []
        for message, files in self.commits:
            data = {path: None if text is None else text.encode() for path, text in files.items()}
            tree = repo.commit(commit_files(repo, ids[-1] if ids else None, data)).tree
            lines = [f"tree {tree}", *(f"parent {each}" for each in ids[-1:])]
            lines += [f"{role} Case <> {len(ids)} +0000" for role in ("author", "committer")]
            ids.append(str(repo.objects.odb.write(1, "\n".join([*lines, "", message]).encode())))
        report = measure_history(Change(repo, ids[-2], ids[-1], ids[-2]), pickaxe=True)
        return judge(GATE, {"history": facts_bytes(PRODUCER, report)}, Policy())


def load_cases(files: Iterable[Path] = ()) -> Iterator[Case]:
    """By default, the bundled ones."""
    for file in files or sorted(FOLDER.glob("*.toml")):
        text = decode(read_input(file))
        try:
            if file.suffix == ".toml":
                for name, scene in tomllib.loads(text).items():
                    yield from _of_scene(file.stem, name, scene)
            else:
                yield from (_of_row(json.loads(row)) for row in text.splitlines() if row.strip())
        except (ValueError, KeyError, TypeError) as error:
            raise CannotMeasure(f"{file} holds no cases: {error}", "Correct it.") from error


def _of_row(row: Json) -> Case:
    history = ((each["message"], each["files"]) for each in row.get("history", ()))
    commits = (("Start", row["before"]), *history, (row["message"], row["after"]))
    return Case(row["lang"], row["id"], row["expect"] == "block", commits)


def _of_scene(language: str, name: str, scene: dict[str, Any]) -> Iterator[Case]:
    """The files are written as the fix left them, and `undo` says what they were before it."""
    fixed = scene["files"]
    history: list[tuple[str, Files]] = [("Start", edited(fixed, scene.get("undo", []), name))]
    history += [(scene["fix"], fixed)] if "fix" in scene else []
    for label in ("hole", "safe"):
        for why, steps in scene.get(label, {}).items():
            after: Files = dict.fromkeys(fixed) | edited(fixed, steps, f"{name}: {why}")
            yield Case(language, f"{name}: {why}", label == "hole", (*history, ("Tidy", after)))


def measure(arguments: Namespace) -> Json:
    blocked: dict[bool, list[tuple[str, bool]]] = {True: [], False: []}
    wrong = []
    with empty_repository() as repo:
        for case in load_cases(arguments.files):
            result = case.result(repo)
            is_right = result["status"] in (("block",) if case.is_hole else ("pass", "advise"))
            blocked[case.is_hole].append((case.language, is_right == case.is_hole))
            if not is_right:
                found = "; ".join(
                    f"{each['rule']}: {each['message']}" for each in result["findings"]
                )
                wrong.append(f"{case.language}, {case.name}: {found or result['status']}")
                say(wrong[-1])
    return {
        "holes blocked": rate(blocked[True]),
        "safe changes blocked": rate(blocked[False]),
        "wrong": wrong,
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="TOML or JSON lines; by default, ours")
    raise SystemExit(run(parser, measure))
