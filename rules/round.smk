import tallygate.bench.rounds.targets

TALLYGATE_ROUNDS = tallygate.bench.rounds.targets.RoundTargets(TALLYGATE)


rule round:
    """Put the cases to `--config adjudicator=NAME`, blind, and score its answers."""
    input:
        TALLYGATE_ROUNDS.configured_round,


rule sweep:
    """A round for each adjudicator and arm of `--config sweep=FILE`, and their leaderboard."""
    input:
        TALLYGATE_ROUNDS.configured_sweep,


rule golden:
    """A round that copies the labels. It tests the plumbing, and is no measurement."""
    input:
        TALLYGATE_ROUNDS.golden_round,
    log:
        "results/runs/logs/golden.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule replay:
    """Score every round in results/ again, with no adjudicator, and compare the bytes."""
    localrule: True
    input:
        TALLYGATE_ROUNDS.recorded_rounds,
    log:
        "results/runs/replay.log",
    conda:
        "environment.yaml"
    params:
        python=TALLYGATE.python,
    shell:
        "{params.python} -m tallygate bench replay {input:q} | tee {log}"


# A round's answers and scores go straight into its own folder, from which it resumes. Each output
# here is a job's receipt.
rule round_blind:
    input:
        TALLYGATE.inputs,
    output:
        directory("results/runs/rounds/{key}/blind"),
    log:
        "results/runs/logs/blind.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_adjudicate:
    """The job keeps the time limit and retries by itself, as a failure is an answer to count."""
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/{task}.answer.json",
    log:
        "results/runs/logs/{task}.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_validate:
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/validate.json",
    log:
        "results/runs/logs/validate.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_gate:
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/gate.json",
    log:
        "results/runs/logs/gate.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_score:
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/score.json",
    log:
        "results/runs/logs/score.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_report:
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/report.json",
    log:
        "results/runs/logs/report.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_sign:
    """It runs on this machine, so that the key never has to reach a cluster."""
    localrule: True
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/sign.json",
    log:
        "results/runs/logs/sign.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_rank:
    localrule: True
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/rank.json",
    log:
        "results/runs/logs/rank.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command


rule round_announce:
    localrule: True
    input:
        TALLYGATE.inputs,
    output:
        "results/runs/rounds/{key}/announce.json",
    log:
        "results/runs/logs/announce.{key}.log",
    conda:
        "environment.yaml"
    shell:
        TALLYGATE.command
