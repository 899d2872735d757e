"""Facts about a report: one for each claim, and one for each check of it."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from tallygate.core.documents import sha256, without_empty
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import Evidence, FactReport, Gap
from tallygate.core.files import Folder
from tallygate.core.git import Repo
from tallygate.core.producer import Context
from tallygate.core.progress import working
from tallygate.core.sandbox import policy_folders
from tallygate.core.usual_places import COVERAGE_REPORTS
from tallygate.producers.claims.checks.absence import Absence
from tallygate.producers.claims.checks.callers import Callers
from tallygate.producers.claims.checks.counterfactual import Counterfactual
from tallygate.producers.claims.checks.grounds import grounds_of
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.checks.proofs import Proof
from tallygate.producers.claims.checks.scripts import missing_scripts
from tallygate.producers.claims.checks.testing import Testing
from tallygate.producers.claims.checks.versions import Versions
from tallygate.producers.claims.facts import CHECK, CLAIM, Checked, Stated
from tallygate.producers.claims.freshness import newer_code
from tallygate.producers.claims.model import FALSE_POSITIVE, Check, Claim
from tallygate.producers.claims.reading import parse_report, read_report
from tallygate.producers.claims.running.workspace import Workspace
from tallygate.producers.claims.subject import Files, Subject
from tallygate.producers.claims.unanswered import add_unanswered
from tallygate.producers.runs.report import measured_tree

PROOF_SECONDS = 30

Checker = Callable[[Grounding], Iterable[Check]]

# Each is made once for a subject, and holds one kind of statement against it.
STATEMENT_CHECKERS: tuple[Callable[[Subject], Checker], ...] = (Versions, Testing, Absence, Callers)

_AGAIN = 'tallygate gate "$CLAIMS"'
_RUN = ("reproduce", "control", "execution", "counterfactual")


@dataclass(frozen=True)
class Settings:
    verify: bool = False
    allow_exec: bool = False
    """Implies `verify`."""
    strict: bool = False
    no_sandbox: bool = False
    coverage: Path | None = None
    seconds: float = PROOF_SECONDS
    """For each command."""
    read_only: tuple[Path, ...] = ()
    """More folders for the sandbox."""
    masked: tuple[Path, ...] = ()
    """Paths that the sandbox hides, wherever it would show them."""
    sarif: Path | None = None
    """A scanner's findings, each of which the report must answer."""


def measure_change(context: Context) -> FactReport:
    """Against the tree of the change's head."""
    options, change, repo = context.options, context.change, context.change.repo
    settings = Settings(
        **{name: options[name] for name in ("verify", "allow_exec", "strict", "no_sandbox")},
        coverage=Path(options["coverage"]) if options["coverage"] else None,
        sarif=Path(options["sarif"]) if options["sarif"] else None,
        seconds=context.policy.setting("claims", "seconds", PROOF_SECONDS),
        read_only=policy_folders(context.policy, repo.root),
    )
    files, tips = Files(change.after, repo.root), (change.head, change.trusted)
    subject = Subject(repo.root, files, repo, change.head, tips, settings.coverage)
    subject = replace(subject, measured=measured_tree(context))
    return _measure(read_report(Path(options["claims"])), subject, settings)


def measure_folder(text: str, folder: Path, settings: Settings) -> FactReport:
    """Against the files of a folder as they are, and its git history if it has any."""
    root = folder.resolve()
    files = Files(folder_files := Folder(root), root)
    found = (root / name for name in COVERAGE_REPORTS if files.has(name))
    coverage = settings.coverage.resolve() if settings.coverage else next(found, None)
    doubt = ""
    if coverage and not coverage.exists():
        raise CannotMeasure(f"{settings.coverage} does not exist", "Check --coverage.")
    with ExitStack() as stack:
        under_git = any((each / ".git").exists() for each in (root, *root.parents))
        repo = stack.enter_context(Repo(root)) if under_git else None
        head = repo.find("HEAD") if repo else None
        if (
            coverage
            and not settings.coverage
            and (newer := newer_code(coverage, folder_files, repo))
        ):
            doubt = f"{coverage.relative_to(root)} is older than {newer}"
            coverage = None
        subject = Subject(root, files, repo, head, coverage=coverage, stale_coverage=doubt)
        return _measure(text, subject, settings)


def _measure(text: str, subject: Subject, settings: Settings) -> FactReport:
    claims, subject = parse_report(text), replace(subject, report=text)
    verify = settings.verify or settings.allow_exec
    report = FactReport(
        evaluated=[{"kind": CLAIM.name, "count": len(claims)}],
        subject=without_empty(
            reportSha256=sha256(text.encode(errors="replace")),
            head=None if subject.is_folder else subject.head,
            verify=verify,
            allowExec=settings.allow_exec,
            strict=settings.strict,
            noSandbox=settings.no_sandbox,
        ),
    )
    checkers = [make(subject) for make in STATEMENT_CHECKERS]
    findings = []
    with tempfile.TemporaryDirectory(prefix="tallygate-") as scratch:
        workspace = Workspace(
            subject,
            Path(scratch).resolve(),
            settings.seconds,
            not settings.no_sandbox,
            settings.read_only,
            settings.masked,
        )
        for position, claim in enumerate(claims, 1):
            checks: list[Check] = []
            if claim.conclusion:
                findings.append(grounding := Grounding(claim, subject))
                checks += [*grounding.checks, *_statements(grounding, checkers)]
                checks += (missing := list(missing_scripts(grounding)))
                if verify and claim.reproduce and not missing:
                    with working(f"reproducing finding {position} of {len(claims)}"):
                        kind = Counterfactual if claim.is_counterfactual else Proof
                        checks += kind(grounding, workspace, settings.allow_exec).checks()
            _add(report, position, claim, checks)
    if settings.sarif:
        add_unanswered(report, settings.sarif, subject, findings)
    return report


def _statements(grounding: Grounding, checkers: list[Checker]) -> list[Check]:
    checks = [check for checker in checkers for check in checker(grounding)]
    if not checks or grounding.claim.conclusion != FALSE_POSITIVE:
        return checks
    narrowed = grounds_of(grounding)
    grounds = {check.statement for checker in checkers for check in checker(narrowed)}
    return [
        replace(check, detail={**check.detail, "ground": True})
        if check.statement in grounds
        else check
        for check in checks
    ]


def _add(report: FactReport, position: int, claim: Claim, checks: list[Check]) -> None:
    stated = f"finding {position} of the report reads: {claim.header}"
    written = Stated(position=position, stated=claim.to_json())
    report.facts.append(CLAIM.fact(stated, Evidence("."), _AGAIN, written, method="static"))
    for check in {(each.topic, each.statement): each for each in checks}.values():
        detail: Checked = {**check.detail, "position": position, "topic": check.topic}
        if check.code:
            detail["code"] = check.code
        report.facts.append(
            CHECK.fact(
                statement=check.statement,
                evidence=Evidence(check.file or ".", check.line),
                command=check.command or _AGAIN,
                detail=detail,
                status=check.status,
                method="command" if check.topic in _RUN else "static",
            )
        )
        gap = Gap(CLAIM.name, check.statement, check.code, transient=True)
        if check.gap and gap not in report.gaps:
            report.gaps.append(gap)
