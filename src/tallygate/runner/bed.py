"""A test bed: runs one command on any commit, with files laid over it, and keeps each result."""

import fcntl
import json
import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

from tallygate.analysis.syntax import language_of, parse
from tallygate.core.documents import Json, canonical, digest_of, sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.git import Repo
from tallygate.core.sandbox.layers import Files
from tallygate.core.secrets import redact_document
from tallygate.core.store import Store
from tallygate.runner.adapting import Choice, adapted
from tallygate.runner.checkout import check_out
from tallygate.runner.commands import CommandRun, CommandRunner
from tallygate.runner.hits import Hits, read_hits
from tallygate.runner.probes import tools
from tallygate.runner.results import FAILING, Result, excerpt
from tallygate.runner.setup import Setup
from tallygate.runner.statements import NODE_CHECK, REWRITTEN, probed_source

NOT_FOUND = (126, 127)
_OFFLINE = re.compile(
    r"module lookup disabled|dial tcp|in offline mode|--offline was specified|offline mode \(--"
    r"|MAVEN/(?:Plugin|Dependency)ResolutionException"
)
_DAY = 24 * 3600
_EVERYTHING = Choice()

Watched = Mapping[str, Sequence[int]]
"""The first lines of the statements whose execution is to be noted, by file."""


@dataclass(frozen=True)
class Trial:
    exit_code: int
    exceeded: str | None
    results: dict[str, Result] | None
    failed_steps: dict[str, int]
    output: str
    sandbox: str
    seconds: float
    hits: Hits = field(default_factory=dict)

    @property
    def tests(self) -> dict[str, Result]:
        return self.results or {}

    @cached_property
    def failing(self) -> set[str]:
        return {name for name, result in self.tests.items() if result.outcome in FAILING}

    def outcome(self, name: str) -> str | None:
        return self.tests[name].outcome if name in self.tests else None

    @property
    def lacks_tools(self) -> bool:
        """Whether a program, or a package that would have to be downloaded, is missing."""
        codes = (self.exit_code, *self.failed_steps.values())
        if any(result.outcome == "passed" for result in self.tests.values()):
            return False
        return any(code in NOT_FOUND for code in codes) or bool(
            self.exit_code and _OFFLINE.search(self.output)
        )

    @classmethod
    def from_json(cls, document: Json) -> "Trial":
        rows = document["results"]
        results = None if rows is None else {row[0]: Result(*row) for row in rows}
        values: Json = document | {"results": results}
        return cls(**values)

    def to_json(self) -> Json:
        rows = None if self.results is None else [list(each) for each in self.tests.values()]
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"results": rows}


