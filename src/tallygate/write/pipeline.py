"""From a proposal to files on disk and a receipt, or to a refusal."""

from collections.abc import Sequence
from datetime import UTC, datetime

from tallygate import __version__
from tallygate.analysis.symbols import content_hash, symbols_in
from tallygate.analysis.syntax import language_of
from tallygate.core.documents import Json, sha256, without_empty
from tallygate.core.facts import FactReport
from tallygate.core.git import Entry
from tallygate.flow.verdict import findings_of
from tallygate.producers.tests.facts import KINDS
from tallygate.write.confine import require_no_hooks
from tallygate.write.gating import require_pass, require_tests_kept, run_gates, warnings_of
from tallygate.write.ledger import rules_in_force
from tallygate.write.proposal import FileEdit, edits_of, plan
from tallygate.write.receipts import RECEIPT_TYPE, UNTESTED, WRITTEN, Pending, Signed
from tallygate.write.refusal import REPLY_VERSION, Refusal
from tallygate.write.staging import Staged, stage
from tallygate.write.textfile import TextFile
from tallygate.write.trial.commands import commands_for
from tallygate.write.trial.run import Tested, Trials
from tallygate.write.workspace import Workspace

_SYMBOLS_SHOWN = 20


def apply(workspace: Workspace, proposal: object, *, dry_run: bool = False) -> Json:
    """Raises `Refusal` unless every step passes."""
    edits = edits_of(proposal)
    with workspace.locked():
        files = plan(workspace.root, edits)
        reply = _write(workspace, files, dry_run) if files else {"status": "unchanged"}
        told = without_empty(recovered=workspace.recovered)
        return {"schemaVersion": REPLY_VERSION, "exitCode": 0} | reply | told


def _write(workspace: Workspace, files: list[FileEdit], dry_run: bool) -> Json:
    require_no_hooks(workspace.root, workspace.hooks, [file.path for file in files])
    head, tree = workspace.head(), workspace.tree()
    policy, rules = workspace.policy(head), rules_in_force(workspace.repo, head)
    staged = stage(workspace.repo, head, tree, files)
    trials = Trials(workspace, policy, files, staged)

    # Nothing runs until the checks that only read have passed.
    running = [rule for rule in rules if rule.check.startswith("cmd:")]
    reading = [rule for rule in rules if rule not in running]
    outcome = run_gates(staged.change, policy, reading, None)
    verdicts = [outcome.verdict]
    require_pass(workspace, verdicts[0])
    if running:
        ran = run_gates(staged.change, policy, running, trials.edited.run, ["rules"])
        require_pass(workspace, ran.verdict)
        verdicts.append(ran.verdict)
    try:
        tested = trials.run(commands_for(workspace, policy, head, tree))
    finally:
        if stood_still := workspace.tree() == tree:
            trials.remember()
    require_tests_kept(workspace, outcome, policy, tested.vanished, files[0].path)

    previous, place = Pending(workspace.state).last()
    owed = sorted((tested.written_first | set(previous.owed if previous else ())) & tested.failing)
    symbols = {file.path: _changed_symbols(file) for file in files}
    reply = _reply(files, symbols, tested, owed, verdicts)
    rewritten = without_empty(expectationsRewritten=_rewritten(outcome.facts.get("tests")))
    reply |= rewritten
    if dry_run:
        return reply | {"status": "would_write", "wouldBe": reply["status"]}
    predicate = {
        "tool": {"name": "tallygate", "version": __version__},
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "status": reply["status"],
        "previous": previous and previous.signed.id,
        "head": head,
        "trees": {"before": staged.before, "after": staged.after, "stoodStill": stood_still},
        "files": [_file_record(file, staged, symbols[file.path]) for file in files],
        "policy": verdicts[0]["policy"],
        "rules": [rule.to_json() | {"sha256": rule.digest} for rule in rules],
        "gates": [_gate_record(result) for verdict in verdicts for result in verdict["gates"]],
        "checks": tested.checks,
        "testsOwed": owed,
        "testsRemoved": tested.vanished,
        **rewritten,
        "sandbox": tested.sandbox,
        "coverage": tested.coverage,
    }
    subjects = _subjects(staged.after, predicate["files"])
    receipt = Signed.issue(RECEIPT_TYPE, subjects, predicate, workspace.operator.key)
    workspace.journal.land(files, place, receipt.line + b"\n")
    workspace.wrote(files, staged.before, staged.after)
    if not receipt.envelope.signatures:
        reply.setdefault("warnings", []).append("the receipt is not signed. Name a key with --key.")
    return reply | {"receipt": receipt.id}


def _reply(
    files: Sequence[FileEdit],
    symbols: dict[str, list[Json]],
    tested: Tested,
    owed: list[str],
    verdicts: list[Json],
) -> Json:
    def described(file: FileEdit) -> Json:
        hashes = {each["ref"]: each["after"] for each in symbols[file.path][:_SYMBOLS_SHOWN]}
        new = None if file.new is None else content_hash(file.new)
        return {"file": file.path, "hash": new} | without_empty(symbols=new and hashes)

    return {"status": WRITTEN if tested.vouches else UNTESTED} | without_empty(
        files=[described(file) for file in files],
        checks=tested.checks,
        testsOwed=owed,
        neverInvoked=tested.coverage and tested.coverage["neverInvoked"],
        warnings=[line for verdict in verdicts for line in warnings_of(verdict)],
    )


def _rewritten(tests: Json | None) -> list[Json]:
    """The expected results that the edit changes. They pass, and a reviewer should see them."""
    facts = FactReport.from_json(tests).of(KINDS["expectation_changed"]) if tests else []
    return [
        {"file": fact.evidence.file, "tests": fact.detail.get("tests", [])}
        | without_empty(
            was=fact.detail["before"]["text"] if "before" in fact.detail else None,
            now=fact.detail["after"]["text"] if "after" in fact.detail else None,
        )
        for fact in facts
    ]


def _changed_symbols(file: FileEdit) -> list[Json]:
    def hashes(content: bytes | None) -> dict[str, str]:
        try:
            source = TextFile.of(file.path, content).parse() if content else None
        except Refusal:
            return {}
        return {each.ref: each.hash for each in symbols_in(source)} if source else {}

    old, new = (hashes(file.old), hashes(file.new)) if language_of(file.path) else ({}, {})
    return [
        {"ref": ref, "before": old.get(ref), "after": new.get(ref)}
        for ref in new | old
        if old.get(ref) != new.get(ref)
    ]


def _file_record(file: FileEdit, staged: Staged, symbols: list[Json]) -> Json:
    def side(content: bytes | None, entry: Entry | None) -> Json | None:
        if content is None or entry is None:
            return None
        return {"sha256": sha256(content), "gitBlob": entry.id, "mode": entry.mode}

    before, after = staged.entries[file.path]
    sides = {"before": side(file.old, before), "after": side(file.new, after)}
    return {"path": file.path, "symbols": symbols} | sides


def _gate_record(result: Json) -> Json:
    findings = [
        {key: finding[key] for key in ("rule", "level", "fingerprint", "file")}
        for finding in findings_of({"gates": [result]})
    ]
    return {"gate": result["gate"], "status": result["status"]} | without_empty(findings=findings)


def _subjects(tree: str, files: list[Json]) -> list[Json]:
    written = [
        {"name": each["path"], "digest": {key: each["after"][key] for key in ("sha256", "gitBlob")}}
        for each in files
        if each["after"]
    ]
    return [{"name": ".", "digest": {"gitTree": tree}}, *written]
