"""Which files of the project a file imports."""

import posixpath
import re
from collections.abc import Iterator

from tallygate.analysis.lowering import lower
from tallygate.analysis.syntax import Source, parse
from tallygate.analysis.terms import Term


def modules_in(source: Source, module: Term) -> Iterator[tuple[str, int]]:
    """Each module that it loads, as it is written, with its line."""
    for each in module.walk():
        if each.op == "import":
            yield each.kids[1].text, each.line
            if source.language.family == "python" and each.kids[0].key != each.kids[1].text:
                yield f"{each.kids[1].text.removesuffix('.')}.{each.kids[0].key}", each.line
        elif each.op == "call" and (each.last_name == "require" or each.kids[0].op == "import"):
            yield from ((given.text, each.line) for given in each.arguments if given.op == "str")
    for node in source.tree.root_node.named_children:
        # These bring in no name, so they have no term.
        if (named := node.child_by_field_name("source")) and named.type == "string":
            yield source.text(named)[1:-1], node.start_point[0] + 1


def is_module(written: str, importer: str, path: str) -> bool:
    """Whether an import in one file means the other."""
    bare = re.sub(r"(/(index|__init__))?\.\w+$", "", path)
    folder = posixpath.dirname(importer)
    if importer.endswith(".py"):
        return path.endswith(".py") and f"/{bare}".endswith(
            "/" + written.strip(".").replace(".", "/")
        )
    meant = posixpath.normpath(posixpath.join(folder, written))
    return written.startswith(".") and (
        meant == path or re.sub(r"(/index)?(\.[cm]?[jt]sx?)?$", "", meant) == bare
    )


def imports_file(importer: str, data: bytes, path: str) -> bool:
    source = parse(importer, data)
    try:
        loaded = modules_in(source, lower(source)) if source else ()
        return any(is_module(written, importer, path) for written, _ in loaded)
    except RecursionError:
        return True
