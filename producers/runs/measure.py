"""Runs the tests, says what could not be measured, and gathers the facts."""

import re
from collections import Counter
from collections.abc import Iterator

from tallygate.core.facts import NOT_ENTERED, Evidence, Fact, FactReport, Gap
from tallygate.core.producer import Context, Options
from tallygate.core.sandbox import SandboxUnavailable
from tallygate.core.text import clip, split_lines
from tallygate.producers.account.facts import Topic
from tallygate.producers.account.sources import accounts_of
from tallygate.producers.deps.formats import format_of
from tallygate.producers.runs import facts
from tallygate.producers.runs.behaviours import behaviours, detection
from tallygate.producers.runs.choosing import bed_for, command_for
from tallygate.producers.runs.differences import differences
from tallygate.producers.runs.lines import all_statements, coverage, file_coverage
from tallygate.producers.runs.origins import Origins
from tallygate.producers.runs.outcomes import outcomes
from tallygate.producers.runs.purpose import said_by, topics_of
from tallygate.producers.runs.study import WHOLE_PROJECT, Study
from tallygate.producers.runs.trying import tried
from tallygate.runner.bed import Trial

KIND = facts.RUN.name
_NAME_IT = "Name the command with --test, or as `command` under [tests] in the policy."
_INSTALL = "Install the head's dependencies, or list their folder under [sandbox] in the policy."
_TELLING = re.compile(r"(?i)error|not found|cannot|disabled")
_BOILERPLATE = re.compile(r"^\[ERROR\]($| \[Help| Re-run| For more| To see)")
_MISSING = re.compile(
    r"""No module named '([\w.]+)'|(?:Cannot find (?:module|package)|Failed to load url"""
    r"""|Failed to resolve import) ['"]?(@?\w[^\s'"]*)|module lookup disabled by (GOPROXY)"""
)


def measure(context: Context) -> FactReport:
    command = command_for(context)
    if not command.text:
        return FactReport(gaps=[Gap(KIND, f"no test command was found. {_NAME_IT}", "no-command")])
    try:
        with bed_for(context) as bed:
            return _measure(Study(context.change, bed, command), context.options)
    except SandboxUnavailable as error:
        return FactReport(gaps=[_gap(f"{error.problem}. {error.remedy}", "no-sandbox")])


def _gap(reason: str, code: str, file: str = "") -> Gap:
    return Gap(KIND, reason, code, file, transient=True)


def _measure(study: Study, options: Options) -> FactReport:
    if gap := _unfinished(study, study.base, "base"):
        return FactReport(gaps=[gap])
    study.run_side_by_side()
    if gap := _unfinished(study, study.head, "head"):
        return FactReport(gaps=[gap])
    base, head = study.base, study.head
    report = FactReport([_totals(study, "base", base), _totals(study, "head", head)])
    report.evaluated.append({"kind": KIND, "count": len(head.tests) or 1})
    report.facts += _dependencies(study)
    missing = _missing_packages(study)
    for package, name in {package: name for name, package in sorted(missing.items())}.items():
        reason = f"the tests need `{package}`, which is not installed. {_INSTALL}"
        report.gaps.append(_gap(reason, "missing-dependency", study.after.file_of(name)))
    compared = list(outcomes(study, set(missing)))
    report.facts += compared
    blames = ("newly-fails", "command-broke", "stopped", "skipped")
    if not _shows_anything(head):
        is_blamed = any(each.detail["happening"] in blames for each in compared)
        if not report.gaps and not (is_blamed and _shows_anything(base)):
            report.gaps.append(_nothing_passed(study))
        return report
    accounts = accounts_of(study.change, options.get("account"))
    said = said_by(study.change, study.crossing, accounts)
    statement = f"the change {'says' if said['fix'] else 'does not say'} that it fixes the code"
    report.facts.append(facts.SAID.fact(statement, Evidence(WHOLE_PROJECT), study.again, said))
    report.facts += (canaries := list(tried(study)))
    if not canaries:
        reason = "no failure could be planted in these tests, so a rigged run would go unseen."
        report.gaps.append(Gap(facts.CANARY.name, reason, NOT_ENTERED))
    for each in coverage(study.watches, study.probed.hits, study.again):
        if isinstance(each, Gap):
            report.gaps.append(each)
        elif study.probed.failing <= head.failing | study.flaky or each.detail["loaded"]:
            report.facts.append(each)
    if head.results is not None:
        _cross(study, report, options["advisories"])
    _try_what_is_said(study, report, topics_of(accounts))
    return report


def _try_what_is_said(study: Study, report: FactReport, topics: set[Topic]) -> None:
    """These runs are made only for an author who says what they can contradict."""
    if "coverage" in topics and (everything := all_statements(study.change.after)):
        whole = study.bed.run(study.change.head, watched=everything, seconds=study.patience)
        if not whole.exceeded and whole.failing <= study.head.failing:
            report.facts += file_coverage(everything, whole.hits, study.again)
    is_settled = any(not each.detail["lacksCode"] for each in report.of(facts.BEHAVIOUR))
    if "behaviour-unchanged" in topics and study.crossing.code_changed and not is_settled:
        report.facts += differences(study)


