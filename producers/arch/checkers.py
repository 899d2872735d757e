"""Each architecture checker: how it is recognised, run and read."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tallygate.core.files import FileSet
from tallygate.core.text import decode
from tallygate.runner.programs import Idle, ProgramRunner, Reported, ToolFailed

_ARCH_TESTS = ("*ArchTest*", "*ArchitectureTest*")
_TEST_RULES = r".*Arch(itecture)?Tests?[^/]*\.(java|kt|cs)"


@dataclass(frozen=True)
class Checker:
    name: str
    programs: tuple[str, ...]
    configs: tuple[tuple[str, str], ...]
    """Patterns of a path, and of what that file must hold."""
    check: Callable[[ProgramRunner, Path, str, Collection[str]], list[Reported]]
    """Gets the program, the configuration file and the project's paths."""
    rules: str = ""
    """A pattern of the files that hold its rules, beside the configuration."""


def configured(files: FileSet) -> tuple[Checker, str] | None:
    """The first checker that has a configuration, and that file."""
    for checker in CHECKERS:
        for name, content in checker.configs:
            for path in filter(re.compile(name).fullmatch, files.paths):
                if re.search(content, decode(files.read(path)), re.MULTILINE):
                    return checker, path
    return None


def _dependency_cruiser(
    programs: ProgramRunner, program: Path, config: str, paths: Collection[str]
) -> list[Reported]:
    target = "src" if any(path.startswith("src/") for path in paths) else "."
    run = programs.run(
        program, "--config", config, "--output-type", "json", target, dependencies=True
    )
    with programs.reading("dependency-cruiser", run):
        return read_dependency_cruiser(programs.text(run.stdout))


def read_dependency_cruiser(text: str) -> list[Reported]:
    summary = json.loads(text)["summary"]
    if not summary["totalCruised"]:
        raise ToolFailed("dependency-cruiser read no module. For TypeScript, install typescript.")
    return [
        Reported(each["rule"]["name"], f"{each['from']} -> {each['to']}", each["from"])
        for each in summary["violations"]
        if each["rule"]["severity"] == "error"
    ]


def _import_linter(
    programs: ProgramRunner, program: Path, config: str, paths: Collection[str]
) -> list[Reported]:
    env = {"PYTHONPATH": "src:.", "COLUMNS": "1000"}
    run = programs.run(program, "--config", config, "--no-cache", env=env, dependencies=True)
    with programs.reading("import-linter", run):
        return _agreeing(read_import_linter(programs.text(run.stdout), paths), run.exit_code)


def read_import_linter(text: str, paths: Collection[str]) -> list[Reported]:
    kept, broken = map(int, re.findall(r"Contracts: (\d+) kept, (\d+) broken", text)[0])
    if not kept + broken:
        raise ToolFailed("import-linter has no contract to check. Add one.")
    parts = re.split(r"(?m)^(.+)\n-+$", text.partition("Broken contracts\n")[2])
    found = []
    for contract, body in zip(parts[1::2], parts[2::2], strict=True):
        imports = re.findall(r"(?m)^-\s+(([\w.]+) -> [\w.]+) \(l\.(\d+)", body)
        found += [
            Reported(contract, link, _file_of(module, paths), int(line))
            for link, module, line in imports
        ] or [Reported(contract, " ".join(body.split()))]
    return found


def _file_of(module: str, paths: Collection[str]) -> str:
    stem = module.replace(".", "/")
    names = (f"{top}{stem}{end}" for top in ("src/", "") for end in (".py", "/__init__.py"))
    return next((name for name in names if name in paths), "")


def _deptrac(
    programs: ProgramRunner, program: Path, config: str, _paths: Collection[str]
) -> list[Reported]:
    flags = (f"--config-file={config}", "--formatter=json", "--no-progress", "--no-cache")
    run = programs.run(program, "analyse", *flags, dependencies=True)
    with programs.reading("deptrac", run):
        return _agreeing(
            read_deptrac(programs.text(run.stdout.replace(b"\\/", b"/"))), run.exit_code
        )


def read_deptrac(text: str) -> list[Reported]:
    return [
        Reported("layers", each["message"], path, each.get("line"))
        # PHP writes an empty object as a list.
        for path, entry in (json.loads(text)["files"] or {}).items()
        for each in entry["messages"]
        if each["type"] == "error"
    ]


def _arch_go(
    programs: ProgramRunner, program: Path, _config: str, _paths: Collection[str]
) -> list[Reported]:
    run = programs.run(program, env={"GOPROXY": "off"}, dependencies=True)
    with programs.reading("arch-go", run):
        return _agreeing(read_arch_go(programs.text(run.stdout + run.stderr)), run.exit_code)


def read_arch_go(text: str) -> list[Reported]:
    # Where Go cannot load the packages, arch-go passes every rule on none.
    if "Package '" not in text:
        raise Idle("it examined no package")
    failed = re.findall(r"(?m)^\W*\[FAIL\]\W*(.+)((?:\n[ \t]+\S.*)*)", text)
    return [
        Reported(rule.strip(), " ".join(re.sub(r"Package '.*' passes", "", why or rule).split()))
        for rule, why in failed
    ]


