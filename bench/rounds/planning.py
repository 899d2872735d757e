"""Plans a round, or takes up an interrupted one."""

import re
import shutil
from pathlib import Path

from platformdirs import user_state_path

from tallygate.bench.cases import Case, load_cases
from tallygate.bench.rounds import record as names
from tallygate.bench.rounds.blinding import skill_digest
from tallygate.bench.rounds.context import prompts_for
from tallygate.bench.rounds.design import Layout, design_of
from tallygate.bench.rounds.launch import Adjudicator, plan_launch, proofs_sandboxed
from tallygate.bench.rounds.record import Record
from tallygate.core.documents import Json, digest_of, sha256
from tallygate.core.errors import UsageError
from tallygate.core.files import write_atomically
from tallygate.core.progress import say
from tallygate.core.secrets import declared_values, redact_document
from tallygate.evidence.key_paths import signing_key_path
from tallygate.evidence.keys import load_signer

WORK_PREFIX = ".work-"
_RESULTS = (names.STATEMENT, names.SIGNER, names.PAGE, *names.DERIVED)
_DIFFERS = {
    "tasks": "runs",
    "promptDigest": "prompt",
    "skillDigest": "skill",
    "reads": "the files, packages or variables that the adjudicator can read",
}


def signing_key(given: Path | None) -> Path | None:
    """A bad key is refused before the work, not after."""
    if key := signing_key_path(given):
        load_signer(key)
    return key


def full_design(
    layout: Layout, cases: list[Case], seeds: list[int], per_context: int, about: Json
) -> Json:
    prompt = prompts_for(layout.arm)[names.PROMPT]
    design = design_of(layout, cases, seeds, per_context) | about
    design["promptDigest"] = sha256(prompt.encode())
    return design | ({"skillDigest": skill_digest()} if layout.skill else {})


def write_design(folder: Path, design: Json) -> Record:
    Record(folder).write(names.DESIGN, design)
    for name, text in prompts_for(design["arm"]).items():
        write_atomically(folder / name, text.encode())
    return Record(folder)


def require_empty(folder: Path, flag: str) -> None:
    if folder.is_file() or any(not entry.name.startswith(".") for entry in folder.glob("*")):
        raise UsageError(f"{folder} is not an empty folder", f"Name a new one with {flag}.")


def _differences(earlier: Json, design: Json) -> list[str]:
    """A round of the first release is compared by what that release recorded."""
    if "scoring" not in earlier:
        cases = [{name: case[name] for name in earlier["cases"][0]} for case in design["cases"]]
        design = {name: design.get(name) for name in earlier} | {"cases": cases}
    return sorted(
        _DIFFERS.get(name, name)
        for name in design.keys() | earlier.keys()
        if name != "tool" and design.get(name) != earlier.get(name)
    )


class Plan:
    """A round that is ready to start. Making one writes nothing."""

    def __init__(self, layout: Layout, adjudicator: Adjudicator, out: Path | None) -> None:
        self.layout, self.cases = layout, load_cases(layout.cases)
        self.budget = adjudicator.budget
        self.launch, about = plan_launch(adjudicator, self.cases, layout.skill)
        about |= proofs_sandboxed(layout.arm, adjudicator.no_sandbox)
        self.about = redact_document(about, declared_values(adjudicator.variables))
        self.out = out or self._default_out()

    def _design(self, seeds: list[int]) -> Json:
        return full_design(self.layout, self.cases, seeds, 1, self.about)

    def _default_out(self) -> Path:
        """The same command finds the same folder, and so resumes."""
        digest = digest_of(self._design(self.layout.run_seeds([0] * self.layout.runs)))
        words = re.findall(r"[\w.]+", self.about["adjudicator"]["name"][:50])
        return user_state_path("tallygate") / "rounds" / "-".join([*words, digest[:8]])

    def start(self, key: Path | None, retry_failed: bool) -> tuple[Json, list[str]]:
        """The settings of its jobs, and the tasks still to ask. The caller holds `out`."""
        key, record = signing_key(key), self._record()
        for name in _RESULTS:
            (self.out / name).unlink(missing_ok=True)
        pending = [task.name for task in record.pending(retry_failed)]
        if kept := len(record.tasks) - len(pending):
            say(f"{kept} of {len(record.tasks)} answers are in {self.out} already")
        settings = {
            "out": str(self.out.absolute()),
            "cases": str(self.layout.cases.absolute()),
            "key": key and str(key),
            "launch": self.launch,
            "budget": self.budget.to_json(),
            "retryFailed": retry_failed,
        }
        return settings, pending

    def _record(self) -> Record:
        if not (self.out / names.DESIGN).exists():
            require_empty(self.out, "--out")
            return write_design(self.out, self._design(self.layout.run_seeds()))
        earlier = Record.open(self.out, finished=False)
        design = self._design(self.layout.run_seeds(earlier.design["seeds"]))
        differing = _differences(earlier.design, design)
        if earlier.design["measurement"]:
            if not differing:
                return write_design(self.out, earlier.design)
            if any(map(earlier.answered, earlier.tasks)):
                raise UsageError(
                    f"{self.out} holds another round's answers ({', '.join(differing)} differ)",
                    "Name a new folder with --out, or repeat that round's command to resume it.",
                )
        for name in (names.REPORTS, names.JOURNAL, names.LOGS):
            shutil.rmtree(self.out / name, ignore_errors=True)
        (self.out / names.ANSWERS).unlink(missing_ok=True)
        return write_design(self.out, design)
