"""Whether the script that a claim's command runs exists. This needs no consent, as nothing runs."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from tallygate.analysis.roles import is_code
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.model import Check
from tallygate.producers.claims.running.commands import NotRun, words_of

_LAUNCHERS = {"env", "timeout", "uv", "poetry", "pipenv", "npx", "bundle", "exec", "run"}
_INTERPRETER = re.compile(
    r"python[\d.]*|py|pytest|node|tsx|ts-node|deno|bun|jest|vitest|mocha|ruby|rspec|php|perl|go|java"
    r"|(ba|z|da)?sh|lua"
)
_INLINE = ("-c", "-e", "-p", "-r", "--eval", "-")


def missing_scripts(grounding: Grounding) -> Iterator[Check]:
    claim, files = grounding.claim, grounding.subject.files
    given = {posixpath.normpath(name) for name, _ in claim.scripts}
    for field, command in (("reproduce", claim.reproduce), ("control", claim.control)):
        with suppress(NotRun):
            script = _script_of(words_of(command)).removeprefix(f"{files.root}/")
            path = posixpath.normpath(script.partition("::")[0])
            if script and path not in given and not files.has(path):
                statement = f"the {field.capitalize()} command runs {path}, which does not exist"
                yield Check("statement", "refuted", statement, "script-missing")


def _script_of(words: list[str]) -> str:
    """The file that the command starts, or gives to an interpreter first. Empty if none."""
    while words[1:] and (words[0] in _LAUNCHERS or re.fullmatch(r"\w+=.*|\d+\w?", words[0])):
        words = words[1:]
    program, *arguments = words
    if not _INTERPRETER.fullmatch(posixpath.basename(program)):
        return program if program.startswith("./") or is_code(program) else ""
    for word in arguments:
        if word in _INLINE:
            break
        if word.startswith("-") or word in ("run", "test", "pytest"):
            continue
        # Whatever follows a module's name or a flag's value may be an input, and no script.
        return word if "." in word and is_code(word.partition("::")[0]) and "*" not in word else ""
    return ""
