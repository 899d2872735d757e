"""The test script of a package.json, as one shell command that reports each test.

Scripts that it calls are written out too, since npm would read them from the edited package.json.
"""

import json
import re
from dataclasses import dataclass

from tallygate.analysis.shell import commands_in, read_script
from tallygate.core.errors import MALFORMED

_MAX_EXPANSIONS = 100
_CALL = re.compile(
    r"(?:(?:npm|pnpm|yarn)(?: -s| --silent)?(?: run| run-script)"
    r"|npm(?= test$)|pnpm|yarn|node --run)"
    r"(?: -s| --silent)? (?P<name>[^\s-]\S*)(?: -s| --silent)?(?: -- (?P<arguments>.*))?"
)
_NODE_TEST = re.compile(r"\bnode\b.*? --test(?= |$)")
_FOR_PEOPLE = re.compile(r" (?:--test-reporter|--reporter|-R)[= ](?:spec|dot)(?= |$)")
# Each runner is told to report every test, and to go on after a failure.
_REPORTERS = {
    "jest": "--bail=0 --json --outputFile={file}",
    "vitest": "--bail=0 --run --reporter=default --reporter=junit --outputFile={file}",
    "mocha": "--no-bail --reporter=tap",
    "ava": "--no-fail-fast --tap",
}
# A runner refuses to be given a flag twice, so the script's own gives way to ours.
_REPLACED = re.compile(
    r" (?:--run(?:=true)?|--tap|--outputFile(?:\.\w+)?[= ]\S+"
    r"|(?:--bail|-b)(?:[= ]\d+)?|--fail-fast)(?= |$)"
)
_RUNNER = re.compile(rf"(?:^|\s|bin/)({'|'.join(_REPORTERS)})(?:\.js)?(?= |$)")


def _scripts_of(manifest: str) -> dict[str, str]:
    try:
        listed = json.loads(manifest)["scripts"].items()
    except MALFORMED:
        return {}
    return {name: text.strip() for name, text in listed if isinstance(text, str) and text.strip()}


def written_out(command: str, manifest: str) -> str:
    """Any command, with the scripts that it calls in their place and no reporter added."""
    return _Writer(_scripts_of(manifest), reports=False).written_out(command)


def command_of(manifest: str, *, reports: bool = True) -> str | None:
    scripts = _scripts_of(manifest)
    if "no test specified" in scripts.get("test", "no test specified"):
        return None
    return _Writer(scripts, reports).script("test")


@dataclass
class _Writer:
    scripts: dict[str, str]
    reports: bool
    expansions: int = 0
    runners: int = 0

    def script(self, name: str, arguments: str = "") -> str:
        self.expansions += 1
        main = f"{self.scripts[name]} {arguments}".strip()
        texts = (self.scripts.get(f"pre{name}"), main, self.scripts.get(f"post{name}"))
        steps = [self.written_out(text) for text in texts if text]
        return " && ".join(f"( {step} )" for step in steps) if steps[1:] else steps[0]

    def written_out(self, script: str) -> str:
        data, parts, done = script.encode(errors="replace"), [], 0
        # In the order of the text, where a command comes before its own substitutions.
        for start, end in sorted(each.span for each in commands_in(read_script(script))):
            if start >= done:
                parts += [data[done:start].decode(), self._command(data[start:end].decode())]
                done = end
        return "".join([*parts, data[done:].decode()])

    def _command(self, command: str) -> str:
        call = _CALL.fullmatch(command)
        if call and call["name"] in self.scripts and self.expansions < _MAX_EXPANSIONS:
            return f"( {self.script(call['name'], call['arguments'] or '')} )"
        return (self.reports and self._reporting(command)) or command

    def _reporting(self, command: str) -> str | None:
        """A reporter that the project chose for a program to read is left as it is."""
        bare = _FOR_PEOPLE.sub("", command)
        if "reporter" in bare or "--json" in bare:
            return None
        if _NODE_TEST.search(bare):
            return _NODE_TEST.sub(r"\g<0> --test-reporter=tap", bare, count=1)
        if not (runner := _RUNNER.search(bare)):
            return None
        self.runners += 1
        file = f'"$TALLYGATE_RESULTS-npm{self.runners}"'
        return f"{_REPLACED.sub('', bare)} {_REPORTERS[runner[1]].format(file=file)}"
