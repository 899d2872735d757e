"""What is peculiar to Java when its tree becomes terms."""

import re
from typing import ClassVar

from tree_sitter import Node

from tallygate.analysis import lowering
from tallygate.analysis.terms import Term


class Lowering(lowering.Lowering):
    recipes: ClassVar = {"static_import!": "import_declaration"}

    def lower_static_import(self, node: Node, line: int) -> Term:
        """Its text is the class whose members come into scope, if the import is static."""
        found = re.search(r"\bstatic .*?\b([A-Z]\w*)(?: \. [a-z*]\w*)? ;", self.code(node))
        return Term("static_import", found[1] if found else "", (), line)
