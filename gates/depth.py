"""Advises when a layer of testing disappears, or one that policy asks for is missing."""

from collections.abc import Iterator

from tallygate.core.gate import Facts, Finding, Gate, Rule
from tallygate.core.policy import Policy
from tallygate.producers.profile.facts import LAYER

LAYERS = (
    *("git-hooks", "static-analysis", "unit", "property-based", "mutation", "integration"),
    *("contract", "migration", "perf", "a11y", "fuzz", "sanitizers", "e2e", "smoke", "acceptance"),
)

REMOVED = Rule(
    id="testing-layer-removed",
    summary="The change removes the last evidence of a layer of testing",
    why="The faults that this layer caught are no longer looked for.",
    remedy="Restore it, or have a maintainer confirm that it is not needed.",
)
MISSING = Rule(
    id="testing-layer-missing",
    summary="A required layer of testing has no evidence",
    why="Policy, or the registry for this kind of project, asks for it.",
    remedy="Add such tests, or list the layers that apply as `require` under [gates.depth].",
)


def judge(facts: Facts, policy: Policy) -> Iterator[Finding]:
    layers = facts["profile"].of(LAYER)
    by_kind = [f.detail["layer"] for f in layers if f.detail.get("applicability") == "required"]
    # A gap that every change inherits is noise, unless the project has asked to hear of it.
    required = policy.setting("depth", "require", by_kind if policy.table("depth") else [])
    for fact in layers:
        layer, lost = fact.detail["layer"], fact.detail.get("signsAtBase")
        if lost or (layer in required and not fact.detail["signs"]):
            yield Finding(
                rule=(REMOVED if lost else MISSING).id,
                message=fact.statement,
                file=fact.evidence.file,
                identity=(layer,),
                details=(("At the base", ", ".join(lost)),) if lost else (),
                command=fact.command,
                facts=(fact.id,),
            )


GATE = Gate(
    name="depth",
    purpose="Watches the seven levels of testing for a layer that goes or is missing.",
    needs=("profile",),
    rules=(REMOVED, MISSING),
    judge=judge,
    mode="advise",
    settings={"require": {"type": "array", "items": {"enum": list(LAYERS)}}},
)
