"""Runs audit-harness and `tallygate harness` side by side, and compares files and exit codes.

    python -m tallygate.bench.agreement --peer VENV/bin/audit-harness [--repo DIR]... [--json]

The peer's environment needs intent-audit-harness, radon, coverage and import-linter. A scenario
in agreement.toml that is meant to differ names its correction. The exit code is 1 if any other
differs, or if a correction changes nothing.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tallygate.core.documents import Json
from tallygate.core.files import Folder
from tallygate.core.git import isolated_environment, run_git
from tallygate.core.text import decode
from tallygate.workflow.fabricate import build_repository

_SCENARIOS = Path(__file__).with_suffix(".toml")
_ON_REPOSITORIES = (
    *(["verify --json"], ["init"], ["init", "verify --json"], ["init", "list"]),
    *(
        ["escape-scan --range HEAD~1..HEAD"],
        ["arch --json"],
        ["bias --json"],
        ["gherkin-lint --json"],
    ),
)


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    for key, child in node.items() if isinstance(node, dict) else ():
        yield prefix + key
        yield from _keys(child, f"{prefix}{key}.")


def _outcome(program: list[str], scenario: Json, path: str) -> Json:
    """What a script that calls the command could depend on."""
    with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch:
        folder, git = Path(scratch, "sample"), isolated_environment()
        if "repo" in scenario:
            run_git("clone", "--quiet", scenario["repo"], str(folder), cwd=Path(), env=git)
        else:
            build_repository(folder, [{"message": "Start", "files": scenario["files"]}])
        given = {*Folder(folder).paths, *scenario.get("edit", {})}

        def run(command: str) -> "subprocess.CompletedProcess[bytes]":
            env = git | {"PATH": path, "PYTHONPATH": "src", "HOME": f"{scratch}/home"}
            words = [*program, *shlex.split(command)]
            return subprocess.run(words, cwd=folder, env=env, capture_output=True, timeout=900)

        *setup, command = scenario["run"]
        for each in setup:
            run(each)
        for name, text in scenario.get("edit", {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        run_git("add", "--all", cwd=folder, env=git)
        done = run(command)
        written = [
            name for name in Folder(folder).paths if name not in given and "cache" not in name
        ]
        return _observed(done, command, {name: (folder / name).read_bytes() for name in written})


def _observed(
    done: "subprocess.CompletedProcess[bytes]", command: str, files: dict[str, bytes]
) -> Json:
    seen: Json = {"exit code": done.returncode, "files written": sorted(files)}
    documents = {"stdout": done.stdout} if done.stdout.startswith(b"{") else {}
    for name, data in files.items():
        if name.endswith(".json"):
            documents[name] = data
        elif name.endswith(".csv"):
            seen[f"{name} header"] = decode(data).splitlines()[0]
        elif name == ".harness-hash":
            seen[name] = decode(data)
    if command == "list":
        seen["stdout"] = decode(done.stdout)
    for name, data in documents.items():
        try:
            document = json.loads(data)
        except ValueError:
            document = {"result": "invalid JSON"}
        seen |= {f"{name} has {key}": True for key in _keys(document)}
        fixed = ("gate_id", "result", "failure_mode", "pass")
        seen |= {f"{name} {key}": document[key] for key in fixed if key in document}
    return seen


def compare(scenario: Json, peer: Path) -> Json:
    path = f"{peer.parent}{os.pathsep}{os.environ['PATH']}"
    theirs = _outcome([str(peer)], scenario, path)
    ours = _outcome([sys.executable, "-P", "-m", "tallygate", "harness"], scenario, path)
    differences = {
        key: {"peer": value, "tallygate": ours.get(key)}
        for key, value in theirs.items()
        if ours.get(key) != value
    }
    correction = scenario.get("correction")
    return {
        "scenario": scenario["name"],
        "command": scenario["run"][-1].split()[0],
        "exitCode": ours["exit code"],
        "differences": differences,
        "correction": correction,
        "asExpected": bool(differences) == bool(correction),
    }


def _scenarios(repositories: list[Path]) -> Iterator[Json]:
    document = tomllib.loads(_SCENARIOS.read_text("utf-8"))
    for name, scenario in document["scenarios"].items():
        yield scenario | {"name": name, "files": document["files"] | scenario.get("files", {})}
    for repository in repositories:
        for run in _ON_REPOSITORIES:
            yield {
                "name": f"{repository.name}: {', '.join(run)}",
                "repo": str(repository),
                "run": run,
            }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--peer", type=Path, required=True, help="the audit-harness program")
    parser.add_argument("--repo", type=Path, action="append", default=[], help="also compare on it")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not os.access(arguments.peer, os.X_OK):
        parser.error(f"{arguments.peer} is not a program")
    results = []
    for scenario in _scenarios(arguments.repo):
        results.append(result := compare(scenario, arguments.peer.resolve()))
        status = "corrected" if result["differences"] else "agrees"
        told = status if result["asExpected"] else f"UNEXPECTED {result['differences']}"
        print(f"{result['scenario']}: exit {result['exitCode']}, {told}", file=sys.stderr)
    unexpected = sum(not result["asExpected"] for result in results)
    corrected = sum(result["asExpected"] and bool(result["differences"]) for result in results)
    totals = {"agree": len(results) - corrected - unexpected, "corrected": corrected}
    totals["unexpected"] = unexpected
    print(json.dumps(totals | ({"results": results} if arguments.json else {}), indent=2))
    return int(bool(unexpected))


if __name__ == "__main__":
    sys.exit(main())
