"""Replies of the write gate, for a terminal."""

from collections.abc import Iterator

from tallygate.core.documents import Json
from tallygate.core.text import counted, split_lines
from tallygate.report.terminal import Row, finding_rows

_STYLES = {"verified": "green", "merged": "green", "broken": "bold red"}


def reply_rows(reply: Json) -> Iterator[Row]:
    yield from ((f"warning: {line}", "yellow") for line in reply.get("warnings", []))
    if reply["status"] == "rejected":
        yield from _refusal_rows(reply)
    elif reply["status"] in ("committed", "attached"):
        receipts = counted(reply["receipts"], "receipt")
        yield f"{reply['status']}: {reply['commit']:.12} with {receipts}", "bold green"
    else:
        yield from _write_rows(reply)


def _refusal_rows(reply: Json) -> Iterator[Row]:
    for finding in reply.get("findings", []):
        yield from finding_rows(finding)
    for failure in reply.get("failures", []):
        yield f"failed: {failure['test']}", "bold"
        yield from ((f"    {line}", "") for line in split_lines(failure["output"]))
    yield from ((f"  {name}", "") for name in reply.get("tests", []))
    yield from (
        (f"  {line}", "") for line in split_lines(reply.get("output") or reply.get("text", ""))
    )
    edit = f" edit {reply['edit']}:" if "edit" in reply else ""
    yield f"rejected[{reply['reason']}]{edit} {reply['message']}", "bold red"
    yield f"  next: {reply['remedy']}", ""
    if "approval" in reply:
        yield f"  {reply['approval']}", ""
    yield "Nothing was written.", "dim"


def _write_rows(reply: Json) -> Iterator[Row]:
    for file in reply.get("files", []):
        yield f"  {file['file']}  {file['hash'] or 'deleted'}", ""
    for check in reply.get("checks", []):
        tests = check.get("tests")
        counts = (
            "{passed} passed, {failed} failed, {skipped} skipped".format(**tests) if tests else ""
        )
        yield (
            f"  {check['kind']}: {check['command']}: {counts or 'exit ' + str(check['exitCode'])}",
            "",
        )
    for name in reply.get("testsOwed", []):
        yield f"  has to pass before a commit: {name}", "yellow"
    for each in reply.get("expectationsRewritten", []):
        yield f"  expectation rewritten in {each['file']}:", "yellow"
        sides = (("-", each.get("was")), ("+", each.get("now")))
        yield from ((f"    {sign} {text.strip()}", "") for sign, text in sides if text)
    for each in reply.get("neverInvoked", []):
        yield f"  no test invoked {each['function']} in {each['file']}", "yellow"
    if "unverified_no_tests" in (reply["status"], reply.get("wouldBe")):
        yield "  no test passed or was found. Name a command with --test.", "yellow"
    receipt = f": receipt {reply['receipt']:.12}" if "receipt" in reply else ""
    yield reply["status"] + receipt, "bold green" if reply["status"] == "written" else "bold"


def chain_rows(chain: Json) -> Iterator[Row]:
    for commit in chain["commits"]:
        line = f"{commit['status']:<9} {commit['commit']:.12} {commit['subject']}"
        yield line, _STYLES.get(commit["status"], "yellow")
        yield from ((f"          {problem}", "") for problem in commit.get("problems", []))
        if commit["status"] == "verified" and not commit["testedExactly"]:
            yield "          tested beside other work, not as this exact tree", "dim"
    yield from ((problem, "yellow") for problem in chain["problems"])
    if any(commit["status"] == "untrusted" for commit in chain["commits"]):
        yield "If you know the signer, name their public key with --trust.", ""
    count = counted(len(chain["commits"]), "commit")
    yield f"{chain['status']}: {count}, tip {chain['tip']}", _STYLES.get(chain["status"], "yellow")
