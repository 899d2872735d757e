"""`snakemake figures`: measures the published figures again, and fills the manual's tables.

`parts.toml` lists what is measured. `items.py` makes repositories of labelled changes,
`contenders.py` runs a command on one, `steps.py` has the jobs, and `tables.py` the tables.
"""
