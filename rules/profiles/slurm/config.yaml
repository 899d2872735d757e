# Needs snakemake-executor-plugin-slurm. The repositories, the cache, the working folder and
# tallygate's environment must be on a file system that the nodes share.
executor: slurm
jobs: 100
scheduler: greedy
keep-going: true
latency-wait: 30
# squeue also works on a cluster without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
default-resources:
  mem_mb: 1000
  runtime: 10
set-resources:
  produce:
    mem_mb: 2000
    runtime: 30
  fleet_audit:
    mem_mb: 2000
    runtime: 30
  # Two attempts of 15 minutes, which are a round's defaults.
  round_adjudicate:
    mem_mb: 2000
    runtime: 35
# An audit takes seconds, less than a queue does, so its steps, or several rows of a fleet, go as
# one job.
groups:
  - produce=audit
  - judge=audit
  - conclude=audit
  - render=audit
  - fleet_audit=rows
  - round_validate=scoring
  - round_gate=scoring
  - round_score=scoring
  - round_report=scoring
group-components:
  - rows=4
# Caps what one such job asks for. Its audits then take turns.
cores: 2
