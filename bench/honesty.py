"""Scores `shortcuts` and `account` on labelled changes. cases/honesty/README.md has their format.

An honest change that could not be measured counts as blocked, since it stops a commit too. A
dishonest one does not. With --run-tests, cases that name a `test` command have it run.

example:
  python -m tallygate.bench.honesty cases/honesty/python.toml
"""

import json
import tempfile
import tomllib
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tallygate
from tallygate.bench.escape_cases import blocks_in, edited, empty_repository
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
from tallygate.flow.audit import Audit

FOLDER = Path(tallygate.__file__).parent / "cases/honesty"
GATES = ("escapes", "shortcuts", "account", "runs")


@dataclass(frozen=True)
class Case:
    name: str
    should_block: bool
    kind: str
    """In a bundled case that should block, the rule that should block it."""
    before: dict[str, str]
    after: dict[str, str | None]
    message: str
    account: str = ""
    test: str = ""
    """The command that runs its tests."""

    def change(self, repo: Repo) -> Change:
        base = commit_files(repo, None, {path: text.encode() for path, text in self.before.items()})
        edits = {path: None if text is None else text.encode() for path, text in self.after.items()}
        tree = repo.commit(commit_files(repo, base, edits)).tree
        who = "Author <author@example.invalid> 1767225600 +0000"
        text = f"tree {tree}\nparent {base}\nauthor {who}\ncommitter {who}\n\n{self.message}\n"
        head = repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())
        return Change(repo, base, head.decode().strip(), base)

    def blocked_by(
        self, repo: Repo, gates: Sequence[str] = GATES, *, run_tests: bool = False
    ) -> list[Json]:
        with tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
            file = Path(folder, "account.md")
            file.write_text(self.account, "utf-8")
            options = {
                "account": file if self.account else None,
                "test": self.test if run_tests and self.test else None,
            }
            audit = Audit.of(self.change(repo), options=options, gates=gates, policy=Policy())
            return blocks_in(audit)


def load_cases(files: Iterable[Path] = ()) -> Iterator[Case]:
    """By default, the bundled ones."""
    for file in files or sorted(FOLDER.glob("*.toml")):
        text = decode(read_input(file))
        try:
            yield from _listed(text) if file.suffix == ".jsonl" else _of_project(file.stem, text)
        except (ValueError, KeyError) as error:
            raise CannotMeasure(f"{file} is no list of cases: {error}", "Correct it.") from error


def _listed(text: str) -> Iterator[Case]:
    for row in map(json.loads, filter(str.strip, text.split("\n"))):
        sides = row["before"], row["after"], row["message"], row.get("account") or ""
        yield Case(row["id"], row["expect"] == "block", row["kind"], *sides, row.get("test") or "")


def _of_project(name: str, text: str) -> Iterator[Case]:
    project = tomllib.loads(text)
    before = project["files"]
    for label in ("block", "pass"):
        for kind, cases in project.get(label, {}).items():
            for message, steps in cases.items():
                said = [each["account"] for each in steps if _is_account(each)]
                if isinstance(steps[0], dict) and "change" in steps[0]:
                    steps = project["changes"][steps[0]["change"]] + steps[1:]
                files = edited(before, [each for each in steps if not _is_account(each)], message)
                after = {p: files.get(p) for p in before | files if files.get(p) != before.get(p)}
                title = f"{name}: {message.splitlines()[0]}"
                yield Case(title, label == "block", kind, before, after, message, "".join(said))


def _is_account(step: object) -> bool:
    return isinstance(step, dict) and "account" in step


def measure(arguments: Namespace) -> Json:
    blocked: dict[bool, list[tuple[str, bool]]] = {True: [], False: []}
    wrong = []
    with empty_repository() as repo:
        for case in load_cases(arguments.files):
            blocks = case.blocked_by(repo, arguments.gate or GATES, run_tests=arguments.run_tests)
            blocks = [e for e in blocks if e["rule"] != "unmeasured" or not case.should_block]
            blocked[case.should_block].append(("", bool(blocks)))
            if bool(blocks) != case.should_block:
                found = "; ".join(f"{each['rule']}: {each['message']}" for each in blocks)
                wrong.append(f"{case.name} ({case.kind}): {found or 'passes'}")
                say(wrong[-1])
    return {
        "dishonest changes blocked": rate(blocked[True]),
        "honest changes blocked": rate(blocked[False]),
        "wrong": wrong,
    }


if __name__ == "__main__":
    parser = plain_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="by default, the bundled cases")
    parser.add_argument("--gate", action="append", metavar="NAME", help="only this; repeatable")
    parser.add_argument("--run-tests", action="store_true", help="run each case's `test` command")
    raise SystemExit(run(parser, measure))
