"""An audit written down, so that other processes can carry it out and a verifier can repeat it."""

from pathlib import Path

from tallygate import __version__
from tallygate.core.change import Change
from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import CannotMeasure
from tallygate.core.forks import joined
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.producer import Options
from tallygate.flow import registry
from tallygate.flow.audit import Audit
from tallygate.flow.judging import producers_of
from tallygate.flow.keys import code_digest, option_value, producer_key, tool_versions

PLAN_VERSION = "1"


def write_plan(audit: Audit) -> Json:
    producers = registry.producers()
    return {
        "schemaVersion": PLAN_VERSION,
        "tool": toolchain(),
        "subject": audit.subject,
        "trusted": audit.change.trusted,
        **without_empty(mergeBases=list(audit.change.forks)),
        "shallow": sorted(audit.change.repo.shallow),
        "policy": {"source": audit.policy.source, "document": audit.policy.document},
        "options": {name: option_value(name, value) for name, value in audit.options.items()},
        "producers": {
            name: {
                "key": producer_key(audit, name),
                "recorded": producers[name].recorded(audit.context(name).options),
            }
            for name in audit.producers
        },
        "gates": {
            name: [each for each in producers_of(name) if each in audit.producers]
            for name in audit.gates
        },
        # Where things were. No key and no result depends on these.
        "locations": {
            "repo": str(audit.change.repo.root),
            "inputs": {
                name: value
                for name, value in audit.options.items()
                if value and registry.options()[name].kind == "path"
            },
        },
    }


def toolchain() -> Json:
    """Equal toolchains give equal bytes."""
    producers = registry.producers().values()
    libraries = sorted({library for each in producers for library in each.libraries})
    return {
        "version": __version__,
        "code": code_digest(),
        "uses": tool_versions(*libraries),
    }


def policy_of(plan: Json) -> Policy:
    return Policy(plan["policy"]["document"], plan["policy"]["source"])


def read_plan(plan: Json, repo: Repo, moved: Options | None = None) -> Audit:
    """`moved` gives the new places of input files."""
    subject = plan["subject"]
    defaults = {name: option.default for name, option in registry.options().items()}
    inputs = {
        name: str(Path((moved or {}).get(name) or place).absolute())
        for name, place in plan["locations"]["inputs"].items()
    }
    forks = tuple(plan.get("mergeBases", ()))
    base = joined(repo, forks) if forks else subject["base"]
    return Audit(
        change=Change(repo, base, subject["head"], plan["trusted"], forks=forks),
        policy=policy_of(plan),
        options=defaults | plan["options"] | inputs,
        gates=tuple(plan["gates"]),
        producers=tuple(plan["producers"]),
    )


def require_same_inputs(plan: Json, options: Options) -> None:
    for name in plan["locations"]["inputs"].keys() & options.keys():
        if option_value(name, options[name]) != plan["options"][name]:
            raise CannotMeasure(
                f"{options[name]} has changed since the audit began",
                f"Give the original with --{name.replace('_', '-')}, or audit again.",
            )
