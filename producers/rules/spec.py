"""The spelling of a check, and the checks of commit messages."""

import re
from dataclasses import dataclass

from tallygate.core.errors import UsageError
from tallygate.producers.rules.patterns import regex, require_query

# What follows each name.
_OF_FILES = {
    **dict.fromkeys(("no_comment", "require_comment", "no_todo", "frozen"), ""),
    **dict.fromkeys(("forbid", "require"), "TEXT"),
    "forbid_regex": "REGEX",
    "no_literal": "OPTION",
    "forbid_import": "MODULE",
    "max_function_lines": "N",
    "q": "QUERY",
    "cmd": "COMMAND",
}
_OF_MESSAGES = {
    **dict.fromkeys(("forbid", "require"), "TEXT"),
    **dict.fromkeys(("forbid_regex", "require_regex"), "REGEX"),
    **dict.fromkeys(("max_lines", "max_subject", "max_line"), "N"),
    "conventional": "",
    "cmd": "COMMAND",
}
_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
_CONVENTIONAL = re.compile(rf"({_TYPES})(\([^()]+\))?!?: \S")


@dataclass(frozen=True)
class Check:
    kind: str
    argument: str = ""
    added: bool = False
    """Matches whose text the file had before do not count."""
    of_message: bool = False

    @property
    def needs_grammar(self) -> bool:
        """A query is not among these, since it is written for the languages that it fits."""
        return self.kind in (
            *("no_comment", "require_comment", "no_literal", "forbid_import", "max_function_lines"),
        )


def parse_check(spec: str) -> Check:
    prefix = next((each for each in ("added:", "message:") if spec.startswith(each)), "")
    kind, _, argument = spec.removeprefix(prefix).partition(":")
    known = _OF_MESSAGES if prefix == "message:" else _OF_FILES
    if kind not in known:
        raise UsageError(f"there is no check '{prefix}{kind}'", f"Choose from {spellings()}.")
    takes = known[kind]
    is_count = argument.isascii() and argument.isdigit() and len(argument) < 10
    if bool(takes) != bool(argument.strip()) or (takes == "N" and not is_count):
        raise UsageError(
            f"'{spec}' is not a whole check", f"Write {prefix}{_spelled(kind, takes)}."
        )
    if prefix == "added:" and kind in ("cmd", "frozen"):
        raise UsageError(f"added: does not go with {kind}", "Leave it out.")
    if takes == "REGEX":
        regex(argument)
    if takes == "QUERY":
        require_query(argument)
    return Check(kind, argument, prefix == "added:", prefix == "message:")


def spellings() -> str:
    names = [_spelled(*pair) for pair in _OF_FILES.items()]
    names += ["added:CHECK", *(f"message:{_spelled(*pair)}" for pair in _OF_MESSAGES.items())]
    return ", ".join(names)


def _spelled(kind: str, takes: str) -> str:
    return f"{kind}:{takes}" if takes else kind


def message_fault(check: Check, message: str) -> str | None:
    """What is wrong with a commit message, if anything."""
    kind, argument = check.kind, check.argument
    lines = message.strip().split("\n")
    if kind.startswith("max_"):
        sizes = {
            "max_lines": (len(lines), "has {} lines"),
            "max_subject": (len(lines[0]), "has a subject of {} characters"),
            "max_line": (max(map(len, lines)), "has a line of {} characters"),
        }
        size, says = sizes[kind]
        return f"{says.format(size)}, over {argument}" if size > int(argument) else None
    if kind == "conventional":
        fits = _CONVENTIONAL.match(lines[0])
        return None if fits else f"does not start with TYPE(SCOPE): where TYPE is {_TYPES}"
    is_regex = kind.endswith("_regex")
    found = regex(argument).search(message.encode()) if is_regex else argument in message
    if kind.startswith("forbid"):
        return f"holds '{argument}'" if found else None
    return None if found else f"lacks '{argument}'"
