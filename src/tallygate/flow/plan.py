"""An audit written down, so that other processes can carry it out and a verifier can repeat it."""

from collections.abc import Iterable
from pathlib import Path

from tallygate.core.change import Change
from tallygate.core.documents import Json, without_empty
from tallygate.core.errors import CannotMeasure
from tallygate.core.forks import joined
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.producer import Options
from tallygate.core.web import files_address
from tallygate.flow import registry
from tallygate.flow.audit import Audit, Rulebook
from tallygate.flow.keys import option_value, producer_key, toolchain

PLAN_VERSION = "1"


def write_plan(audit: Audit) -> Json:
    return {
        "schemaVersion": PLAN_VERSION,
        "tool": toolchain(audit.extensions),
        "subject": audit.subject,
        "trusted": audit.change.trusted,
        **without_empty(mergeBases=list(audit.change.forks)),
        "shallow": sorted(audit.change.repo.shallow),
        "policy": {"source": audit.policy.source, "document": audit.policy.document},
        "options": {name: option_value(audit, name) for name in audit.options},
        "producers": {
            name: {"key": producer_key(audit, name), "recorded": audit.is_recorded(name)}
            | without_empty(needs=list(audit.producer(name).needs))
            for name in audit.producers
        },
        "gates": {name: list(audit.rulebook.producers_of(name)) for name in audit.gates},
        # Where things were. No key and no result depends on these.
        "locations": {"repo": str(audit.change.repo.root), "inputs": audit.input_files}
        | without_empty(web=files_address(audit.change.repo)),
    }


def rulebook_of(plan: Json) -> Rulebook:
    policy = Policy(plan["policy"]["document"], plan["policy"]["source"])
    return Rulebook(policy, tuple(sorted(plan["tool"].get("extensions", ()))))


def read_plan(plan: Json, repo: Repo, moved: Options | None = None) -> Audit:
    """`moved` gives the new places of input files."""
    subject, rulebook = plan["subject"], rulebook_of(plan)
    declared = registry.options(rulebook.extensions)
    defaults = {name: option.default for name, option in declared.items()}
    inputs = {
        name: str(Path((moved or {}).get(name) or place).absolute())
        for name, place in plan["locations"]["inputs"].items()
    }
    forks = tuple(plan.get("mergeBases", ()))
    base = joined(repo, forks) if forks else subject["base"]
    return Audit(
        change=Change(repo, base, subject["head"], plan["trusted"], forks=forks),
        policy=rulebook.policy,
        options=defaults | plan["options"] | inputs,
        gates=tuple(plan["gates"]),
        producers=tuple(registry.in_running_order(plan["producers"], rulebook.extensions)),
        extensions=rulebook.extensions,
    )


def require_same_inputs(plan: Json, audit: Audit, options: Iterable[str]) -> None:
    """Refuses if a file that one of these options names is no longer as the plan found it."""
    for name in sorted(plan["locations"]["inputs"].keys() & set(options)):
        if option_value(audit, name) != plan["options"][name]:
            raise CannotMeasure(
                f"{audit.options[name]} has changed since the audit began",
                f"Give the original with --{name.replace('_', '-')}, or audit again.",
            )
