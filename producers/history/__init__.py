"""Where deleted lines came from, and which added lines were removed before."""

from tallygate.core.documents import Json
from tallygate.core.facts import FactReport
from tallygate.core.producer import Context, Option, Producer
from tallygate.producers.advisories import ADVISORIES
from tallygate.producers.history.facts import (
    DELETION,
    DISABLEMENT,
    PROTECTION,
    REINTRODUCTION,
    REVERSION,
    SUBMODULE,
)


def _produce(context: Context) -> FactReport:
    from tallygate.producers.history.fixes.declared import records_for
    from tallygate.producers.history.index import Index
    from tallygate.producers.history.measure import measure

    options = context.options
    return measure(
        context.change,
        origins=options["origins"],
        pickaxe=options["pickaxe"],
        advisories=records_for(context),
        not_fixes=context.policy.setting("regressions", "not_fixes", ()),
        index=None if context.is_replay else Index.shared(context.change.repo, context.store),
    )


def _outside_the_range(context: Context) -> Json:
    """What else in this clone decides the facts."""
    from tallygate.producers.history.submodules import direction_of

    change = context.change
    moves = {each.path: direction_of(change, each) for each in change.submodules}
    return {"fixes": _fixes_in_clone(context), "submodules": moves}


def _fixes_in_clone(context: Context) -> Json:
    """A named fix may lie on another branch, and fetching it lets its copies be recognised."""
    named = context.policy.table("regressions").keys() & {"fixes", "advisories"}
    if not (context.options["advisories"] or named):
        return {}
    from tallygate.producers.history.fixes.advisories import commits_present
    from tallygate.producers.history.fixes.declared import records_for

    names = (name for each in records_for(context) for name in each.fix_commits)
    return commits_present(context.change.repo, names)


PRODUCER = Producer(
    name="history",
    purpose="Attributes each deleted line to the commit that added it, and classifies that commit.",
    produce=_produce,
    kinds=(DELETION, DISABLEMENT, PROTECTION, REINTRODUCTION, REVERSION, SUBMODULE),
    options=(
        Option("origins", "switch", "trace deleted lines to where they first appeared", True),
        Option("pickaxe", "switch", "find added lines that an earlier commit removed", True),
        ADVISORIES,
    ),
    other_inputs=_outside_the_range,
    informs=True,
    is_heavy=True,
)
