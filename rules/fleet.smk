rule fleet:
    """Audit every row of `--config sheet=FILE`, and write a summary and an overview."""
    input:
        TALLYGATE.fleet,


rule fleet_audit:
    """Measure, judge and render one row."""
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rows/{key}/measured.json",
    log:
        "results/runs/logs/row.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule fleet_sign:
    """Sign one row's bundle and hand it over, on the machine that has the key."""
    localrule: True
    input:
        "results/runs/rows/{key}/measured.json",
    output:
        "results/runs/rows/{key}/outcome.json",
    log:
        "results/runs/logs/{key}-sign.log",
    conda:
        "environment.yaml"
    priority: 1
    shell:
        TALLYGATE.command


rule fleet_summarise:
    localrule: True
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/fleets/{key}.json",
    log:
        "results/runs/logs/summarise.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command
