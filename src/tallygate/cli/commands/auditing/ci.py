"""Audit the change that a job of GitHub Actions or GitLab CI is about.

It takes the range and the author's text from the job, fetches what the checkout lacks, runs
`audit`, and reports in the forge's own ways. The Action and the GitLab template call it. A flag
whose value is empty counts as not given, so that a workflow can pass its inputs on as they are.

It signs with the PEM text in $TALLYGATE_SIGNING_KEY, and calls GitHub with $GITHUB_TOKEN.
"""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tallygate.cli.arguments import add_flow, add_range, add_workflow, options_of
from tallygate.core.documents import Json
from tallygate.core.errors import UsageError
from tallygate.core.output import print_json
from tallygate.forge import gitlab
from tallygate.forge.github import follow_up, job
from tallygate.workflow.request import Request

EXAMPLE = "tallygate ci github --run-tests\ntallygate ci gitlab --out tallygate-audit"

_TRUTH = {"true": True, "false": False, "": None}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("forge", choices=("github", "gitlab"))
    add_range(parser)
    add_flow(parser, without=("run_tests", "reviews"))

    def add_switch(flag: str, text: str, *more: str) -> None:
        words = ("true", "false", *more)
        shape: Json = {"choices": (*words, ""), "metavar": "|".join(words)}
        add(flag, nargs="?", const="true", default="", type=str.lower, help=text, **shape)

    add_switch("--run-tests", "run the project's tests (default: as the policy says)")
    add_switch("--comment", "on GitHub, keep one comment up to date (default: true)", "always")
    add_switch("--upload-sarif", "on GitHub, send findings to code scanning (default: true)")
    add_switch("--follow-up", "on GitHub, audit nothing, and finish what an ended audit could not")
    add("--out", type=Path, metavar="DIR", help="default: a new temporary folder")
    add_workflow(parser)


def run(arguments: Namespace) -> int:
    if arguments.follow_up == "true":
        if arguments.forge != "github":
            raise UsageError("--follow-up is for GitHub", "Leave it out.")
        return follow_up.follow_up()
    options = {
        name: None if value == "" else value for name, value in options_of(arguments).items()
    }
    temporary = os.environ.get("RUNNER_TEMP") or None
    out = arguments.out or tempfile.mkdtemp(prefix=follow_up.ARTIFACT_PREFIX, dir=temporary)
    request = Request(
        repo=arguments.repo,
        out=Path(out).absolute(),
        base=arguments.base or None,
        head=arguments.head or "",
        cache=arguments.cache,
        key=arguments.key,
        policy=arguments.policy,
        gates=arguments.gate,
        extensions=arguments.extension,
        options=options | {"run_tests": _TRUTH[arguments.run_tests]},
    )
    if arguments.forge == "gitlab":
        result = gitlab.audit_job(request, arguments.cores)
    else:
        commenting: job.Commenting = arguments.comment or "true"
        uploads = arguments.upload_sarif != "false"
        result = job.audit_job(
            request, arguments.cores, commenting=commenting, upload_sarif=uploads
        )
    if arguments.json:
        print_json(result.verdict or {"error": result.problem, "exitCode": result.exit_code})
    return result.exit_code
