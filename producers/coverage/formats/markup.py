"""Cobertura, Clover and JaCoCo. Each element is dropped once it has been read."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from defusedxml.ElementTree import XMLParser, iterparse

from tallygate.producers.coverage.formats.values import NotAReport, count_of, name_of
from tallygate.producers.coverage.model import Counter, Coverage

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Events = Iterator[tuple[str, "Element"]]

_BYTECODE = (".cs", ".vb", ".fs", ".java", ".kt", ".scala", ".groovy")
# C# moves the body of an async or iterator method to a class, and renames a local function.
_STATE_MACHINE = re.compile(r"(.*?)[./+]<(.+)>d(?:__\d+)?(?:`\d+|<[^<>]*>)?")
_LOCAL_FUNCTION = re.compile(r"<.*>g__(\w+)\|.*")


class _Stream:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = filter(None, pieces)

    def read(self, _size: int = 0, /) -> str:
        return next(self._pieces, "")


def read_xml(pieces: Iterator[str]) -> Coverage:
    # The parser builds all the elements of a piece at once, so it gets small ones.
    small = (piece[at : at + 16384] for piece in pieces for at in range(0, len(piece), 16384))
    events: Events = iterparse(_Stream(small), ("start", "end"), XMLParser(encoding="utf-8"))
    root = next(events)[1].tag
    if root == "report":
        return _read_jacoco(events)
    if root != "coverage":
        raise NotAReport(f"its root element is <{root}>, not <coverage> or JaCoCo's <report>")
    coverage = Coverage("cobertura")
    for event, element in events:
        if event == "start" or element.tag == "line":
            continue
        if element.tag == "source" and element.text:
            coverage.roots.append(element.text.strip().replace("\\", "/"))
        elif element.tag == "class" and "filename" in element.attrib:
            _read_cobertura_class(coverage, element)
            element.clear()
        elif element.tag == "file":
            coverage.format = "clover"
            _read_clover_file(coverage, element)
            element.clear()
    return coverage


def _read_cobertura_class(coverage: Coverage, element: "Element") -> None:
    path = element.attrib["filename"]
    file = coverage.file(path)
    for line in element.findall("lines/line"):
        file.hit(int(line.attrib["number"]), count_of(line.attrib["hits"]))
    for method in element.findall("methods/method"):
        rows = [row.attrib for row in method.findall("lines/line")]
        if not rows and "hits" not in method.attrib:
            continue
        count = count_of(method.get("hits") or max(count_of(row["hits"]) for row in rows))
        first = min((int(row["number"]) for row in rows), default=None)
        name, owner = method.attrib["name"], element.get("name", "")
        if not path.endswith(_BYTECODE):
            file.counters.append(Counter(name_of(name), count, first))
            continue
        if machine := _STATE_MACHINE.fullmatch(owner):
            owner, name = machine[1], machine[2] if name == "MoveNext" else ""
        if name := _method_name(owner, name):
            # An iterator's body does not run until someone asks for an item.
            counter = Counter(name, count, first, compiled=True, misses_calls=bool(machine))
            file.counters.append(counter)


def _method_name(owner: str, name: str) -> str:
    """A method of a Java or .NET class as the source has it, or nothing for a lambda's."""
    if local := _LOCAL_FUNCTION.fullmatch(name):
        name = local[1]
    classes = [re.sub(r"[`<].*", "", part) for part in re.split(r"[./$+]", owner)]
    classes = [part for part in classes if part.isidentifier()]
    if name in ("<init>", ".ctor"):
        is_anonymous = bool(re.search(r"\$\d+$|<>", owner))
        name = classes[-1] if classes and not is_anonymous else ""
    elif name.startswith(("<", ".")) or "$" in name:
        return ""
    # Neither the interface before a name nor the type parameters after it are part of it.
    name = re.split(r"[.-]", re.sub(r"<[^<>]*>$", "", name))[-1]
    return ".".join([*classes, name]) if name else ""


def _read_clover_file(coverage: Coverage, element: "Element") -> None:
    file = coverage.file(element.get("path") or element.attrib["name"])
    for row in (line.attrib for line in element.findall("line")):
        number = int(row["num"])
        if "count" in row:
            count = count_of(row["count"])
        else:
            count = count_of(row["truecount"]) + count_of(row["falsecount"])
        if row.get("type") != "method":
            file.hit(number, count)
            continue
        # PHPUnit gives a name and OpenClover a signature. Closures have neither.
        name = row.get("name") or row.get("signature", "").partition("(")[0].rpartition(" ")[2]
        if name.isidentifier():
            file.counters.append(Counter(name, count, number))


def _read_jacoco(events: Events) -> Coverage:
    coverage = Coverage("jacoco")
    folder = ""
    for event, element in events:
        if event == "start":
            if element.tag == "package":
                folder = f"{element.attrib['name']}/".lstrip("/")
        elif element.tag == "class":
            source = element.get("sourcefilename")
            path = folder + source if source else f"{element.attrib['name']}.class"
            coverage.file(path).counters += _jacoco_methods(element)
            element.clear()
        elif element.tag == "sourcefile":
            file = coverage.file(folder + element.attrib["name"])
            for line in element.findall("line"):
                file.hit(int(line.attrib["nr"]), min(count_of(line.attrib["ci"]), 1))
            element.clear()
    return coverage


def _jacoco_methods(element: "Element") -> Iterator[Counter]:
    """JaCoCo says only whether a method ran, and misses a call that ends in an exception."""
    for method in element.findall("method"):
        name = _method_name(element.attrib["name"], method.attrib["name"])
        covered = [count_of(each.attrib["covered"]) for each in method.findall("counter")]
        if name and covered:
            line = int(method.attrib["line"]) if "line" in method.attrib else None
            yield Counter(name, int(any(covered)), line, compiled=True, misses_calls=True)
