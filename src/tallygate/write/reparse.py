"""Whether an edit leaves a file that parses."""

import json
import re
import warnings
from pathlib import PurePosixPath

from tallygate.analysis.syntax import Source
from tallygate.core.formats import load_toml, yaml_events
from tallygate.core.text import clip, split_lines
from tallygate.write.refusal import Refusal
from tallygate.write.textfile import TextFile

Fault = tuple[int, str]
"""A line, and what is wrong there."""

# A project may run on a later Python than tallygate does.
_LATER_PYTHON = re.compile(
    r"""^\s*(type\s+\w+|(async\s+)?(def|class)\s+\w+\[|except\s+[\w.]+\s*,)"""
    r"""|\b(?i:r?[ft]r?)["'].*\{"""
)


def require_parses(old: TextFile | None, new: TextFile) -> None:
    """Faults that the file had already do not count, since a grammar may lag its language."""
    faults = faults_in(new)
    if not faults or (old and len(faults) <= len(faults_in(old))):
        return
    # Many new files of these kinds are templates, or allow comments.
    lenient = PurePosixPath(new.path).suffix in (".json", ".yml", ".yaml")
    if old is None and lenient and PurePosixPath(new.path).name != "package.json":
        return
    line, fault = faults[0]
    raise Refusal(
        "syntax_error",
        f"{new.path} would not parse at line {line}: {fault}",
        "Correct the new text. The line number is that of the edited file.",
        file=new.path,
        line=line,
        text=clip(_line(new.data, line)),
    )


def faults_in(file: TextFile) -> list[Fault]:
    if source := file.parse():
        faults = _tree_faults(source)
        if source.language.rough_grammar:
            # Macros trip these grammars, so only a bracket that is never closed is surely wrong.
            return [each for each in faults if each[1] in ("'}' is missing", "')' is missing")]
        return _python_faults(file.data, faults) if source.language.name == "python" else faults
    return _data_faults(file)


def _tree_faults(source: Source) -> list[Fault]:
    faults, pending = [], [source.tree.root_node]
    while pending:
        node = pending.pop()
        inner = [child for child in reversed(node.children) if child.has_error]
        if node.is_missing:
            faults.append((node.start_point[0] + 1, f"'{node.type}' is missing"))
        elif node.is_error or (node.has_error and not inner):
            faults.append((node.start_point[0] + 1, f"unexpected {clip(source.text(node), 40)!r}"))
        pending += inner
    return faults


def _python_faults(data: bytes, from_grammar: list[Fault]) -> list[Fault]:
    """The grammar accepts bad indentation and empty blocks. The compiler runs nothing."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(data, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line = error.lineno or 1
        if not isinstance(error, IndentationError) and _LATER_PYTHON.search(_line(data, line)):
            return from_grammar
        return [(line, error.msg), *from_grammar]
    except (ValueError, RecursionError, MemoryError):
        return [(1, "Python cannot compile it")]
    return []


def _data_faults(file: TextFile) -> list[Fault]:
    suffix = PurePosixPath(file.path).suffix.lower()
    try:
        if suffix == ".json":
            json.loads(file.data)
        elif suffix == ".toml":
            load_toml(file.data.decode())
        elif suffix in (".yml", ".yaml"):
            list(yaml_events(file.data.decode()))
    except (ValueError, RecursionError) as error:
        lines = re.findall(r"line (\d+)", str(error))
        return [(int(lines[-1]) if lines else 1, clip(" ".join(str(error).split())))]
    return []


def _line(data: bytes, number: int) -> str:
    return "".join(split_lines(data.decode("utf-8", "replace"))[number - 1 : number])