def _archunit(
    programs: ProgramRunner, program: Path, config: str, paths: Collection[str]
) -> list[Reported]:
    if config.endswith("pom.xml"):
        cache, env = Path.home() / ".m2/repository", {}
        flags = [
            "--offline",
            "-B",
            f"-Dmaven.repo.local={cache}",
            f"-Dtest={','.join(_ARCH_TESTS)}",
            # Most modules of a larger build have none.
            "-Dsurefire.failIfNoSpecifiedTests=false",
        ]
    else:
        cache = Path.home() / ".gradle/caches"
        env = {"GRADLE_RO_DEP_CACHE": str(cache)}
        flags = ["--offline", "--no-daemon", "--info", *(f"--tests={name}" for name in _ARCH_TESTS)]
    run = programs.run(program, "test", *flags, env=env, read_only=[cache], dependencies=True)
    with programs.reading("ArchUnit", run):
        return _agreeing(
            read_archunit(programs.text(run.stdout + run.stderr), paths), run.exit_code
        )


def read_archunit(text: str, paths: Collection[str]) -> list[Reported]:
    found = list(dict.fromkeys(_archunit_violations(text, paths)))
    counts = re.findall(r"Tests run: (\d+),.* Skipped: (\d+)", text)
    ran = any(int(run) > int(skipped) for run, skipped in counts) or "Gradle Test Executor" in text
    if not (found or ran):
        raise Idle("no test ran")
    return found


def _archunit_violations(text: str, paths: Collection[str]) -> Iterator[Reported]:
    by_name = {posixpath.basename(path): path for path in paths}
    for failure in re.split(r"Architecture Violation .*? Rule '", text)[1:]:
        # A layered or onion architecture describes itself over several lines.
        description, is_whole, body = failure.partition("' was violated")
        if not is_whole:
            continue
        rule = " ".join(line.strip() for line in description.splitlines())
        places = re.findall(r"(?m)^\s*(\S.*) in \((\w+\.\w+):(\d+)\)\s*$", body)
        for message, name, line in places or [(rule, "", "0")]:
            yield Reported(rule, message, by_name.get(name, ""), int(line) or None)


def _archunitnet(
    programs: ProgramRunner, program: Path, config: str, _paths: Collection[str]
) -> list[Reported]:
    cache = Path.home() / ".nuget/packages"
    env = {"NUGET_PACKAGES": str(cache), "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
    flags = ("--filter", "FullyQualifiedName~Arch", "--nologo", "-p:NuGetAudit=false")
    shown = [cache, program.resolve().parent]
    run = programs.run(
        program, "test", f"./{config}", *flags, env=env, read_only=shown, dependencies=True
    )
    with programs.reading("ArchUnitNET", run):
        return _agreeing(read_dotnet_test(programs.text(run.stdout)), run.exit_code)


def read_dotnet_test(text: str) -> list[Reported]:
    if not re.search(r"Total( tests)?:\s*[1-9]", text):
        raise Idle("no test ran")
    failed = re.findall(r"(?m)^\s*Failed (\S+) \[.*\]\s*(?:Error Message:\s*(.*))?", text)
    return [Reported(test, message.strip() or test) for test, message in failed]


def _agreeing(found: list[Reported], exit_code: int) -> list[Reported]:
    if exit_code and not found:
        raise ValueError("it failed, and named no violation")
    return found


CHECKERS = (
    Checker(
        "dependency-cruiser",
        ("depcruise", "dependency-cruiser"),
        ((r"\.dependency-cruiser\.(js|cjs|mjs|json)", ""),),
        _dependency_cruiser,
    ),
    Checker(
        "import-linter",
        ("lint-imports",),
        (
            (r"\.importlinter", ""),
            (r"setup\.cfg", r"^\[importlinter\]"),
            (r"pyproject\.toml", r"^\s*\[+\s*(tool\.)?importlinter\b"),
        ),
        _import_linter,
    ),
    Checker("deptrac", ("deptrac",), ((r"deptrac\.(ya?ml|php)", ""),), _deptrac),
    Checker("arch-go", ("arch-go",), ((r"arch-go\.yml", ""),), _arch_go),
    Checker(
        "archunit",
        ("gradle",),
        ((r"(.*/)?(build\.gradle(\.kts)?|libs\.versions\.toml)", r"com\.tngtech\.archunit"),),
        _archunit,
        _TEST_RULES,
    ),
    Checker(
        "archunit", ("mvn",), ((r"pom\.xml", r"com\.tngtech\.archunit"),), _archunit, _TEST_RULES
    ),
    Checker(
        "archunitnet", ("dotnet",), ((r".*\.csproj", "ArchUnitNET"),), _archunitnet, _TEST_RULES
    ),
)
