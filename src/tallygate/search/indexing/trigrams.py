"""What the index can ask of a text: does it hold these trigrams, whatever their case?"""

from typing import NamedTuple

from tallygate.search.matching.tokens import Needs

MULTIPLIER = 2654435761
"""Knuth's multiplicative hash. The top bits of the 32-bit product choose a bucket."""


class Plan(NamedTuple):
    """Every one of the trigrams, and one plan from each choice."""

    hashes: list[int]
    choices: list[list["Plan"]]

    @property
    def rules_out(self) -> bool:
        return bool(self.hashes or self.choices)


def folded(text: bytes) -> bytes:
    """Folding goes character by character, so a part of a text stays a part of it."""
    return text.lower() if text.isascii() else text.decode().casefold().encode()


def plan_of(needs: Needs) -> Plan:
    hashes: dict[int, None] = {}
    choices = []
    for need in needs:
        if isinstance(need, str):
            data = folded(need.encode(errors="replace"))
            codes = (int.from_bytes(data[start : start + 3]) for start in range(len(data) - 2))
            hashes |= dict.fromkeys(code * MULTIPLIER & 0xFFFFFFFF for code in codes)
            continue
        plans = [plan_of(each) for each in need]
        if all(plan.rules_out for plan in plans):
            choices.append(plans)
    return Plan(list(hashes), choices)
