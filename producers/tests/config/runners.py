"""The checks that each kind of file runs: CI, make, npm scripts, tox, nox, Jenkins, shell."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from tallygate.core.regexes import lazy_regex
from tallygate.producers.tests.config.ci import commands_in_ci
from tallygate.producers.tests.config.commands import Check, Step, recognise
from tallygate.producers.tests.config.documents import leaves, module_of
from tallygate.producers.tests.config.scripts import checks_in

_JENKINS_STEP = lazy_regex(
    r"(?s)\b(?:sh|bat)\b[ (]*(?:\w+: *\w+, *)?(?:script: *)?('{3}|\"{3}|'|\")(.*?)\1([^\n]*)"
)


def checks_of(tool: str, path: str, text: str, document: Any) -> list[Check]:
    reader = _READERS.get(tool)
    return list(reader(path, text.replace("\r\n", "\n"), document)) if reader else []


def _make(_path: str, text: str, _document: Any) -> Iterator[Check]:
    text = text.replace("\\\n", " ")
    variables = dict(re.findall(r"(?m)^(?:export )?(\w+)\s*[:?+]?=[ \t]*(.*?)\s*(?:#.*)?$", text))
    ignored = re.search(r"(?m)^\.IGNORE:(.*)|^MAKEFLAGS.*(?:-i\b|--ignore-errors)", text)
    shared = Step(
        stops_on_error=bool(re.search(r"SHELLFLAGS.* -\w*e", text)), pipes_fail="pipefail" in text
    )
    step = shared
    for line in text.split("\n"):
        if (
            rule := re.match(r"([\w./%$() -]+):(?!=)([^;#]*)(?:;(.*))?", line)
            if line[:1].strip()
            else None
        ):
            name = rule[1].strip()
            tolerant = ignored and name in ((ignored[1] or "").split() or [name])
            step = replace(
                shared, where=name, ignored="make ignores its errors" if tolerant else ""
            )
            for needed in rule[2].split() if not name.startswith(".") else ():
                yield from recognise(f"make {needed}", step)
            line = f"\t{rule[3] or ''}"
        if line[:1] in ("\t", " "):
            recipe = line.strip().lstrip("@+-")
            dashed = "-" in line.strip().removesuffix(recipe)
            here = replace(step, ignored="its line starts with -") if dashed else step
            yield from checks_in(recipe.replace("$$", "$"), here, variables)


def _shell(_path: str, text: str, _document: Any) -> Iterator[Check]:
    strict = bool(re.match(r"#!.* -\w*e", text)) or ".husky/" in _path
    yield from checks_in(text, Step(stops_on_error=strict))


def _package(_path: str, _text: str, document: Any) -> Iterator[Check]:
    for key, script in leaves(document):
        if key.startswith(("scripts.", "tasks.")) and not re.search("watch|debug|update|fix", key):
            # Composer's scripts name PHP as `@php`.
            script = script.removeprefix("@php ")
            yield from checks_in(script, Step(key.partition(".")[2], stops_on_error=False))


def _python(_path: str, _text: str, document: Any) -> Iterator[Check]:
    """tox, and the task runners that live in pyproject.toml."""
    for key, value in leaves(document):
        if re.search(r"(testenv|tox).*\.commands$|\.(hatch\..*scripts|pdm\.scripts|tasks)\.", key):
            for line in value.replace("\\\n", " ").splitlines():
                step = Step(
                    key, ignored="its line starts with -" if line.lstrip().startswith("-") else ""
                )
                yield from checks_in(re.sub(r"^\s*([\w,!-]+: )?-?\s*", "", line), step)


def _nox(path: str, text: str, _document: Any) -> Iterator[Check]:
    for function in module_of(path, text).kids:
        for call in function.walk():
            if call.op == "call" and call.last_name == "run":
                words = [each.text if each.op == "str" else "$X" for each in call.arguments]
                codes = call.keywords.get("success_codes")
                tolerant = codes and any(each.key == "1" for each in codes.walk())
                command = re.sub(r"^.*? -m (?=pytest)", "", shlex.join(words).replace("'$X'", "$X"))
                yield from recognise(
                    command, Step(function.text, ignored="1 is a success code" if tolerant else "")
                )


def _jenkins(_path: str, text: str, _document: Any) -> Iterator[Check]:
    text = re.sub(r"(?m)^\s*//.*", "", text)
    for found in _JENKINS_STEP.finditer(text):
        stage = text[max(0, text.rfind("stage(", 0, found.start())) : found.start()]
        tolerant = re.search(r"catchError|warnError|returnStatus", stage + found[0])
        never = re.search(r"when\s*\{\s*expression\s*\{\s*(return )?false", stage)
        step = Step(
            stage.partition(")")[0],
            ignored=f"it is under {tolerant[0]}" if tolerant else "",
            off="its condition never holds" if never else "",
        )
        yield from checks_in(found[2], step)


_READERS: dict[str, Callable[[str, str, Any], Iterator[Check]]] = {
    "ci": commands_in_ci,
    "make": _make,
    "shell": _shell,
    "package": _package,
    "python": _python,
    "nox": _nox,
    "jenkins": _jenkins,
}
