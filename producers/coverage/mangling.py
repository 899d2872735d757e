"""The names that C++ and Rust give a function for the linker. Each part follows its length."""

import re

_ITANIUM = re.compile(r"_?_ZL?(N[rVKRO]*)?")
_LENGTH = re.compile(r"([LB]?)(\d{1,4})")


def may_spell(mangled: str, name: str) -> bool:
    """False where it is surely another function's. Operators are spelled in a code of their own."""
    if not (name.isidentifier() and name.isascii()):
        return True
    return f"{len(name)}{name}" in mangled or f"{len(name)}_{name}" in mangled


def is_mangling_of(mangled: str, wanted: list[str]) -> bool:
    """Whether the function's path ends with these parts."""
    if path := _itanium_path(mangled):
        return path[-len(wanted) :] == wanted
    # Otherwise the name comes last but for a hash, a crate or plain parameters.
    spelled = "_?".join(f"{len(part)}{re.escape(part)}" for part in wanted)
    return bool(re.search(rf"(?<!\d){spelled}(17h[0-9a-f]{{16}}E|E|B\w*|Cs\w*|[a-z]*)$", mangled))


def _itanium_path(mangled: str) -> list[str]:
    """Nothing where templates or substitutions stand in the way."""
    if not (start := _ITANIUM.match(mangled)):
        return []
    path, at = [], start.end()
    while length := _LENGTH.match(mangled, at):
        at = length.end() + int(length[2])
        # B marks a tag of the binary interface.
        if length[1] != "B":
            path.append(mangled[length.end() : at])
        if not start[1]:
            return path
    # A function template's own arguments close the name, if they are plain types.
    if not re.match(r"(I[a-z]+E)?E", mangled[at:]):
        return []
    return path[:-1] if path and re.fullmatch("h[0-9a-f]{16}", path[-1]) else path
