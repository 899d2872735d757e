"""CRAP over a whole project, in the shapes of audit-harness's files."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tallygate.analysis.roles import Roles, presumed_role
from tallygate.analysis.syntax import language_of
from tallygate.core.documents import Json
from tallygate.core.edits import whole_files
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import Fact, Gap
from tallygate.core.text import spreadsheet_text
from tallygate.gates.crap import Limits, crap_of, mean_of
from tallygate.harness.project import Project
from tallygate.producers.complexity.facts import COMPLEXITY, Measured
from tallygate.producers.complexity.measure import is_code, measure
from tallygate.producers.coverage.measure import CoveredSources
from tallygate.producers.coverage.readers import read_coverage


class _Language(NamedTuple):
    manifests: tuple[str, ...]
    grammars: tuple[str, ...]
    reports: tuple[str, ...]


DEFAULT_LIMITS = Limits()
_LCOV = ("lcov.info", "coverage.lcov", "coverage/lcov.info")
LANGUAGES = {
    "python": _Language(
        ("pyproject.toml", "setup.py"),
        ("python",),
        ("coverage.json", ".coverage", "coverage.xml", *_LCOV),
    ),
    "js": _Language(
        ("package.json",),
        ("javascript", "typescript", "tsx"),
        (
            "coverage/coverage-final.json",
            *_LCOV,
            "coverage/cobertura-coverage.xml",
            "coverage/clover.xml",
        ),
    ),
    "go": _Language(("go.mod",), ("go",), ("coverage.out", "cover.out")),
    "rust": _Language(("Cargo.toml",), ("rust",), (*_LCOV, "cobertura.xml", "coverage.json")),
}
_NOT_WRITTEN_HERE = {"dist", "build", "target", "vendor", "venv", "reports", "coverage", "testdata"}
_SOURCE_FOLDERS = ("src/", "app/")


@dataclass(frozen=True)
class Scores:
    language: str
    limits: Limits
    paths: list[str]
    coverage_file: Path | None
    facts: list[Fact[Measured]]
    """Worst first."""
    gaps: list[Gap]

    @classmethod
    def of(
        cls,
        project: Project,
        limits: Limits = DEFAULT_LIMITS,
        language: str = "auto",
        kinds: Sequence[str] = ("src", "test"),
        coverage_file: Path | None = None,
        all_folders: bool = False,
    ) -> "Scores":
        language = _detect(project) if language == "auto" else language
        usual = (project.root / name for name in LANGUAGES[language].reports)
        coverage_file = coverage_file or next(filter(Path.is_file, usual), None)
        covered = CoveredSources(read_coverage(coverage_file), project) if coverage_file else None
        paths = _paths(project, language, all_folders)
        report = measure(whole_files(project, paths), covered, Roles(project))
        functions = [f for f in report.of(COMPLEXITY) if _kind(f.detail["role"]) in kinds]
        functions.sort(
            key=lambda f: (-round(crap_of(f.detail), 4), f.evidence.file, f.evidence.line)
        )
        gaps = [gap for gap in report.gaps if _kind(presumed_role(gap.file)) in kinds]
        if not functions:
            gaps.append(Gap("crap", f"there is no {language} function to score. Check --root."))
        return cls(language, limits, paths, coverage_file, functions, gaps)

    def _of_kind(self, kind: str) -> list[Json]:
        return [_scored(fact) for fact in self.facts if _kind(fact.detail["role"]) == kind]

    def blockers(self, kind: str) -> list[Json]:
        rejected = (_scored(fact) for fact in self.facts if self.limits.rejects(fact.detail))
        return [each for each in rejected if each["kind"] == kind]

    @property
    def mean(self) -> float:
        return mean_of(fact.detail for fact in self.facts)

    @property
    def mean_exceeded(self) -> bool:
        return self.limits.rejects_mean(fact.detail for fact in self.facts)

    @property
    def exceeded(self) -> bool:
        return self.mean_exceeded or any(self.limits.rejects(fact.detail) for fact in self.facts)

    @property
    def passed(self) -> bool:
        return not (self.exceeded or self.gaps)

    @property
    def unmeasured(self) -> Counter[str]:
        """Production functions with no coverage figure, by the reason."""
        return Counter(filter(None, (each["coverage_missing"] for each in self._of_kind("src"))))

    @property
    def doubtful(self) -> bool:
        """A stub that a report leaves out is no cause for doubt."""
        branching = (each for each in self._of_kind("src") if each["complexity"] > 1)
        missing = any(each["coverage_missing"] for each in branching)
        return bool(self.gaps) or self.coverage_file is None or missing

    def table(self, kind: str) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(("rank", "crap", "complexity", "coverage_pct", "path", "method"))
        for rank, each in enumerate(self._of_kind(kind), 1):
            coverage = "" if each["coverage"] is None else f"{each['coverage']:.1f}"
            names = map(spreadsheet_text, (each["path"], each["method"]))
            writer.writerow((rank, f"{each['crap']:.2f}", each["complexity"], coverage, *names))
        return text.getvalue().encode("utf-8", "backslashreplace")

    def _part(self, kind: str) -> Json:
        functions = self._of_kind(kind)
        return {
            "methods_scored": len(functions),
            "max_crap": round(functions[0]["crap"], 2) if functions else 0.0,
            "blockers": self.blockers(kind),
        }

    def _stated(self) -> Json:
        return {
            "language": self.language,
            "thresholds": self.limits._asdict(),
            "coverage_report": self.coverage_file and self.coverage_file.name,
            "coverage_missing": self.unmeasured.total(),
            "not_evaluated": [gap.to_json() for gap in self.gaps],
        }

    def summary(self) -> Json:
        return self._stated() | {
            "production": self._part("src") | {"avg_crap": round(self.mean, 2)},
            "test": self._part("test"),
            "pass": self.passed,
        }

    def metadata(self) -> Json:
        metadata = self._stated() | {
            "production_avg_crap": round(self.mean, 2),
            "avg_fail": self.mean_exceeded,
        }
        for name, part in (("production", self._part("src")), ("test", self._part("test"))):
            metadata[f"{name}_max_crap"] = part["max_crap"]
            metadata[f"{name}_methods_scored"] = part["methods_scored"]
            metadata[f"{name}_blockers_count"] = len(part["blockers"])
        return metadata | ({"indeterminate": True} if self.doubtful and not self.exceeded else {})


def _detect(project: Project) -> str:
    for name, language in LANGUAGES.items():
        if any((project.root / manifest).is_file() for manifest in language.manifests):
            return name
    raise CannotMeasure(
        f"unsupported language: {project.root} is no Python, JavaScript, Go or Rust project",
        "Name its root with --root, or its language with --lang.",
    )


def _paths(project: Project, language: str, all_folders: bool) -> list[str]:
    def wanted(path: str) -> bool:
        grammar, folders = language_of(path), path.split("/")[:-1]
        built = bool(folders) and folders[0] in _NOT_WRITTEN_HERE
        hidden = any(folder.startswith(".") for folder in folders)
        ours = grammar is not None and grammar.name in LANGUAGES[language].grammars
        return ours and is_code(path) and not (built or hidden)

    paths = list(filter(wanted, project.paths))
    if all_folders or language == "go" or not any(p.startswith(_SOURCE_FOLDERS) for p in paths):
        return paths
    return [
        path for path in paths if path.startswith(_SOURCE_FOLDERS) or presumed_role(path) == "test"
    ]


def _kind(role: str) -> str:
    return "test" if role == "test" else "src"


def _scored(fact: Fact[Measured]) -> Json:
    detail, kind = fact.detail, _kind(fact.detail["role"])
    coverage = detail.get("coverage", None if kind == "test" else 0.0)
    return {
        "kind": kind,
        "path": fact.evidence.file,
        "line": fact.evidence.line,
        "method": detail["function"].rpartition(".")[2],
        "complexity": detail["complexity"],
        "coverage": None if coverage is None else round(100 * coverage, 2),
        "coverage_missing": detail.get("coverageMissing"),
        "crap": round(crap_of(detail), 4),
    }
