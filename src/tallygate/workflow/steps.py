"""The jobs of the workflow: `python -m tallygate.workflow.steps STEP RUN OUTPUT...`.

Each is a process of its own, so each imports only what it uses.
"""

import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tallygate.core.documents import canonical
from tallygate.core.errors import TallygateError, explain
from tallygate.core.files import write_atomically
from tallygate.core.output import print_text
from tallygate.evidence import layout as names
from tallygate.workflow.run import FAILURE, PUBLISHED, Run


def produce(run: Run, job: str) -> None:
    from tallygate.core.git import Repo
    from tallygate.flow.audit import facts_bytes, without_secrets
    from tallygate.flow.keys import producer_key
    from tallygate.flow.plan import read_plan, require_same_inputs

    with Repo(Path(run.plan["locations"]["repo"])) as repo:
        audit = read_plan(run.plan, repo)
        for name in run.settings["jobs"][job]:
            with _logged(f"measuring {name}"):
                report = audit.produce(name)
            require_same_inputs(run.plan, audit.context(name).options)
            measured = facts_bytes(name, report)
            data = without_secrets(measured, audit.secrets)
            transient = data != measured or any(gap.transient for gap in report.gaps)
            if not transient and not run.plan["producers"][name]["recorded"]:
                # Not the plan's key: a cluster node may have other tools than the planner.
                run.store.put(producer_key(audit, name), data)
            write_atomically(run.folder / names.facts_file(name), data)
    write_atomically(run.folder / "measured" / job, canonical(run.settings["jobs"][job]))


def judge(run: Run) -> None:
    from tallygate.flow import judging
    from tallygate.flow.keys import gate_key
    from tallygate.flow.plan import policy_of
    from tallygate.flow.verdict import conclude

    policy, results = policy_of(run.plan), []
    for name in run.plan["gates"]:
        facts = run.facts(name)
        key = gate_key(name, facts, policy)
        if (data := run.store.get(key)) is None:
            with _logged(f"judging {name}"):
                data = canonical(judging.judge(name, facts, policy))
            run.store.put(key, data)
        write_atomically(run.folder / names.result_file(name), data)
        results.append(json.loads(data))
    verdict = conclude(run.plan["subject"], policy, run.facts(), results)
    write_atomically(run.folder / names.VERDICT, canonical(verdict))


def report(run: Run) -> None:
    from tallygate.report.pages import html_report, markdown_report
    from tallygate.report.sarif import sarif_report

    verdict = run.load(names.VERDICT)
    facts = {name: json.loads(data) for name, data in run.facts().items()}
    write_atomically(run.folder / names.HTML, html_report(verdict, facts).encode())
    write_atomically(run.folder / names.MARKDOWN, markdown_report(verdict).encode())
    write_atomically(run.folder / names.SARIF, canonical(sarif_report(verdict)))


def attest(run: Run) -> None:
    from tallygate.evidence.bundle import write_evidence
    from tallygate.evidence.keys import load_signer
    from tallygate.workflow.output import publish

    key = run.settings["key"]
    write_evidence(run.folder, load_signer(Path(key)) if key else None)
    publish(run.folder, Path(run.settings["out"]))
    (run.folder / PUBLISHED).touch()


def enforce(run: Run) -> None:
    verdict = run.load(names.VERDICT)
    if verdict["verdict"] != "pass":
        refusal = TallygateError(f"the verdict is '{verdict['verdict']}', not a pass")
        refusal.exit_code = verdict["exitCode"]
        raise refusal


STEPS: dict[str, Callable[..., None]] = {
    step.__name__: step for step in (produce, judge, report, attest, enforce)
}


@contextmanager
def _logged(label: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    print_text(f"{label} took {time.monotonic() - started:.2f} s\n")


def main(step: str, folder: str, *outputs: str) -> int:
    """Writes its log to stdout."""
    run = Run(Path(folder))
    jobs = [Path(output).name for output in outputs] if step == "produce" else []
    try:
        if not run.failure():
            with _logged(step):
                STEPS[step](run, *jobs)
    except Exception as error:
        print_text(traceback.format_exc())
        told = explain(error)
        failure = {"problem": told.problem, "remedy": told.remedy, "exitCode": told.exit_code}
        write_atomically(run.folder / FAILURE, canonical(failure))
    if not (failed := run.failure()):
        return 0
    if not run.settings["carryOn"]:
        return failed.exit_code
    # Snakemake goes on with the fleet. These stand-ins are never published.
    for output in outputs:
        write_atomically(Path(output), b"")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
