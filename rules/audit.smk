# A key is the digest of all that goes into a job, so an output that exists is up to date. The last
# part of a log's name says which job the command runs; see tallygate/workflow/jobs.py.


rule produce:
    """Measure one producer's facts, from the repository and the facts that it needs."""
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/facts/{producer}/{key}.json",
    log:
        "results/runs/logs/produce-{producer}.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule judge:
    """Apply one gate and the policy to the facts."""
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/gates/{gate}/{key}.json",
    log:
        "results/runs/logs/judge-{gate}.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule conclude:
    """Write the verdict, and gather the plan, facts and results beside it."""
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/audits/{key}/verdict.json",
    log:
        "results/runs/logs/conclude.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule render:
    """Write the reports."""
    input:
        "results/runs/audits/{key}/verdict.json",
    output:
        report("results/runs/audits/{key}/report.html", category="tallygate"),
        "results/runs/audits/{key}/report.md",
        "results/runs/audits/{key}/audit.sarif",
    log:
        "results/runs/logs/{key}-render.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule attest:
    """Sign the evidence. It runs on this machine, so that the key never has to reach a cluster."""
    localrule: True
    input:
        "results/runs/audits/{key}/report.html",
        "results/runs/audits/{key}/report.md",
        "results/runs/audits/{key}/audit.sarif",
    output:
        "results/runs/audits/{key}/evidence/verdict.dsse.json",
    log:
        "results/runs/logs/{key}-attest.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule publish:
    """Copy the configured audit's bundle to `out`, where people and other rules find it."""
    localrule: True
    input:
        TALLYGATE.bundle,
    output:
        verdict=TALLYGATE.published("verdict.json"),
        html=TALLYGATE.published("report.html"),
        markdown=TALLYGATE.published("report.md"),
        sarif=TALLYGATE.published("audit.sarif"),
    log:
        "results/runs/logs/publish.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule enforce:
    """Audit, and fail unless the verdict is a pass."""
    localrule: True
    input:
        TALLYGATE.published("verdict.json"),
    log:
        "results/runs/logs/enforce.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command
