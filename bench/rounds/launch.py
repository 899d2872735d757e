"""Turns `--adjudicator` and its grants into what a job runs, and into what the record says."""

import math
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from urllib.parse import urlsplit

from tallygate.bench.cases import BUNDLED, Case
from tallygate.bench.rounds.context import PROMPT
from tallygate.bench.rounds.identity import digests_of
from tallygate.bench.rounds.usage import Budget
from tallygate.core.documents import Json, sha256, without_empty
from tallygate.core.errors import UsageError
from tallygate.core.files import digest_path
from tallygate.core.sandbox import SandboxUnavailable, mounts, own_package_folders, why_unavailable

GOLDEN = "golden"
_BUILT_IN = {"bandit": "scanner", "openai": "endpoint", "tallygate": "gates"}
_APPENDED = ("{case}", "{results}", "{blindId}", "{run}")
_INSTALLED_CASES = (
    "lib/python*/*-packages/tallygate/cases",
    "*/lib/python*/site-packages/tallygate/cases",
    "versions/*/lib/python*/site-packages/tallygate/cases",
)


@dataclass(frozen=True)
class Adjudicator:
    command: str
    """`golden`, `bandit`, `openai`, `tallygate`, or a command line."""
    model: str | None = None
    title: str | None = None
    """What the tables call the round, if not the program's name."""
    base_url: str | None = None
    max_tokens: int = 0
    timeout_ms: int = 900_000
    retries: int = 1
    network: bool = False
    variables: Sequence[str] = ()
    folders: Sequence[Path] = ()
    no_sandbox: bool = False
    price: list[float] | None = None
    """Of a million tokens of input, and of output."""
    budget: Budget = field(default_factory=Budget)
    hidden: Sequence[Path] = ()
    """More places that show the labels, such as the other rounds of a sweep."""

    def __post_init__(self) -> None:
        require_price(self.price)
        if self.timeout_ms < 1 or self.retries < 0 or self.max_tokens < 0:
            raise UsageError(
                "the time limit must be positive, and retries and tokens not negative",
                "Correct --timeout-ms, --retries or --max-tokens.",
            )
        if self.command == "openai" and not self.model:
            raise UsageError("the openai adjudicator needs a model", "Name it with --model.")
        if self.command != "openai" and (self.base_url or self.max_tokens):
            raise UsageError("--base-url and --max-tokens are for openai only", "Leave them out.")
        for name in self.variables:
            if name not in os.environ:
                raise UsageError(
                    f"the variable {name.partition('=')[0]} is not set",
                    "Export it, and give only its name to --allow-env.",
                )
        for folder in self.folders:
            if not folder.exists():
                raise UsageError(f"{folder} does not exist", "Correct --allow-read.")
            if mounts.holds_a_home(folder):
                raise UsageError(f"{folder} holds the home folder", "Grant only what is needed.")


def require_price(price: list[float] | None) -> None:
    if price is not None and (len(price) != 2 or not all(0 <= each < math.inf for each in price)):
        raise UsageError(
            "a price is two numbers, for a million tokens of input and of output",
            "Give one like 3,15.",
        )


def proofs_sandboxed(arm: Json, no_sandbox: bool) -> Json:
    """What a round records of where the gate runs proofs, which are foreign code."""
    if not arm.get("proofs"):
        return {}
    if not no_sandbox and (unavailable := why_unavailable()):
        raise SandboxUnavailable(unavailable)
    return {"proofsSandboxed": not no_sandbox}


def plan_launch(given: Adjudicator, cases: Sequence[Case], skill: bool) -> tuple[Json, Json]:
    """What the jobs need, which has this machine's paths; and what is recorded, which has none."""
    if given.command == GOLDEN:
        how = "Not blind. It copies the labels, to test the plumbing."
        about = {
            "adjudicator": {"name": given.title or GOLDEN},
            "blindness": {"sandboxed": False, "how": how},
        }
        return {"golden": True, "masked": []}, about | {"measurement": False}
    built_in = given.command in _BUILT_IN
    hidden = sorted({*answer_keys(cases), *(path.resolve() for path in given.hidden)})
    words, files, named = _built_in(given) if built_in else _command(given.command, hidden)
    if given.model:
        # Two models behind one program must not share a name in the tables.
        named["name"] += f" ({given.model})"
    named["name"] = given.title or named["name"]
    hidden = sorted({*hidden, *_installed_cases([*files, *given.folders])})
    unavailable = None if given.no_sandbox else why_unavailable()
    if unavailable and not built_in:
        raise SandboxUnavailable(unavailable)
    sandboxed = not (given.no_sandbox or unavailable)
    talks = given.command == "openai"
    url = talks and (given.base_url or os.environ.get("OPENAI_BASE_URL"))
    key = ["OPENAI_API_KEY"] if talks and "OPENAI_API_KEY" in os.environ else []
    package = own_package_folders() if built_in or skill else ()
    shown = [*files, *given.folders, *(each for each in package if each not in hidden)]
    launch = {
        "golden": False,
        "command": words,
        "env": {"OPENAI_BASE_URL": url} if url else {},
        "readOnly": [str(path.absolute()) for path in shown],
        "masked": list(map(str, hidden)),
        "price": given.price,
    }
    values = {name: os.environ[name] for name in given.variables} | ({"url": url} if url else {})
    beside = [] if sandboxed else [path.parent for path in files if path.is_file()]
    blindness = {
        "sandboxed": sandboxed,
        "how": "One process for each case and run, in a sandbox that holds only that case."
        if sandboxed
        else "One process for each case and run. Nothing kept it from looking for the labels.",
        "network": given.network or talks or not sandboxed,
        "variables": sorted({*given.variables, *key}),
        "folders": sorted(folder.absolute().name for folder in given.folders),
    }
    return launch, {
        "measurement": True,
        "adjudicator": named
        | without_empty(model=given.model, endpoint=(url and _host(url)) or None),
        "blindness": blindness,
        "reads": digests_of(shown, beside, hidden, values),
        "limits": {"timeoutMs": given.timeout_ms, "retries": given.retries},
    }