class Bed:
    """Threads may share one. Use it in a `with`, which removes its checkouts."""

    def __init__(self, repo: Repo, setup: Setup, command: str, store: Store, version: str) -> None:
        """`version` changes with whatever of ours could read a run differently."""
        self.repo, self.setup, self.command = repo, setup, command
        self._store, self._version = store, version
        self._stack, self._lock = ExitStack(), threading.RLock()
        self._checkouts: dict[str, Path] = {}

    def __enter__(self) -> "Bed":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def identity(self) -> str:
        """Of all but the files that can alter a run."""
        return digest_of([self._version, self.command, self.setup.identity])

    @property
    def lanes(self) -> int:
        """How many runs may go at once. Without a sandbox they would share ports and files."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
        return min(cores, 8) if self.setup.isolated else 1

    def run(
        self,
        commit: str,
        files: Files | None = None,
        choice: Choice = _EVERYTHING,
        *,
        watched: Watched | None = None,
        attempt: int = 0,
        seconds: float | None = None,
        trusted: bool = False,
    ) -> Trial:
        """Each `attempt` is a run of its own. Only a `trusted` one may add to the build caches.

        With `seconds`, running out of time is a result like any other.
        """
        with self._lock:
            plain = [self.identity, self._digest(commit, files or {}), vars(choice), attempt]
        key = digest_of([*plain, watched or {}])
        if data := self._store.get(key):
            return Trial.from_json(json.loads(data))
        trial = self._run(commit, dict(files or {}), choice, watched or {}, seconds, trusted)
        if (seconds or not trial.exceeded) and not trial.lacks_tools:
            self._keep(key, trial)
            if watched and not (trial.exit_code and _of_family(watched, *REWRITTEN)):
                # This head is the next change's base.
                self._keep(digest_of([*plain, {}]), replace(trial, hits={}))
        return trial

    def _keep(self, key: str, trial: Trial) -> None:
        # A home folder that cannot be written to costs only time.
        with suppress(CannotMeasure):
            self._store.put(key, canonical(trial.to_json()))

    def _digest(self, commit: str, files: Files) -> str:
        tree = self.repo.git("rev-parse", f"{commit}^{{tree}}").decode()
        laid = {path: data is not None and sha256(data) for path, data in files.items()}
        return digest_of([tree, laid])

    def _checkout(self, commit: str) -> Path:
        if commit not in self._checkouts:
            made = tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True)
            folder = Path(self._stack.enter_context(made)).resolve()
            check_out(self.repo, commit, folder)
            self.setup.environment.add_built_files(folder)
            if (folder / "Cargo.toml").exists():
                # Cargo goes by time, and must not take another side's build for this one's.
                later = time.time() + _DAY
                for file in folder.rglob("*.rs"):
                    os.utime(file, (later, later), follow_symlinks=False)
            self._checkouts[commit] = folder
        return self._checkouts[commit]

    def _run(
        self,
        commit: str,
        files: dict[str, bytes | None],
        choice: Choice,
        watched: Watched,
        seconds: float | None,
        trusted: bool,
    ) -> Trial:
        with self._lock:
            folder, tree = self._checkout(commit), self.repo.tree(commit)
            probed = {
                path: probed_source(path, source, watched[path])
                for path in _of_family(watched, *REWRITTEN)
                if (source := parse(path, files.get(path) or tree.read(path)))
            }
        command = adapted(self.command, choice)
        command = f"{NODE_CHECK}\n{command}" if _of_family(watched, "javascript") else command
        modules = {path: list(watched[path]) for path in _of_family(watched, "python")}
        setup = self.setup
        if seconds:
            setup = replace(setup, limits=replace(setup.limits, seconds=seconds))
        with self._builds(folder, trusted) as builds:
            runner = CommandRunner(
                replace(setup, builds=builds, trusted=trusted),
                folder,
                files | probed,
                tools(choice, modules),
            )
            with runner.reporting(command, every_step=True) as done:
                return _trial(done, command, read_hits(done, watched))

    @contextmanager
    def _builds(self, checkout: Path, writing: bool) -> Iterator[Path | None]:
        """The project's build caches. One run writes to them, or any number read."""
        compiles = any((checkout / name).exists() for name in ("go.mod", "go.work", "Cargo.toml"))
        if not compiles and "jest" not in self.command:
            yield None
            return
        folder = self._store.root / "builds" / sha256(os.fsencode(self.setup.root))[:16]
        with ExitStack() as held:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                lock = held.enter_context(folder.with_suffix(".lock").open("w"))
            except OSError:
                yield None
                return
            fcntl.flock(lock, fcntl.LOCK_EX if writing else fcntl.LOCK_SH)
            yield folder


def _of_family(watched: Watched, *families: str) -> list[str]:
    return [path for path in watched if (found := language_of(path)) and found.family in families]


def _trial(done: CommandRun, command: str, hits: Hits) -> Trial:
    def tidied(text: str, most: int) -> str:
        text = re.sub(r"\x1b\[[0-9;]*m", "", text.replace("file://", ""))
        text = text.replace(f"{done.folder}/", "") if done.folder else text
        return excerpt(re.sub(r"\S*/tallygate-\w{8}/", "", text), most)

    results = done.results(command)
    trial = Trial(
        done.run.exit_code,
        done.run.exceeded,
        results and {n: r._replace(message=tidied(r.message, 1500)) for n, r in results.items()},
        # What was added to a step differs from run to run, and its first words do not.
        {" ".join(step.split()[:2]): code for step, code in done.failed_steps.items()},
        tidied(done.output, 3000) if not done.run.ok else "",
        done.run.record["sandbox"],
        done.milliseconds / 1000,
        hits,
    )
    return Trial.from_json(redact_document(trial.to_json()))
