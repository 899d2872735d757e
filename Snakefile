"""tallygate's workflows. `snakemake --cores all --config repo=DIR base=REV` audits a change.

It also works as a `module` or `include` of another workflow; see docs/audits.md.
"""

from snakemake.utils import min_version

import tallygate.workflow.snakefile

min_version("9.20")

TALLYGATE = tallygate.workflow.snakefile.Workflow(workflow, config)


rule audit:
    """Audit the configured change, or the bundled example, and print the verdict."""
    input:
        TALLYGATE.published("verdict.json"),


include: "rules/audit.smk"
include: "rules/figures.smk"
include: "rules/fleet.smk"
include: "rules/fp_rate.smk"
include: "rules/prove.smk"
include: "rules/round.smk"


if TALLYGATE.bridge.stands_alone:

    onerror:
        TALLYGATE.on_error()
