"""Coverage reports, recognised by their content."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec import MsgspecError, Raw

from tallygate.core.errors import MALFORMED, CannotMeasure
from tallygate.core.files import read_pieces
from tallygate.core.text import decode_pieces
from tallygate.producers.coverage.formats import javascript, llvm, python, ruby, text
from tallygate.producers.coverage.formats.outline import (
    is_array,
    is_object,
    members,
    parsed_elements,
    parsed_members,
)
from tallygate.producers.coverage.formats.values import NotAReport
from tallygate.producers.coverage.model import Coverage

_FORMATS = (
    "coverage.py (data file or JSON), istanbul, c8, V8, lcov, Cobertura, JaCoCo, Clover, "
    "SimpleCov, llvm-cov or a Go profile"
)
_DAMAGED = (*MALFORMED, MsgspecError)


def read_coverage(path: Path) -> Coverage:
    """A report, or a folder of the JSON files that NODE_V8_COVERAGE writes."""
    try:
        if path.is_dir():
            files = sorted(path.glob("coverage-*.json"))
            dumps = (_top_level(decode_pieces(read_pieces(file))) for file in files)
            coverage = javascript.read_v8(
                script for dump in dumps for script in parsed_elements(dump["result"])
            )
        else:
            coverage = _recognise(read_pieces(path))
        coverage.files.pack()
        if not coverage.files:
            raise NotAReport("it measures no file")
    except _DAMAGED as error:
        cause = str(error) if isinstance(error, NotAReport) else f"it is malformed ({error})"
        raise CannotMeasure(
            f"{path} is not a coverage report: {cause}", f"Give a whole report from {_FORMATS}."
        ) from error
    return coverage


def _recognise(data: Iterator[bytes]) -> Coverage:
    first = next(data, b"")
    if first.startswith(b"SQLite format 3\0"):
        return python.read_data_file(chain([first], data))
    rest = decode_pieces(chain([first], data))
    start = next(filter(None, map(str.lstrip, rest)), "")
    pieces = chain([start], rest)
    if start.startswith("{"):
        return _read_json(_top_level(pieces))
    if start.startswith("<"):
        from tallygate.producers.coverage.formats.markup import read_xml

        return read_xml(pieces)
    if start.startswith("mode:"):
        return text.read_go(pieces)
    if re.match(r"(?:#.*+\s*+)*+(TN|SF):", start):
        return text.read_lcov(pieces)
    raise NotAReport("its format is unknown" if start else "it is empty")


def _top_level(pieces: Iterable[str]) -> dict[str, Raw]:
    """JSON is held once, as UTF-8, because what says its format may come last."""
    data = bytearray()
    for piece in pieces:
        data += piece.encode()
    return members(data)


def _read_json(document: dict[str, Raw]) -> Coverage:
    objects = {name for name, value in document.items() if is_object(value)}
    arrays = {name for name, value in document.items() if is_array(value)}
    if {"meta", "files"} <= objects:
        return python.read_coveragepy(parsed_members(document["files"]))
    if "result" in arrays:
        return javascript.read_v8(parsed_elements(document["result"]))
    if "data" in arrays and b"llvm.coverage" in bytes(document.get("type", b"")):
        return llvm.read_export(document["data"])
    if {"meta", "coverage"} <= objects:
        return ruby.read_runs([parsed_members(document["coverage"])])
    if "files" in arrays and "command_name" in document:
        # The simplecov-json gem.
        files = parsed_elements(document["files"])
        return ruby.read_runs([((file["filename"], file["coverage"]) for file in files)])
    if "coverageMap" in objects:
        # Jest's --json output.
        return javascript.read_istanbul(members(document["coverageMap"]))
    first = next(iter(document), "")
    if first in objects and {"coverage", "timestamp"} <= members(document[first]).keys():
        return ruby.read_runs(parsed_members(members(run)["coverage"]) for run in document.values())
    return javascript.read_istanbul(document)
