"""Small sets of cases, and reports about them."""

import json
import time

from support import tallygate, write_files
from tallygate.bench.rounds import steps
from tallygate.bench.rounds.design import Layout
from tallygate.bench.rounds.planning import Plan
from tallygate.bench.rounds.record import Record
from tallygate.bench.rounds.reports import FALSE, TRUE, write_report

OPEN = "import os\n\n\ndef ping(host):\n    os.system('ping ' + host)\n"
CLOSED = "import socket\n\n\ndef ping(host):\n    socket.gethostbyname(host)\n"


def write_cases(folder, pairs=1):
    """In euthyna's layout, where the names give the answer away."""
    for number in range(pairs):
        for name, truth, source in (
            ("open", "true_positive", OPEN),
            ("guarded", "false_positive", CLOSED),
        ):
            meta = {"id": f"p{number}-{name}", "groundTruth": truth, "category": "=injection"}
            meta |= {"neighbourOf": f"p{number}-open"} if name == "guarded" else {}
            files = {
                "meta.json": json.dumps(meta),
                "claim.md": "**类别**: CWE-78\n",
                "src/app.py": source,
            }
            write_files(folder / meta["id"], files)
    return folder


def report(verdict, evidence="src/app.py:5", reasoning="It is so."):
    upheld = ["Reproduce: git log", "Impact: a shell", "All gates passed."]
    fields = {TRUE: upheld, FALSE: ["Gate 2 (Reachability) FAIL: no shell"]}.get(
        verdict, ["Gate 2 (Reachability) NOT EVALUATED: unknown"]
    )
    return write_report(
        verdict, "ping runs a shell", [f"Evidence: {evidence}", *fields], reasoning, "none"
    )


def old_report(verdict):
    return f"# 盲审报告\n\nGATES: six\nREASONING: so\nCONTEXT DECLARATION:\n  A. 无\n\nVERDICT: {verdict}\n"


def truth_of(case):
    return TRUE if "os.system" in (case / "src/app.py").read_text() else FALSE


def exported(root, cases, *flags):
    """Each blind case's folder, with the place of its report."""
    done = tallygate(
        "bench",
        "export",
        "--cases",
        cases,
        "--out",
        root / "blind",
        "--mapping",
        root / "key",
        *flags,
    )
    assert done.code == 0, done.err
    return [
        (case, case.parent / "reports" / f"{case.name}-{case.parent.name.split('-')[0]}.md")
        for case in sorted(root.glob("blind/*/case-*"))
    ]


def imported(root, *flags):
    return tallygate(
        *("bench", "import", root / "blind", "--mapping", root / "key", "--out", root / "round"),
        *("--model", "a-model", "--blindness", "fresh contexts", "--json", *flags),
    )


FAMILY = {
    "vulnerable": "def resolve(name):\n    return 'files/' + name\n",
    "incomplete": (
        "def resolve(name):\n    if name.startswith('..'):\n        raise ValueError(name)\n"
        "    return 'files/' + name\n"
    ),
    "complete": (
        "def resolve(name):\n    if '..' in name:\n        raise ValueError(name)\n"
        "    return 'files/' + name\n"
    ),
}
FAMILY_PROOF = """from app import resolve
ATTEMPTS = ["../key", "a/../../key"]
normal = lambda: resolve("a") == "files/a"
effect = lambda name: ".." in resolve(name)
"""


def write_families(folder, families=1):
    """A hole, a fix that can be got round, and a whole fix, with one proof for the three."""
    for number in range(families):
        for variant, source in FAMILY.items():
            meta = {"family": f"f{number}", "variant": variant, "proofScript": "../proof.py"}
            meta["groundTruth"] = "false_positive" if variant == "complete" else "true_positive"
            files = {"meta.json": json.dumps(meta), "claim.md": "CWE-22\n", "src/app.py": source}
            write_files(folder / f"f{number}-{variant}", files)
    write_files(folder, {"proof.py": FAMILY_PROOF})
    return folder


def proved_report(verdict, attack, evidence, *more):
    """In the form that a strict round's prompt teaches, about a case of `write_families`."""
    gates = "All gates passed." if verdict == TRUE else "Gate 2 (Reachability) FAIL: it is checked"
    script = f"""import sys
sys.path.insert(0, "src")
from app import resolve
verdict: str
try:
    path = resolve({attack!r} if sys.argv[1] == "attack" else "a")
except ValueError:
    path = ""
print("ESCAPED" if ".." in path else "confined")"""
    fields = [f"Evidence: {evidence}", gates, "Impact: any file", *more]
    fields += ["Reproduce: python3 -S poc.py attack", "Expect: ESCAPED"]
    fields += ["Control: python3 -S poc.py harmless", f"Script: poc.py\n```python\n{script}\n```"]
    return write_report(verdict, "a name leads out", fields, "It is so.", "none")


def ask_all(root, adjudicator, retry_failed=False, **layout):
    """The jobs that Snakemake would run up to the answers, in this process."""
    work = root / f"work-{time.monotonic_ns()}"
    plan = Plan(Layout(root / "cases", runs=1, **layout), adjudicator, root / "out")
    settings, pending = plan.start(None, retry_failed)
    steps.blind(settings, [], [work / "blind"])
    for task in pending:
        steps.adjudicate(settings | {"task": task}, [work / "blind"], [work / task])
    return Record(root / "out")
