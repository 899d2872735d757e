"""What is peculiar to Python when its tree becomes terms."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.lowering import Imported

# What is imported from these keeps its full name, since `skip` means more as `pytest.skip`.
_KEPT_IN_FULL = ("pytest", "unittest", "_pytest")


class Lowering(lowering.Lowering):
    recipes: ClassVar = {
        "attr @attribute object": "attribute",
        "loop left right body": "for_statement",
        "scope *": "global_statement nonlocal_statement",
        "choice 1 0 2": "conditional_expression",
    }

    def caught_types(self, head: Node) -> list[str]:
        return re.findall(r"(\w+)\b(?! \.)", self.code(head).split(" as ")[0])

    def imported(self, statement: str) -> Iterator[Imported]:
        found = re.match(r"(?:from (\S+) )?import\b(.*)", statement)
        module, listed = (found[1] or "", found[2]) if found else ("", "")
        for name, alias in re.findall(r"([\w.*]+)(?: as (\w+))?", listed):
            kept = module.split(".")[0] in _KEPT_IN_FULL
            yield Imported(alias or name, f"{module}.{name}" if kept else name, module or name)
