"""Where a change matches the checks in the project's ledger of rules."""

from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import NO_SANDBOX, Context, Option, Producer
from tallygate.producers.rules.facts import LEDGER_REWRITTEN, MATCH, RULE_RETIRED

LEDGER_FILE = ".tallygate/rules.ndjson"
NO_RULES = Gap("rules", "the base has no rules")


def _produce(context: Context) -> FactReport:
    change = context.change
    ledger = change.repo.tree(change.trusted).get(LEDGER_FILE)
    if ledger is None:
        return FactReport(not_applicable=[NO_RULES])
    from tallygate.producers.rules.measure import measure_committed

    return measure_committed(context, ledger)


PRODUCER = Producer(
    name="rules",
    purpose="Finds where a change matches the checks in the project's ledger of rules.",
    produce=_produce,
    kinds=(MATCH, LEDGER_REWRITTEN, RULE_RETIRED),
    options=(
        Option("rule_commands", "switch", "run the ledger's cmd: checks, in the sandbox", False),
        NO_SANDBOX,
    ),
    recorded=lambda options: bool(options["rule_commands"]),
)
