"""False-positive and false-negative rates of a gate over a labelled corpus."""

import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tallygate.bench.intervals import wilson
from tallygate.core.change import Change
from tallygate.core.documents import Json, schema_violation
from tallygate.core.errors import CannotMeasure, UsageError
from tallygate.core.files import read_input
from tallygate.core.git import Repo, isolated_environment, run_git
from tallygate.core.progress import say
from tallygate.core.text import decode
from tallygate.flow import registry
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

LABELS = ("valid", "malformed")

_LAYOUT = "A corpus has valid/ and malformed/, with one folder for each sample."
_INSIDE = {"pattern": r"^(?!/)(?!(.*/)?\.(\.|git)(/|$))."}
_FILES = {"type": "object", "propertyNames": _INSIDE, "additionalProperties": {"type": "string"}}
_SAMPLES = {
    "type": "object",
    "propertyNames": {"pattern": r"^\w[\w.-]*$"},
    "additionalProperties": _FILES,
}
_SCHEMA = {
    "type": "object",
    "properties": dict.fromkeys(LABELS, _SAMPLES),
    "additionalProperties": False,
}
_FLAGGED = {"block": True, "advise": True, "pass": False, "not-applicable": False}


@dataclass(frozen=True)
class Sample:
    folder: Path
    valid: bool

    @property
    def is_change(self) -> bool:
        return (self.folder / "after").is_dir()

    @property
    def after(self) -> Path:
        return self.folder / "after" if self.is_change else self.folder

    @property
    def versions(self) -> list[Path]:
        """One folder for each commit: `before`, `before-2` and so on, then `after`."""
        earlier = sorted(self.folder.glob("before*/"), key=lambda p: (len(p.name), p.name))
        return [*earlier, self.after] if self.is_change else [self.folder]


class Observation(NamedTuple):
    gate: str
    sample: Sample
    flagged: bool | None
    """None if the gate could not measure."""


@contextmanager
def samples_in(corpus: Path) -> Iterator[list[Sample]]:
    """From a folder, or a TOML file with a table `[LABEL.NAME]` of paths and texts for each."""
    with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch:
        folder = _unpacked(corpus, Path(scratch)) if corpus.is_file() else corpus
        samples = [
            Sample(sample, label.name.lower() == "valid")
            for label in sorted(folder.glob("*/"))
            if label.name.lower() in LABELS
            for sample in sorted(label.glob("[!.]*/"))
        ]
        if not samples:
            raise UsageError(f"{corpus} holds no samples", _LAYOUT)
        yield samples


def _unpacked(corpus: Path, folder: Path) -> Path:
    try:
        document = tomllib.loads(decode(read_input(corpus)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{corpus} is not TOML: {error}", _LAYOUT) from error
    if violation := schema_violation(document, _SCHEMA):
        raise UsageError(f"{corpus} is not a corpus: {violation}", "See docs/quality.md.")
    for label, samples in document.items():
        for name, files in samples.items():
            for path, text in files.items():
                (file := folder / label / name / path).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text.encode())
    return folder


def observe(sample: Sample, gates: Sequence[str]) -> list[Observation]:
    """Audits the sample's last commit. A file such as `coverage.json` gives that option."""
    options = {
        name: str(file)
        for name, option in registry.options().items()
        for file in sample.folder.glob(f"{name}*")
        if option.kind == "path" and file.stem == name and sample.is_change
    }
    with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch:
        _commit_versions(sample, Path(scratch))
        with Repo(Path(scratch)) as repo:
            change = Change.of_commit(repo, repo.resolve("HEAD"))
            try:
                results = run_in_process(Audit.of(change, options=options, gates=gates)).verdict[
                    "gates"
                ]
            except CannotMeasure as error:
                say(f"{sample.folder.name}: {error}")
                return [Observation(gate, sample, None) for gate in gates]
    return [Observation(each["gate"], sample, _FLAGGED.get(each["status"])) for each in results]


def _commit_versions(sample: Sample, repository: Path) -> None:
    who = {"NAME": "Sample", "EMAIL": "sample@example.invalid", "DATE": "1767225600 +0000"}
    env = isolated_environment() | {
        f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()
    }
    run_git("init", "--quiet", "--template=", "--object-format=sha1", cwd=repository, env=env)
    env["GIT_DIR"] = str(repository / ".git")
    for version in sample.versions:
        note = version.with_name(f"{version.name}.message")
        message = decode(read_input(note)) if sample.is_change and note.is_file() else "Change"
        env["GIT_WORK_TREE"] = str(version.resolve())
        (repository / ".git/index").unlink(missing_ok=True)
        run_git("add", "--all", "--force", cwd=version, env=env)
        commit = ("commit", "--quiet", "--allow-empty", "--file=-")
        run_git(*commit, cwd=version, env=env, stdin=message.encode())


def rates_of(observations: Iterable[Observation]) -> dict[str, Json]:
    by_gate = defaultdict(list)
    for each in observations:
        by_gate[each.gate].append(each)
    return {gate: _rates(by_gate[gate]) for gate in sorted(by_gate)}


def _rates(observations: list[Observation]) -> Json:
    rates: Json = {"skipped_indeterminate": sum(each.flagged is None for each in observations)}
    for label, errors, key in (
        ("valid", "false_positives", "fp"),
        ("malformed", "false_negatives", "fn"),
    ):
        valid = label == "valid"
        counted = [o for o in observations if o.sample.valid == valid and o.flagged is not None]
        wrong = [each.sample.folder.name for each in counted if each.flagged == valid]
        rates |= {
            f"{label}_samples": len(counted),
            errors: len(wrong),
            f"{key}_rate": len(wrong) / len(counted) if counted else None,
            f"{key}_interval": [round(end, 4) for end in wilson(len(wrong), len(counted))],
            f"{key}_samples": wrong,
        }
    return rates
