import tallygate.workflow.jobs

# A proof is a run and not a result to keep, so each invocation has a folder of its own.
PROOF_FOLDER = f"results/runs/prove-{tallygate.workflow.jobs.nonce()}"
# A proof is quicker than the start of a job, so each job takes a share of the cases.
PROOF_SHARES = 4


rule prove:
    """Prove the label of every case, or of those in `--config cases=DIR`, by running it."""
    localrule: True
    input:
        expand(
            "{folder}/proofs-{share}.json",
            folder=PROOF_FOLDER,
            share=range(PROOF_SHARES),
        ),
    log:
        "results/runs/proofs.json",
    conda:
        "environment.yaml"
    params:
        python=TALLYGATE.python,
    shell:
        "{params.python} -m tallygate.bench.prove conclude {log} {input}"


rule run_proofs:
    output:
        temp("results/runs/{audit}/proofs-{share}.json"),
    log:
        "results/runs/{audit}/logs/proofs-{share}.log",
    conda:
        "environment.yaml"
    params:
        python=TALLYGATE.python,
        shares=PROOF_SHARES,
        cases=lambda _wildcards: TALLYGATE.config.path("cases") or TALLYGATE.package / "cases/claims",
        sandbox=lambda _wildcards: "none" if TALLYGATE.config.get("no_sandbox") else "bubblewrap",
    shell:
        "{params.python} -m tallygate.bench.prove share {wildcards.share} {params.shares} "
        "{params.cases:q} {params.sandbox} {output} 2>&1 | tee {log}"
