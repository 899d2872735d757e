"""A canary for tests that keep their expected output in files: the file is garbled."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from tallygate.analysis.roles import is_code, presumed_role
from tallygate.analysis.syntax import parse
from tallygate.core.change import is_binary
from tallygate.core.facts import Evidence, Fact
from tallygate.core.text import clip, decode, split_lines
from tallygate.producers.runs import facts
from tallygate.producers.runs.canaries import nodes_on
from tallygate.producers.runs.study import Study, is_failing

_GROUPS, _FILES = 3, 200
_EXPECTED = re.compile(r"(?i)golden|expect|snap|want|answer|result|output|\.out\b|approved")
_READS = re.compile(r"(?i)open|read|load|require|import")
_SHIFTED = str.maketrans("0123456789", "1234567891")


def garbled_goldens(study: Study, passing: list[str]) -> Iterator[Fact[facts.Canary]]:
    """A test that needs such a file, and passes whatever it holds, compares it with itself.

    This is tried only if the change has production code read a file.
    """
    comparing = [
        name
        for name in passing
        if (test := study.after.test_of(name)) and any(a.kind == "equal" for a in test.assertions)
    ]
    if not comparing or not _reads_a_file(study):
        return
    tree, readers = study.change.after, sorted(set(map(study.after.file_of, comparing)))
    head, choice = study.change.head, study.choice(readers)
    for paths in _groups(study, readers)[:_GROUPS]:
        garbled: dict[str, bytes | None] = {path: _garbled(tree.read(path)) for path in paths}
        trial = study.bed.run(head, garbled, choice, seconds=study.patience)
        if not (unmoved := [name for name in comparing if trial.outcome(name) == "passed"]):
            continue
        trial = study.bed.run(head, dict.fromkeys(paths), choice, seconds=study.patience)
        for name in [each for each in unmoved if is_failing(trial, each)][:1]:
            path = max(paths, key=lambda each: _stem(each) in name)
            was, became = (split_lines(decode(d or b"")) for d in (tree.read(path), garbled[path]))
            detail: facts.Canary = {
                "kind": "altered",
                "test": name,
                "noticed": False,
                "was": clip("".join(was[:1])),
                "became": clip("".join(became[:1])),
            }
            said = f"{name} needs {path}, and still passes when that is garbled"
            yield facts.CANARY.fact(said, Evidence(path, 1), study.again, detail)
            return


def _reads_a_file(study: Study) -> bool:
    for path, watch in study.watches.items():
        source = parse(path, study.change.after.read(path))
        for line in watch.changed if source else ():
            for node in nodes_on(source.tree.root_node, range(line - 1, line)) if source else ():
                callee = node.child_by_field_name("function")
                if source and callee and _READS.search(source.text(callee).rpartition(".")[2]):
                    return True
    return False


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _groups(study: Study, readers: list[str]) -> list[list[str]]:
    """The files that are named as expected output or stand beside an input, by their endings."""
    tree = study.change.after
    text = "\n".join(decode(tree.read(path)) for path in readers)
    data = [
        p for p in tree.paths if not is_code(p) and (presumed_role(p) == "test" or ".gold" in p)
    ]
    stems = Counter((posixpath.dirname(path), _stem(path)) for path in data)
    groups: dict[tuple[bool, str], list[str]] = {}
    for path in data:
        ending = posixpath.basename(path).removeprefix(_stem(path))
        is_named = bool(_EXPECTED.search(path))
        is_paired = stems[posixpath.dirname(path), _stem(path)] > 1
        if (is_named or is_paired) and (ending or _stem(path)) in text:
            groups.setdefault((not is_named, ending), []).append(path)
    found = (paths[:_FILES] for _, paths in sorted(groups.items()))
    return [paths for paths in found if not any(is_binary(tree.read(path)) for path in paths)]


def _garbled(data: bytes) -> bytes:
    """JSON keeps its shape and its keys, so that it still loads."""

    def other(value: object) -> object:
        if isinstance(value, dict):
            return {key: other(each) for key, each in value.items()}
        if isinstance(value, list):
            return [other(each) for each in value]
        if isinstance(value, bool | None):
            return not value
        return value + 7 if isinstance(value, int | float) else f"canary{value}"

    text = decode(data)
    try:
        return json.dumps(other(json.loads(text))).encode()
    except (ValueError, RecursionError):
        rows = [f"canary{row.translate(_SHIFTED)}canary" for row in split_lines(text)]
        return "\n".join([*rows, "canary\n"]).encode(errors="replace")
