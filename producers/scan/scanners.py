"""Each scanner: how it is run, and how its report is read."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from tallygate.core.text import decode, split_lines
from tallygate.runner.programs import ProgramRunner, Reported, ToolFailed

_OSV_DATABASE = "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY"
_SEMGREP_RULES = (".semgrep.yml", ".semgrep.yaml", ".semgrep")
_RULE_FILES = re.compile(
    r"(.*/)?(\.?gitleaks\.toml|\.gitleaksignore|osv-scanner\.toml|\.semgrepignore|\.syft\.ya?ml"
    r"|\.markdownlint(rc|ignore|\.\w+)|lychee\.toml|\.lycheeignore)|\.semgrep(\.ya?ml|/.*)"
)


@dataclass(frozen=True)
class Job:
    programs: ProgramRunner
    paths: Collection[str]
    """The files that matter. Scanners that take a list get only these."""
    semgrep_rules: Path | None = None

    @property
    def markdown(self) -> list[str]:
        return [f"./{path}" for path in self.paths if path.lower().endswith((".md", ".markdown"))]


@dataclass(frozen=True)
class Scanned:
    findings: list[Reported] = field(default_factory=list)
    packages: list[Reported] = field(default_factory=list)
    unread: list[tuple[str, str]] = field(default_factory=list)
    """Files that it could not read whole, and why."""
    nothing: str = ""
    """Why there was nothing to look at."""


def is_rules(path: str) -> bool:
    return bool(_RULE_FILES.fullmatch(path))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its exit code and its report disagree")


def _gitleaks(job: Job, program: Path) -> Scanned:
    # Through a file, because not every release can report to stdout.
    script = '"$0" "$@" --report-path "$HOME/report" >&2; code=$?; cat "$HOME/report"; exit $code'
    flags = (
        "--no-git",
        "--source",
        ".",
        "--redact",
        "--exit-code",
        "10",
        "--report-format",
        "json",
    )
    target = program.resolve()
    run = job.programs.run(
        Path("/bin/sh"), "-c", script, str(target), "detect", *flags, read_only=[target]
    )
    with job.programs.reading("gitleaks", run):
        findings = [
            Reported(each["RuleID"], each["Description"], each["File"], each["StartLine"])
            for each in json.loads(job.programs.text(run.stdout))
        ]
        _require(run.exit_code == (10 if findings else 0))
    return Scanned(findings)


def osv_database() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(_OSV_DATABASE) or user_cache_path()).absolute() / "osv-scanner"


def _osv_scanner(job: Job, program: Path) -> Scanned:
    database, offline = osv_database(), [] if job.programs.network else ["--offline"]
    run = job.programs.run(
        program,
        *("scan", "source", "--recursive", *offline, "--format", "json", "."),
        env={_OSV_DATABASE: str(database.parent)},
        read_only=[database],
    )
    if run.exit_code == 128 and b"No package sources" in run.stderr:
        return Scanned(nothing="there is no lockfile")
    if b"no offline version" in run.stderr:
        raise ToolFailed(
            "osv-scanner has no offline database for these packages. "
            "Fetch one with its --download-offline-databases, or allow the network."
        )
    with job.programs.reading("osv-scanner", run):
        findings = read_osv_scanner(job.programs.text(run.stdout))
        _require(run.exit_code == bool(findings))
    return Scanned(findings)


def read_osv_scanner(text: str) -> list[Reported]:
    findings = []
    for result in json.loads(text)["results"] or []:
        for entry in result["packages"]:
            summaries = {v["id"]: v.get("summary") for v in entry.get("vulnerabilities", [])}
            package = f"{entry['package']['name']} {entry['package']['version']}"
            for group in entry.get("groups", []):
                name = group["ids"][0]
                message = f"{package}: {summaries.get(name) or name}"
                level = group.get("max_severity", "")
                findings.append(Reported(name, message, result["source"]["path"], None, level))
    return findings


def _semgrep(job: Job, program: Path) -> Scanned:
    own = next((name for name in _SEMGREP_RULES if (job.programs.folder / name).exists()), None)
    rules = job.semgrep_rules or own or ("p/default" if job.programs.network else None)
    if rules is None:
        raise ToolFailed("Semgrep has no rules offline. Add .semgrep.yml, or pass --semgrep-rules.")
    run = job.programs.run(
        *(program, "scan", f"--config={rules}", "--metrics=off", "--disable-version-check"),
        *("--no-git-ignore", "--no-rewrite-rule-ids", "--json", "--quiet", "."),
        read_only=[job.semgrep_rules] if job.semgrep_rules else [],
    )
    with job.programs.reading("semgrep", run):
        scanned = read_semgrep(job.programs.text(run.stdout))
        _require(run.ok)
    return scanned


def read_semgrep(text: str) -> Scanned:
    report = json.loads(text)
    for error in report["errors"]:
        if not error.get("path"):
            said = " ".join(str(error.get("message") or error.get("long_msg")).split())[:200]
            raise ToolFailed(f"Semgrep could not use its rules ({said}). Correct them.")
    findings = [
        Reported(
            each["check_id"],
            each["extra"]["message"],
            each["path"],
            each["start"]["line"],
            each["extra"]["severity"].lower(),
        )
        for each in report["results"]
    ]
    unread = sorted(
        {(each["path"], "Semgrep could not analyse all of it.") for each in report["errors"]}
    )
    nothing = "" if report["paths"]["scanned"] else "no rule applies to any file"
    return Scanned(findings, unread=unread, nothing=nothing)


def _syft(job: Job, program: Path) -> Scanned:
    env = {"SYFT_CHECK_FOR_APP_UPDATE": "false"}
    run = job.programs.run(program, "scan", "dir:.", "--output", "syft-json", env=env)
    with job.programs.reading("syft", run):
        _require(run.ok)
        return Scanned(packages=read_syft(decode(run.stdout)))


def read_syft(text: str) -> list[Reported]:
    return [
        Reported(
            each.get("purl") or each["type"],
            f"{each['name']} {each['version']}",
            each["locations"][0]["path"].lstrip("/"),
        )
        for each in json.loads(text)["artifacts"]
    ]


def _markdownlint(job: Job, program: Path) -> Scanned:
    if not job.markdown:
        return Scanned(nothing="there is no Markdown to check")
    run = job.programs.run(program, "--json", "--dot", ".")
    with job.programs.reading("markdownlint", run):
        findings = read_markdownlint(job.programs.text(run.stderr))
        _require(run.ok or (run.exit_code == 1 and findings))
    return Scanned(findings)


def read_markdownlint(text: str) -> list[Reported]:
    start = re.search(r"(?m)^\[", text)
    return [
        Reported(
            each["ruleNames"][0], each["ruleDescription"], each["fileName"], each["lineNumber"]
        )
        for each in (json.loads(text[start.start() :]) if start else [])
    ]


def _lychee(job: Job, program: Path) -> Scanned:
    if not job.markdown:
        return Scanned(nothing="there is no Markdown to check")
    # It reads each name as a pattern.
    names = "".join(re.sub(r"[*?\[]", r"[\g<0>]", path) + "\n" for path in job.markdown)
    run = job.programs.run(
        *(program, "--no-progress", "--format", "json", "--root-dir", ".", "--files-from", "-"),
        *([] if job.programs.network else ["--offline"]),
        stdin=os.fsencode(names),
    )
    with job.programs.reading("lychee", run):
        findings = read_lychee(job.programs.text(run.stdout))
        _require(run.exit_code == (2 if findings else 0))
    return Scanned([each._replace(line=each.line or _line_of(job, each)) for each in findings])


def read_lychee(text: str) -> list[Reported]:
    report = json.loads(text)
    return [
        Reported(
            "broken-link",
            f"{each['url']}: {each['status']['text']}",
            path,
            (each.get("span") or {}).get("line"),
        )
        for part in (report["error_map"], report.get("timeout_map", {}))
        for path, links in part.items()
        for each in links
    ]


def _line_of(job: Job, link: Reported) -> int | None:
    """Older releases give no line."""
    file = job.programs.folder / link.file
    name = posixpath.basename(link.message.partition(": ")[0].rstrip("/"))
    lines = split_lines(decode(file.read_bytes())) if file.is_file() else []
    return next(
        (n for n, line in enumerate(lines, 1) if name in line or unquote(name) in line), None
    )


SCANNERS: dict[str, Callable[[Job, Path], Scanned]] = {
    "gitleaks": _gitleaks,
    "osv-scanner": _osv_scanner,
    "semgrep": _semgrep,
    "syft": _syft,
    "markdownlint": _markdownlint,
    "lychee": _lychee,
}
