"""What is peculiar to JavaScript and TypeScript when its tree becomes terms."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.lowering import Imported
from tallygate.analysis.terms import Term, Variable


class Lowering(lowering.Lowering):
    recipes: ClassVar = {"declarator!": "variable_declarator"}

    def lower_declarator(self, node: Node, line: int) -> Term:
        is_constant = node.parent is not None and node.parent.children[0].type == "const"
        parts = [self.field(node, "name|pattern"), self.field(node, "value")]
        return (Term if is_constant else Variable)("assign", "", parts, line)

    def imported(self, statement: str) -> Iterator[Imported]:
        if found := re.match(r"""import\b(.*)\bfrom ['"](.*?)['"]""", statement):
            for name, alias in re.findall(r"([\w$*]+)(?: as ([\w$]+))?", found[1]):
                yield Imported(alias or name, alias if name in ("*", "default") else name, found[2])
