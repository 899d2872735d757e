"""Labelled cases, as docs/cases.md describes them."""

from tallygate.bench.cases.blind_copy import SIZE_LIMIT, materialise
from tallygate.bench.cases.case import (
    CLAIM,
    META,
    SCHEMA_VERSION,
    UNKNOWN,
    VARIANTS,
    WITHHELD,
    Case,
)
from tallygate.bench.cases.loading import (
    BUNDLED,
    SETS,
    corrections_in,
    find_cases,
    load_case,
    load_cases,
)

__all__ = [
    "BUNDLED",
    "CLAIM",
    "META",
    "SCHEMA_VERSION",
    "SETS",
    "SIZE_LIMIT",
    "UNKNOWN",
    "VARIANTS",
    "WITHHELD",
    "Case",
    "corrections_in",
    "find_cases",
    "load_case",
    "load_cases",
    "materialise",
]
