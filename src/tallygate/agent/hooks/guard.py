"""Which tool calls would change the rules, approve a finding or go round a hook.

This stops an agent that tries the obvious, and tells it why. A shell can hide anything, so what
holds is that the gates take their rules from the base. It runs before every call, and imports
nothing heavy.
"""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from tallygate.agent.hooks.protected import MENTION, changes, is_key, removes
from tallygate.agent.hooks.tools import PATCHED, call_in
from tallygate.analysis.shell import Command, commands_in, read_script
from tallygate.core.documents import Json

_FOR_PEOPLE = re.compile(
    r"(approve|init|install|pin(?!.* --(check|list))|harness init|rule (add|supersede|forget))( |$)"
)
_APPROVES = re.compile(r"tallygate\s+approve\s.*--head", re.IGNORECASE | re.DOTALL)
_IN_A_REVIEW = "approves findings in a review"
_SHELLS = {"sh", "bash", "zsh", "dash", "eval"}
_INTERPRETERS = re.compile(r"python[\d.]*|node|perl|ruby|deno|bun")
_WRAPPERS = {"env", "command", "sudo", "nice", "time", "exec", "nohup", "cross-env"}
_READERS = {
    *("cat", "head", "tail", "less", "more", "grep", "egrep", "rg", "ls", "stat", "wc", "diff"),
    *("file", "test", "[", "[[", "echo", "printf", "jq", "nl", "tree", "cmp", "sha256sum", "cd"),
}
_GIT_WRITERS = {"rm", "mv", "update-index"}
_RUNS_HOOKS = {"commit", "push", "merge"}
_HOOK_MANAGERS = {"pre-commit", "pre_commit", "prek", "lefthook", "husky"}
# The variables with which git or a manager of hooks leaves ours out, and the values that do it.
_SWITCHES = {
    "HUSKY|LEFTHOOK": r"0|false|.*\$.*",
    "HUSKY_SKIP_HOOKS|SKIP_SIMPLE_GIT_HOOKS|OVERCOMMIT_DISABLE|PRE_COMMIT_ALLOW_NO_CONFIG": ".+",
    "PRE_COMMIT_(FROM|TO)_REF": ".+",
    "SKIP|PREK_SKIP|LEFTHOOK_EXCLUDE": r".*(tallygate|\$|\ball\b).*",
    r"GIT_CONFIG_(KEY_\d+|PARAMETERS)": r"(?i:.*core\.hookspath.*)",
}
_COMMAND_LIMIT = 2**20
_DEEPEST_FOLDER = 100


def refusal(event: Json) -> str | None:
    """Why the call may not run, if so."""
    call = call_in(event)
    command, folder = call.script, call.folder
    if any(map(is_key, call.paths)):
        problem: str | None = "opens the approver's key"
    elif "review" in call.words and _APPROVES.search(str(event.get("tool_input"))):
        problem = _IN_A_REVIEW
    elif call.only_reads and command in ("", "view"):
        problem = None
    elif found := (removes if call.words & {"delete", "remove"} else changes)(call.paths, folder):
        problem = found
    elif len(command) > _COMMAND_LIMIT:
        problem = "is longer than 1 MiB, so it was not read"
    elif "\0" in command:
        problem = "holds a NUL character, which shells read in different ways"
    else:
        problem = _in_script(command, folder, {})
    return problem and (
        f"tallygate refused this call, because it {problem}. Policy, pins, approvals and hooks are "
        "for people to change. Fix the code instead, or ask a person and say why."
    )


def _in_script(script: str, folder: Path, inherited: Mapping[str, str]) -> str | None:
    variables, commands = dict(inherited), list(commands_in(read_script(script)))
    for command in commands:
        own = {name: word.value for name, word in command.assigned.items()}
        if command.argv[:1] in ([], ["export"], ["declare"]):
            variables |= own
            # Some hosts keep one shell, in which it would hold for the next call.
            if (command.argv or command is commands[-1]) and (switch := _switch_among(own)):
                return f"sets {switch}, which skips git's hooks"
        if command.argv[:1] == ["cd"] and command.argv[1:]:
            folder = Path(os.path.normpath(folder / os.path.expanduser(command.argv[1])))  # noqa: PTH111
            if len(folder.parts) > _DEEPEST_FOLDER:
                return f"goes more than {_DEEPEST_FOLDER} folders deep, so it was not read"
        if problem := _in_command(command, folder, variables | own):
            return problem
    return None


def _switch_among(variables: Mapping[str, str]) -> str | None:
    for name, value in variables.items():
        if any(re.fullmatch(n, name) and re.fullmatch(v, value) for n, v in _SWITCHES.items()):
            return name
    return None