def _cross(study: Study, report: FactReport, advisories: str | None) -> None:
    if study.crossed.exceeded:
        reason = f"the base's tests, on the head's code, passed the {study.crossed.exceeded} limit."
        report.gaps.append(_gap(f"{reason} Look for an endless loop.", "timeout"))
        return
    report.facts.append(_totals(study, "base-tests-on-head", study.crossed))
    report.facts += behaviours(study, Origins(study.change, advisories))
    if found := list(detection(study)):
        report.facts += [_totals(study, "head-tests-on-base", study.reversed), *found]


def _shows_anything(trial: Trial) -> bool:
    if trial.results is None:
        return not trial.exit_code
    return any(result.outcome == "passed" for result in trial.tests.values())


def _last_words(trial: Trial) -> str:
    said = next((each.message for each in trial.tests.values() if each.message), trial.output)
    rows = [row.strip() for row in split_lines(said) if row.strip()]
    telling = [row for row in rows if _TELLING.search(row) and not _BOILERPLATE.search(row)]
    return clip((telling or rows or ["it printed nothing"])[-1], 200)


def _unfinished(study: Study, trial: Trial, side: str) -> Gap | None:
    text = study.command.text
    if trial.exceeded:
        remedy = "Look for an endless loop, or raise `timeout` under [tests] in the policy."
        return _gap(
            f"`{text}` passed its {trial.exceeded} limit on the {side}. {remedy}", "timeout"
        )
    if trial.lacks_tools and (side == "head" or study.head.lacks_tools):
        reason = f"`{text}` lacks a program or a package ({_last_words(trial)}). {_INSTALL}"
        return _gap(reason, "missing-dependency")
    return None


def _nothing_passed(study: Study) -> Gap:
    head, text = study.head, study.command.text
    if head.results is not None and not head.failing:
        return _gap(f"`{text}` ran no test. {_NAME_IT}", "no-tests")
    reason = f"`{text}` fails, and no test passes on either side ({_last_words(head)})."
    return _gap(f"{reason} {_INSTALL}", "fails-on-both-sides")


def _missing_packages(study: Study) -> dict[str, str]:
    """By test, the package for want of which it newly fails. The project's own do not count."""
    trees = (study.change.before, study.change.after)
    parts = {part for tree in trees for path in tree.paths for part in path.split("/")}
    own, found = {part.partition(".")[0] for part in parts}, {}
    for name in study.head.failing - study.base.failing:
        if wanted := _MISSING.search(study.head.tests[name].message):
            package = next(filter(None, wanted.groups()))
            if re.split(r"[./]", package)[0] not in own:
                found[name] = "a Go module" if wanted[3] else package
    return found


def _dependencies(study: Study) -> Iterator[Fact[facts.Dependencies]]:
    change = study.change
    manifests = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "pom.xml")
    files = [f for f in change.files if format_of(f.path)]
    if not files:
        return
    files += [f for f in change.files if f.path.endswith(manifests) and f not in files]

    def on_disk(path: str) -> bytes:
        file = change.repo.root / path
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""

    detail: facts.Dependencies = {"files": [f.path for f in files], "installedFor": "neither"}
    if all(on_disk(f.path) == change.new_bytes(f) for f in files):
        detail["installedFor"] = "head"
    elif all(on_disk(f.path) == change.old_bytes(f) for f in files):
        detail["installedFor"] = "base"
    said = f"{files[0].path} changes, and both sides ran with the packages that are installed"
    yield facts.DEPENDENCIES.fact(said, Evidence(files[0].path), study.again, detail)


def _totals(study: Study, side: facts.Side, trial: Trial) -> Fact[facts.Totals]:
    counts = Counter(result.outcome for result in trial.tests.values())
    detail: facts.Totals = {
        "side": side,
        "command": study.command.text,
        "source": study.command.source,
        "exitCode": trial.exit_code,
        "perTest": trial.results is not None,
        "passed": counts["passed"],
        "failed": len(trial.failing - study.flaky),
        "skipped": counts["skipped"],
        "failedSteps": sorted(trial.failed_steps),
        "sandbox": trial.sandbox,
    }
    if side == "head":
        detail["tests"] = {name: trial.tests[name].outcome for name in sorted(trial.tests)}
    told = "{passed} passed, {failed} failed, {skipped} skipped".format(**detail)
    said = told if detail["perTest"] else f"the command exited with {trial.exit_code}"
    statement = f"{side.replace('-', ' ')}: {said}"
    return facts.RUN.fact(statement, Evidence(WHOLE_PROJECT), study.again, detail)