def _host(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UsageError("the endpoint is not a URL", "Give one like http://127.0.0.1:8080/v1.")
    return parts.hostname


def _built_in(given: Adjudicator) -> tuple[list[str], list[Path], Json]:
    name = given.command
    try:
        about = {"name": name, "version": version(name)}
    except PackageNotFoundError:
        raise UsageError(f"{name} is not installed", f"Run `pip install {name}`.") from None
    module = f"tallygate.bench.rounds.adjudicators.{_BUILT_IN[name]}"
    arguments = [str(given.model), str(given.max_tokens)] if name == "openai" else ["{case}"]
    words = [sys.executable, "-P", "-m", module, *arguments, "{report}"]
    return words, [], about | without_empty(maxTokens=given.max_tokens or None)


def _command(line: str, hidden: Sequence[Path]) -> tuple[list[str], list[Path], Json]:
    """The sandbox shows the program's installation and its script, and no other file named."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"cannot split the command: {error}", "Correct --adjudicator.") from error
    program = words and shutil.which(words[0], path=os.pathsep.join(map(str, mounts.search_path())))
    if not program:
        raise UsageError(
            f"there is no adjudicator or program '{next(iter(words), '')}'",
            f"Name {GOLDEN}, {', '.join(_BUILT_IN)} or a command.",
        )
    public = [Path(word).name if word.startswith("/") else word for word in words]
    start = Path(program).absolute()
    words[0], files, digests = str(start), [], {}
    if not (_always_shown(start) and _always_shown(start.resolve())):
        runnable, installation = _installation(start)
        words[0], digests[start.name] = str(runnable), digest_path(start.resolve())
        files.append(installation)
    first = next((n for n, word in enumerate(words) if n and not word.startswith("-")), None)
    if first and words[first] != PROMPT and os.path.isfile(words[first]):  # noqa: PTH113
        script = Path(words[first]).absolute()
        if not any(map(script.resolve().is_relative_to, hidden)):
            words[first], digests[script.name] = str(script), digest_path(script)
            files.append(script)
    about = {
        "name": next(reversed(digests), start.name),
        "command": public,
        "commandDigest": sha256(os.fsencode(line)),
        "files": digests,
    }
    return [*words, *(() if "{" in line else _APPENDED)], files, about


def _always_shown(path: Path) -> bool:
    return any(map(path.is_relative_to, [*map(Path, mounts.SYSTEM), *mounts.toolchains()]))


def _installation(program: Path) -> tuple[Path, Path]:
    """What to start, and what it needs around it. npm and pipx put only a link on the PATH."""
    real = program.resolve()
    for path in (program, real):
        if (path.parent.parent / "pyvenv.cfg").exists():
            return path, path.parent.parent
    if packages := [parent for parent in real.parents if parent.name == "node_modules"]:
        return real, packages[-1]
    return program, real if _always_shown(program) else program


def answer_keys(cases: Sequence[Case]) -> Iterator[Path]:
    """Whatever shows a label: cases, proofs, installed copies, recorded rounds, and their git."""
    yield BUNDLED.parent
    yield BUNDLED.parent.parent / "results"
    yield from (
        case.proof for case in cases if case.proof and case.proof.parents[1] != BUNDLED.parent
    )
    # A clone has the later history of a real change.
    yield from (case.change.clone.resolve() for case in cases if case.change)
    for folder in {BUNDLED, *(case.folder.parent for case in cases)}:
        yield folder
        yield from (parent / ".git" for parent in folder.parents if (parent / ".git").exists())
    yield from _installed_cases([Path("/usr"), Path("/usr/local"), *mounts.toolchains()])


def _installed_cases(prefixes: Sequence[Path]) -> Iterator[Path]:
    for prefix in prefixes:
        yield from (found.resolve() for each in _INSTALLED_CASES for found in prefix.glob(each))