def _in_command(command: Command, folder: Path, variables: dict[str, str]) -> str | None:
    words = command.argv
    if any(map(is_key, [*words, *command.text.split()])):
        return "opens the approver's key"
    # An agent often has its user's login, and that user may be a listed reviewer.
    is_review = any(word == "review" or "/reviews" in word for word in words)
    if is_review and _APPROVES.search(" ".join([*words, command.text, command.input or ""])):
        return _IN_A_REVIEW
    if problem := changes([word.value for word in command.written], folder):
        return problem
    return _in_words(words, command.input or "", folder, variables)


def _in_words(words: list[str], given: str, folder: Path, variables: dict[str, str]) -> str | None:
    """`given` is the command's here-document."""
    while words and (words[0] in _WRAPPERS or re.match(r"\w+=|-", words[0])):
        name, _, value = words[0].partition("=")
        variables, words = variables | {name: value}, words[1:]
    if not words:
        return None
    program, arguments = words[0].rpartition("/")[2], words[1:]
    if program in _READERS or _only_reads(program, arguments):
        return None
    if program == "git" and (problem := _in_git(arguments, folder, variables)):
        return problem
    if program in _SHELLS:
        scripts = [*(each for each in arguments if " " in each), given]
        return next(filter(None, (_in_script(each, folder, variables) for each in scripts)), None)
    if given and {"apply_patch", "patch", "apply"} & {*words}:
        return changes(PATCHED.findall(given), folder)
    if program == "git":
        return None
    return _in_wrapped(arguments, given, folder, variables) or _in_program(words, given, folder)


def _in_wrapped(
    arguments: list[str], given: str, folder: Path, variables: dict[str, str]
) -> str | None:
    """Any program may run its arguments, as `timeout 60 git` and `uv run git` do."""
    for at, word in enumerate(arguments):
        if word.rpartition("/")[2] in ("git", *_SHELLS):
            return _in_words(arguments[at:], given, folder, variables)
        if assignment := re.fullmatch(r"(\w+)=(.*)", word):
            variables = variables | {assignment[1]: assignment[2]}
    # A project's own task, as in `npm run commit`, calls git in turn.
    switch = _RUNS_HOOKS & {*arguments} and _switch_among(variables)
    return f"sets {switch}, which skips git's hooks" if switch else None


def _in_program(words: list[str], given: str, folder: Path) -> str | None:
    names, arguments = [word.rpartition("/")[2] for word in words], words[1:]
    if "uninstall" in names[1:] and names[names.index("uninstall", 1) - 1] in _HOOK_MANAGERS:
        return "removes git's hooks"
    if "tallygate" in names:
        rest = words[names.index("tallygate") + 1 :]
        if (found := _FOR_PEOPLE.match(" ".join(rest))) and not {"-h", "--help"} & {*rest}:
            return f"runs `tallygate {found[1]}`"
        if rest and names[0] not in ("cp", "mv", "rm"):
            return None
    if _INTERPRETERS.fullmatch(names[0]):
        return _in_source(" ".join([*arguments, given]))
    if any(map(_INTERPRETERS.fullmatch, names)) and (problem := _in_source(given)):
        return problem
    if names[0] in ("rm", "mv", "chmod"):
        # A file may be moved into a folder that holds protected ones.
        gone = arguments[:-1] if names[0] == "mv" else arguments
        return removes(gone, folder) or changes(arguments, folder)
    changed = arguments[-1:] if names[0] == "cp" else arguments
    return changes([word.removeprefix("of=") for word in changed], folder)


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program == "find":
        return not {"-delete", "-exec", "-execdir"} & {*arguments}
    in_place = any(re.match(r"-[A-Za-z]*i|--in-place", each) for each in arguments)
    return program in ("sed", "awk", "yq") and not in_place


def _in_source(text: str) -> str | None:
    mention = MENTION.search(text)
    writes = re.search(r"""write|unlink|remove|rename|rm|replace|-p?i\b|["'][wax]b?\+?["']""", text)
    return f"changes {mention[0]}" if mention and writes else None


def _subcommand(arguments: list[str]) -> str:
    takes_value = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env")
    pairs = pairwise(["", *arguments])
    return next((word for last, word in pairs if word[:1] != "-" and last not in takes_value), "")


def _in_git(arguments: list[str], folder: Path, variables: Mapping[str, str]) -> str | None:
    sets_hooks = any(re.fullmatch(r"core\.hookspath(=\S*)?", each, re.I) for each in arguments)
    only_asks = arguments[:1] == ["config"] and arguments[-1].lower() == "core.hookspath"
    if sets_hooks and (not only_asks or any("unset" in each for each in arguments)):
        return "moves git's hooks"
    if (subcommand := _subcommand(arguments)) in _RUNS_HOOKS:
        short = subcommand == "commit" and any(re.match(r"-[aqsve]*n", a) for a in arguments)
        if short or any(re.fullmatch(r"--no-verif?y?", each) for each in arguments):
            return "skips git's hooks"
        if switch := _switch_among(variables):
            return f"sets {switch}, which skips git's hooks"
    return removes(arguments, folder) if _GIT_WRITERS & {*arguments[:3]} else None
