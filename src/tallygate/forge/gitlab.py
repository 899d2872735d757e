"""A job of GitLab CI. All that it needs is in the predefined variables, so it calls no API."""

import os
from dataclasses import replace

from tallygate.core.documents import canonical
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import write_atomically
from tallygate.core.output import shown_document
from tallygate.core.progress import say
from tallygate.forge import run
from tallygate.forge.clone import Clone, Login
from tallygate.report.code_quality import code_quality_report
from tallygate.workflow.request import Request

CODE_QUALITY = "gl-code-quality-report.json"


def audit_job(request: Request, cores: int | None) -> run.Result:
    (request.out / CODE_QUALITY).unlink(missing_ok=True)
    result = run.carry_out(request, _complete, cores)
    # With no verdict there is no report, since an empty one would show every finding as fixed.
    if result.verdict:
        report = shown_document(code_quality_report(result.verdict))
        write_atomically(result.folder / CODE_QUALITY, canonical(report))
    return result


def _variable(name: str) -> str:
    return os.environ.get(f"CI_{name}", "")


def _complete(request: Request) -> Request:
    login = Login(_variable("SERVER_URL"), "gitlab-ci-token", _variable("JOB_TOKEN"))
    clone = Clone(request.repo, login)
    clone.deepen()
    # In a pipeline of merged results or a merge train, the pipeline's own commit is a merge.
    head = request.head or _variable("MERGE_REQUEST_SOURCE_BRANCH_SHA") or _variable("COMMIT_SHA")
    head = clone.commit(head or "HEAD") or head
    base = (clone.commit(request.base) or request.base) if request.base else _base(clone, head)
    request = run.with_merged_coverage(replace(request, base=base, head=head), clone)
    request = run.with_account(request, _variable("MERGE_REQUEST_TITLE"), _description())
    with run.planned(request) as audit:
        is_disposable = _variable("DISPOSABLE_ENVIRONMENT") == "true"
        run.ready_for_foreign_code(audit, is_disposable=is_disposable)
    return request


def _base(clone: Clone, head: str) -> str:
    branch = _variable("MERGE_REQUEST_TARGET_BRANCH_NAME")
    if not branch:
        before = _variable("COMMIT_BEFORE_SHA")
        found = before and clone.commit(before)
        return found or run.default_branch_base(clone, _variable("DEFAULT_BRANCH"), head)
    # A fork's pipeline has the fork as its origin, and the policy there is the author's.
    is_fork = _variable("MERGE_REQUEST_PROJECT_ID") != _variable("PROJECT_ID")
    remote = f"{_variable('MERGE_REQUEST_PROJECT_URL')}.git" if is_fork else "origin"
    if tip := clone.tip(branch, remote):
        return tip
    raise CannotMeasure(
        f"the target branch {branch} could not be fetched, and the policy is read from there",
        "Let this job's token read the target project, or run the pipeline in that project.",
    )


def _description() -> str:
    text = _variable("MERGE_REQUEST_DESCRIPTION")
    if _variable("MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED") != "true":
        return text
    say("warning: GitLab gives only the first 2,700 characters of the description to check")
    # Half a sentence can say the opposite of the whole.
    return text[: max(text.rfind("\n"), text.rfind(". ")) + 1]
