"""Cache keys: the digest of an action's code, libraries, parameters and inputs."""

import hashlib
import os
import re
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import tallygate
from tallygate.core.documents import Json, digest_of, sha256
from tallygate.core.files import digest_path
from tallygate.core.git import git_version
from tallygate.flow.audit import Audit, Rulebook
from tallygate.flow.extensions import load_extension
from tallygate.flow.registry import Extensions

PACKAGE = Path(tallygate.__file__).parent

_VERSION = re.compile(r"(?m)^Version: *(\S+)")
_REQUIREMENT = re.compile(r"(?m)^Requires-Dist: *([\w.-]+)(?!.*\bextra *==)")


def producer_key(audit: Audit, name: str) -> str:
    """Covers everything but the facts that the producer needs."""
    producer, context, change = audit.producer(name), audit.context(name), audit.change
    return digest_of(
        {
            "producer": name,
            "tool": _tool_digest(audit.extensions),
            "base": change.base,
            "head": change.head,
            "shallow": sorted(change.repo.shallow),
            "policy": [audit.policy.digest, change.trusted] if producer.reads_policy else None,
            "options": {each: option_value(audit, each) for each in context.options},
            "other": producer.other_inputs(context),
        }
    )


def gate_key(name: str, rulebook: Rulebook) -> str:
    """Covers everything but the facts that the gate judges."""
    tool = _tool_digest(rulebook.extensions)
    return digest_of({"gate": name, "tool": tool, "policy": rulebook.policy.digest})


def with_facts(key: str, facts: Mapping[str, bytes]) -> str:
    """The key under which the cache holds what an action made of these facts."""
    digests = {producer: sha256(data) for producer, data in facts.items()}
    return digest_of([key, digests]) if facts else key


def option_value(audit: Audit, name: str) -> object:
    """A path counts by its content, not its name."""
    value = audit.options[name]
    return {"sha256": digest_path(Path(value))} if name in audit.input_files else value


@cache
def toolchain(extensions: Extensions = ()) -> Json:
    """Equal toolchains give equal bytes."""
    outside = {name: load_extension(name) for name in extensions}
    described = {
        name: {"package": each.distribution, "version": each.version, "code": _digest(each.code)}
        for name, each in outside.items()
    }
    libraries = _resolved(["tallygate", *(each.distribution for each in outside.values())])
    return {
        "version": tallygate.__version__,
        "code": code_digest(),
        "uses": {"python": "{}.{}".format(*sys.version_info), "git": git_version(), **libraries},
        **({"extensions": described} if described else {}),
    }


@cache
def _tool_digest(extensions: Extensions) -> str:
    return digest_of(toolchain(extensions))


def _resolved(packages: list[str]) -> dict[str, str]:
    """The installed version of these packages, and of all that they require in turn."""
    from importlib.metadata import distributions

    versions: dict[str, str] = {}
    waiting = list(packages)
    for name in waiting:
        for installed in distributions(name=name) if name not in versions else ():
            # Parsing each file as an e-mail, as the library would, takes ten times as long.
            header = (installed.read_text("METADATA") or "").partition("\n\n")[0]
            versions[name] = "".join(_VERSION.findall(header)[:1])
            waiting += (re.sub("[_.]", "-", each.lower()) for each in _REQUIREMENT.findall(header))
            break
    return versions


@cache
def code_digest() -> str:
    """Of the whole package, apart from the bundled cases, which no action reads."""
    return _digest(PACKAGE, leave_out="cases")


def _digest(code: Path, leave_out: str = "") -> str:
    if code.is_file():
        return digest_path(code)
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(code, followlinks=True):
        folders[:] = sorted(set(folders) - {"__pycache__", leave_out})
        for name in sorted(names):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                data = file.read()
            digest.update(f"{folder.removeprefix(str(code))}/{name}\0{len(data)}\0".encode())
            digest.update(data)
    return digest.hexdigest()
