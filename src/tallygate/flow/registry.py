"""Every producer and gate: our own, found in their folders, and those of named extensions."""

from collections.abc import Iterable, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from tallygate.core.discovery import declared
from tallygate.core.errors import UsageError
from tallygate.core.gate import Gate
from tallygate.core.producer import Option, Producer
from tallygate.flow.extensions import load_extension

Extensions = tuple[str, ...]
_Declared = TypeVar("_Declared", Producer, Gate)


@cache
def producers(extensions: Extensions = ()) -> dict[str, Producer]:
    outside = (load_extension(name).producer for name in extensions)
    return _joined(declared("tallygate.producers", "PRODUCER"), filter(None, outside))


@cache
def gates(extensions: Extensions = ()) -> dict[str, Gate]:
    outside = (load_extension(name).gate for name in extensions)
    return _joined(declared("tallygate.gates", "GATE"), filter(None, outside))


@cache
def options(extensions: Extensions = ()) -> dict[str, Option]:
    """Producers may share an option."""
    return {one.name: one for each in producers(extensions).values() for one in each.options}


def _joined(own: dict[str, _Declared], outside: Iterable[_Declared]) -> dict[str, _Declared]:
    for each in outside:
        if own.setdefault(each.name, each) is not each:
            raise UsageError(
                f"an extension declares '{each.name}', and that name is taken",
                "Rename it in the extension, or leave the extension out.",
            )
    return own


def in_running_order(wanted: Iterable[str], extensions: Extensions = ()) -> Sequence[str]:
    """These producers and all that they need, each after those that it needs."""
    known, waiting = producers(extensions), sorted(wanted)
    graph: dict[str, tuple[str, ...]] = {}
    for name in waiting:
        if name not in known:
            raise UsageError(
                f"the producer '{name}' is needed, and there is none",
                "Name the extension that has it, under `extensions` in the policy.",
            )
        if name not in graph:
            graph[name] = known[name].needs
            waiting += graph[name]
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        circle = " needs ".join(error.args[1])
        raise UsageError(f"producers need each other: {circle}", "Correct them.") from error
