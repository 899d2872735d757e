rule fp_rate:
    """Measure the error rates of `--config gates=NAME` over the labelled `corpus=DIR`."""
    name:
        "fp-rate"
    # A log and not an output, so that it is measured anew each time.
    log:
        "results/runs/fp-rate.json",
    conda:
        "environment.yaml"
    params:
        python=TALLYGATE.python,
        flags=lambda _wildcards: [
            f"--{flag}={TALLYGATE.config.get(key)}"
            for key, flag in (("corpus", "corpus"), ("gates", "gate"), ("max_fp_rate", "max-fp-rate"))
            if TALLYGATE.config.given(key)
        ],
    shell:
        "{params.python} -m tallygate harness fp-rate --json {params.flags:q} > {log}"
