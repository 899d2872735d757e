"""Gradle's lockfiles: one for each project, or before Gradle 7 one for each configuration."""

import re

from tallygate.core.text import split_lines
from tallygate.producers.deps.model import Listing, Pin, Unreadable

_ENTRY = re.compile(r"([^\s:=]+):([^\s:=]+):([^\s=]+)(?:=(.*))?")


def read_gradle(text: str) -> Listing:
    pins = []
    is_lockfile = "Gradle generated file" in text
    for number, line in enumerate(map(str.strip, split_lines(text)), 1):
        if entry := _ENTRY.fullmatch(line):
            group, artifact, version, configurations = entry.groups("")
            # People call a package by its artifact, and that must not be taken for absent.
            pins.append(Pin(f"{group}:{artifact}", version, number, configurations, alias=artifact))
        elif line.startswith("empty="):
            is_lockfile = True
        elif line and not line.startswith("#"):
            raise Unreadable(f"line {number} is not group:artifact:version")
    if not (pins or is_lockfile):
        raise Unreadable("it has neither entries nor Gradle's header")
    return Listing(pins)
