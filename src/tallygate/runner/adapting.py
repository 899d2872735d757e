"""Rewrites a test command so that it reports each test, and runs only what is wanted.

Narrowing is only ever a saving. Where a runner cannot be narrowed safely, it runs everything.
"""

import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from tallygate.analysis.shell import Command, commands_in, read_script

_LAUNCHERS = ("npx", "pnpm", "yarn", "npm", "bunx", "exec", "env", "cross-env", "c8", "nyc", "node")
_LINTERS = ("eslint", "prettier", "xo", "standard", "biome", "oxlint", "stylelint", "tsd", "knip")


@dataclass(frozen=True)
class Choice:
    """Some of the tests. With nothing in it, all of them."""

    files: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """As `file::group::test`, without their cases. Their files are in `files`.

    Only pytest, unittest, Mocha and Go heed these.
    """
    first_failure: bool = False
    """Whether the run may stop at one."""


@dataclass(frozen=True)
class _Call:
    text: str
    arguments: list[str]
    """The words after the runner's name."""
    choice: Choice
    report: str
    """A quoted path for its report."""

    def files(self, *suffixes: str) -> list[str]:
        return [path for path in self.choice.files if path.endswith(suffixes)]

    def without(self, valued: str, bare: str = "(?!)") -> str:
        value = r"""(?:"[^"]*"|'[^']*'|\S)+"""
        return re.sub(rf" (?:(?:{valued})[= ]{value}|(?:{bare}))(?= |$)", "", self.text)

    @property
    def scripts(self) -> list[str]:
        return self.files(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


def _joined(text: str, *words: str) -> str:
    return " ".join([text, *filter(None, words)])


def _jest(call: _Call) -> str:
    text = call.without("--outputFile", r"--json|--watch(?:All)?|--bail(?:=\d+)?|--ci")
    patterns = (re.sub(r"[^\w/-]", ".", path) for path in call.scripts)
    # A part of the suite would miss any floor on coverage.
    narrowing = ["--coverage=false", *patterns] if call.scripts else []
    if call.choice.first_failure:
        text = re.sub(r" (?:--coverage|--collectCoverage)(?= |$)", "", text)
    cache = '${TALLYGATE_JEST_CACHE:+"--cacheDirectory=$TALLYGATE_JEST_CACHE"}'
    cache = "" if "--cacheDirectory" in text else cache
    return _joined(text, f"--ci --json --outputFile={call.report}", cache, *narrowing)


def _vitest(call: _Call) -> str:
    flags = r"--run(?:=true)?|--watch" + ("|--coverage" if call.scripts else "")
    text = call.without(r"--reporter|--outputFile(?:\.\w+)?|--bail", flags)
    return _joined(
        text,
        shlex.join(call.scripts),
        f"--run --reporter=default --reporter=json --outputFile.json={call.report}",
        "--bail=1" if call.choice.first_failure else "",
    )


def _mocha(call: _Call) -> str:
    """Any of its files may hold hooks for all, so it loads them all and the reporter narrows it."""
    text = call.without("--reporter|-R|--reporter-options?|-O", "--bail|-b")
    bail = "--bail" if call.choice.first_failure else ""
    return _joined(text, '--reporter "$TALLYGATE_TOOLS/mocha-reporter.cjs"', bail)


def _node(call: _Call) -> str:
    text = call.without("--test-reporter|--test-reporter-destination")
    ours = '--test-reporter="$TALLYGATE_TOOLS/node-reporter.mjs"'
    flags = f"--test {ours} --test-reporter-destination={call.report}"
    text = re.sub(r"(?<= )--test(?= |$)", lambda _: flags, text, count=1)
    names_files = not all(word.startswith("-") for word in call.arguments)
    return text if names_files else _joined(text, shlex.join(f"./{p}" for p in call.scripts))


def _unittest(call: _Call) -> str:
    text = call.without("(?!)", "-q|--quiet|-f|--failfast")
    stems = [posixpath.basename(path).removesuffix(".py") for path in call.files(".py")]
    patterns = [] if "-k" in call.arguments else [f"-k {shlex.quote(f'*{s}.*')}" for s in stems]
    return _joined(text, "-v -b", "-f" if call.choice.first_failure else "", *patterns)


def _go(call: _Call) -> str:
    text = call.without("(?!)", "-json|-failfast")
    flags = ["-v", "-count=1", *(["-failfast"] if call.choice.first_failure else [])]
    names = sorted({test.partition(".go::")[2] for test in call.choice.tests} - {""})
    if names and not any(re.match(r"--?(test\.)?run\b", word) for word in call.arguments):
        flags.append(shlex.quote(f"-run=^({'|'.join(map(re.escape, names))})$"))
    if folders := sorted({f"./{posixpath.dirname(path)}" for path in call.files(".go")}):
        text = re.sub(r"(?<= )\./\.\.\.(?= |$)", lambda _: shlex.join(folders), text)
    return re.sub(r" test(?= |$)", lambda _: _joined(" test", *flags), text, count=1)


def _cargo(call: _Call) -> str:
    text = call.without("(?!)", "-q|--quiet|--no-fail-fast")
    return re.sub(r" test(?= |$)", " test --no-fail-fast", text, count=1)


def _maven(call: _Call) -> str:
    names = [posixpath.basename(path).partition(".")[0] for path in call.files(".java", ".kt")]
    if not names or any(word.startswith("-Dtest=") for word in call.arguments):
        return call.text
    chosen = shlex.quote(f"-Dtest={','.join(f'{name},{name}$*' for name in names)}")
    return _joined(call.text, chosen, "-Dsurefire.failIfNoSpecifiedTests=false")


_BY_PROGRAM: dict[str, Callable[[_Call], str]] = {
    "jest": _jest,
    "vitest": _vitest,
    "mocha": _mocha,
    "_mocha": _mocha,
    "ava": lambda call: _joined(call.without("(?!)", "--tap"), "--tap"),
}
_BY_SUBCOMMAND = {"go": _go, "cargo": _cargo, "mvn": _maven, "mvnw": _maven}


def _runner_of(command: Command) -> tuple[Callable[[_Call], str], list[str]] | None:
    argv = list(command.argv)
    names = [posixpath.basename(word).removesuffix(".js") for word in argv]
    for at, name in enumerate(names):
        rest = argv[at + 1 :]
        if name in _BY_PROGRAM and (not at or names[0] in _LAUNCHERS):
            return _BY_PROGRAM[name], rest
        if name == "unittest" and argv[at - 1] == "-m":
            return _unittest, rest
        if name in ("node", "tsx") and "--test" in rest:
            return _node, rest
        if name in _BY_SUBCOMMAND and {"test", "verify"} & set(rest):
            return _BY_SUBCOMMAND[name], rest
    return None


def _rewritten(script: str, rewrite: Callable[[Command, int], str | None]) -> str:
    data, limit = script.encode(errors="replace"), len(script.encode(errors="replace"))
    commands = sorted(commands_in(read_script(script)), key=lambda each: each.span)
    for number, command in reversed(list(enumerate(commands))):
        start, end = command.span
        if end <= limit and (text := rewrite(command, number)) is not None:
            data, limit = data[:start] + text.encode() + data[end:], start
    return data.decode()


def adapted(script: str, choice: Choice) -> str:
    """pytest needs no rewriting, since the probe steers it from within."""
    commands = list(commands_in(read_script(script)))
    if any(each.argv[:1] and each.argv[0] in ("cd", "pushd") for each in commands):
        # Paths would no longer start at the root.
        choice = Choice(first_failure=choice.first_failure)

    def rewrite(command: Command, number: int) -> str | None:
        if not (found := _runner_of(command)):
            return None
        report = f'"$TALLYGATE_RESULTS-own{number}"'
        return found[0](_Call(command.text, found[1], choice, report))

    return _rewritten(script, rewrite)


def without_linters(script: str) -> str:
    """A package's test script often checks style and types first. Those are not its tests."""

    def rewrite(command: Command, _number: int) -> str | None:
        program = posixpath.basename(command.argv[0]) if command.argv else ""
        only_checks = program in ("tsc", "vue-tsc") and "--noEmit" in command.argv
        return "true" if program in _LINTERS or only_checks else None

    has_runner = any(map(_runner_of, commands_in(read_script(script))))
    return _rewritten(script, rewrite) if has_runner else script
