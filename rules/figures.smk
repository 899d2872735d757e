import tallygate.bench.figures.target

TALLYGATE_FIGURES = tallygate.bench.figures.target.FiguresTarget(TALLYGATE)


rule figures:
    """Measure the published figures again, with the clones in `--config clones=DIR`."""
    input:
        TALLYGATE_FIGURES.recorded,


rule figures_score:
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/figures/{key}/scores.json",
    log:
        "results/runs/logs/score.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule figures_benchmark:
    """It takes every core, so that nothing else disturbs its times."""
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/figures/{key}/benchmark.json",
    log:
        "results/runs/logs/benchmark.{key}.log",
    threads: 1024
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule figures_record:
    localrule: True
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/figures/{key}/recorded.json",
    log:
        "results/runs/logs/record.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command
