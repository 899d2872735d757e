"""Findings of outside scanners, and of any SARIF file."""

from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.facts import FactReport, Gap
from tallygate.core.producer import NO_SANDBOX, Context, Option, Producer
from tallygate.producers.scan.facts import FINDING, PACKAGE

TOOLS = ("gitleaks", "osv-scanner", "semgrep", "syft", "markdownlint", "lychee")


def tools_asked(context: Context) -> list[str]:
    named = (context.options["scan"] or "").lower().replace(",", " ").split()
    named += context.policy.setting("scan", "tools", [])
    for name in named:
        if name not in (*TOOLS, "all"):
            raise UsageError(f"there is no scanner '{name}'", f"Choose {', '.join(TOOLS)} or all.")
    return [name for name in TOOLS if name in named or "all" in named]


def _produce(context: Context) -> FactReport:
    tools = tools_asked(context)
    if not tools and not context.options["sarif"]:
        reason = "scanners run only with --scan or [gates.scan] tools, and no --sarif was given"
        return FactReport(not_applicable=[Gap("scan", reason)])
    from tallygate.producers.scan.measure import measure_change

    return measure_change(context, tools)


def _versions(context: Context) -> Json:
    if context.options["scan"] or not (tools := tools_asked(context)):
        return {}
    from tallygate.producers.scan.measure import versions

    return versions(context, tools)


PRODUCER = Producer(
    name="scan",
    purpose="Runs outside scanners in the sandbox, and imports SARIF.",
    produce=_produce,
    kinds=(FINDING, PACKAGE),
    options=(
        Option("scan", "text", f"scanners to run, with commas between: {', '.join(TOOLS)} or all"),
        Option("scan_network", "switch", "let the scanners use the network", False),
        Option("semgrep_rules", "path", "instead of .semgrep.yml or .semgrep/ at the base"),
        Option("sarif", "path", "another tool's findings, to import"),
        NO_SANDBOX,
    ),
    other_inputs=_versions,
    recorded=lambda options: bool(options["scan"] or options["scan_network"]),
)
