"""Makes each case's blind copy once, with its facts, so that no adjudicator needs the cases."""

from collections.abc import Iterator
from pathlib import Path

from tallygate.bench.cases import load_cases, materialise
from tallygate.bench.rounds.context import FACTS, SKILL, SKILL_SOURCE, TREE
from tallygate.bench.rounds.record import Record
from tallygate.core.change import Change
from tallygate.core.documents import digest_of, sha256
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import FactReport, Gap
from tallygate.core.files import Folder, write_atomically
from tallygate.core.git import Repo

# A real project has thousands of commits. Those that the change touches are in the facts anyway.
_CLASSIFIED = 50
_COVERAGE_REPORTS = (
    "coverage*.json",
    "coverage.xml",
    "lcov.info",
    "*.lcov",
    ".coverage",
    "jacoco*.xml",
    "clover.xml",
    ".resultset.json",
)


def skill_files() -> dict[str, bytes]:
    skill = Folder(SKILL_SOURCE)
    return {name: skill.read(name) for name in skill.paths}


def skill_digest() -> str:
    return digest_of({name: sha256(data) for name, data in skill_files().items()})


def prepare(record: Record, cases: Path, blind: Path) -> None:
    found = {case.id: case for case in load_cases(cases)}
    for planned in record.design["cases"]:
        case = found.get(planned["id"])
        if case is None or case.digest() != planned["digest"]:
            raise CannotMeasure(
                f"the case {planned['id']} changed after the round was planned", "Run it again."
            )
        folder = blind / "cases" / case.id
        materialise(case, folder / TREE)
        if record.design["arm"][FACTS]:
            for name, data in _facts(folder / TREE):
                write_atomically(folder / FACTS / f"{name}.json", data)
    if record.design["arm"][SKILL]:
        for name, data in skill_files().items():
            write_atomically(blind / SKILL / name, data)


def _facts(tree: Path) -> Iterator[tuple[str, bytes]]:
    """From the blind copy alone, so they cannot know more than it shows."""
    from tallygate.flow import registry
    from tallygate.flow.executor import facts_bytes

    for name, measure in (("history", _history), ("deps", _deps), ("coverage", _coverage)):
        yield name, facts_bytes(registry.producers()[name], measure(tree))


def _history(tree: Path) -> FactReport:
    from tallygate.producers.history.measure import classify_commits, measure

    if not (tree / ".git").exists():
        return FactReport(not_applicable=[Gap("history", "the case has no history")])
    with Repo(tree) as repo:
        head = repo.resolve("HEAD")
        report = measure(Change.of_commit(repo, head), pickaxe=True)
        listed = repo.git("rev-list", f"--max-count={_CLASSIFIED}", head).decode().split()
        commits = classify_commits(repo, listed)
    report.facts += commits.facts
    return report


def _deps(tree: Path) -> FactReport:
    from tallygate.producers.deps.lockfiles import read_lockfiles
    from tallygate.producers.deps.measure import measure_packages

    return measure_packages(*read_lockfiles(Folder(tree), None), None, None)


def _coverage(tree: Path) -> FactReport:
    from tallygate.producers.coverage.measure import CoveredSources, measure_symbols
    from tallygate.producers.coverage.readers import read_coverage

    files = Folder(tree)
    name = next((p for p in files.paths if any(map(Path(p).match, _COVERAGE_REPORTS))), None)
    if name is None:
        return FactReport(not_applicable=[Gap("test_coverage", "the case has no coverage report")])
    try:
        covered = CoveredSources(read_coverage(tree / name), files)
    except CannotMeasure:
        return FactReport(gaps=[Gap("test_coverage", "the report cannot be read", file=name)])
    symbols = {
        each.qualified_name for path in covered.located for each, _ in covered.functions(path)
    }
    return measure_symbols(tree / name, files, sorted(symbols), None, [f"--coverage={name}"])
