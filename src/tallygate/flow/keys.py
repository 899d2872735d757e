"""Cache keys: the digest of an action's code, tools, parameters and inputs."""

import hashlib
import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import tallygate
from tallygate.core.documents import Json, digest_of, sha256
from tallygate.core.files import digest_path
from tallygate.core.git import git_version
from tallygate.core.policy import Policy
from tallygate.core.syntax.languages import LANGUAGES
from tallygate.flow import registry
from tallygate.flow.audit import Audit

PACKAGE = Path(tallygate.__file__).parent

_COMMON_LIBRARIES = (
    "pygit2",
    "pathspec",
    "tree_sitter",
    *sorted({language.grammar.partition(":")[0] for language in LANGUAGES}),
)


def producer_key(audit: Audit, name: str) -> str:
    producer, context, change = registry.producers()[name], audit.context(name), audit.change
    return digest_of(
        {
            "producer": name,
            "code": code_digest(),
            "tools": tool_versions(*producer.libraries),
            "base": change.base,
            "head": change.head,
            "shallow": sorted(change.repo.shallow),
            "policy": [audit.policy.digest, change.trusted] if producer.reads_policy else None,
            "options": {each: option_value(each, value) for each, value in context.options.items()},
            "other": producer.other_inputs(context),
        }
    )


def gate_key(name: str, facts: Mapping[str, bytes], policy: Policy) -> str:
    return digest_of(
        {
            "gate": name,
            "code": code_digest(),
            "tools": {"pathspec": _version("pathspec")},
            "policy": policy.digest,
            "facts": {producer: sha256(data) for producer, data in facts.items()},
        }
    )


def option_value(name: str, value: object) -> object:
    """A path counts by its content, not its name."""
    if value and registry.options()[name].kind == "path":
        return {"sha256": digest_path(Path(str(value)))}
    return value


def tool_versions(*libraries: str) -> Json:
    return {
        "python": "{}.{}".format(*sys.version_info),
        "git": git_version(),
        **{name: _version(name) for name in (*_COMMON_LIBRARIES, *libraries)},
    }


_version = cache(version)


@cache
def code_digest() -> str:
    """Of the whole package, apart from the bundled cases, which no action reads."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(PACKAGE, followlinks=True):
        folders[:] = sorted(set(folders) - {"__pycache__", "cases"})
        for name in sorted(names):
            data = Path(folder, name).read_bytes()
            digest.update(f"{folder.removeprefix(str(PACKAGE))}/{name}\0{len(data)}\0".encode())
            digest.update(data)
    return digest.hexdigest()
