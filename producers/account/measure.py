"""Reads each account, and holds its statements against the change that it describes."""

import shlex
from collections.abc import Mapping

from tallygate.core.change import Change
from tallygate.core.errors import CannotMeasure
from tallygate.core.facts import NOT_ENTERED, Evidence, Fact, FactReport, Gap
from tallygate.core.git import MESSAGE
from tallygate.core.regexes import lazy_regex
from tallygate.core.text import clip
from tallygate.producers.account.facts import IN_THE_ACCOUNT, OUTCOMES, STATEMENT, Held
from tallygate.producers.account.model import Answer, Statement, unchecked
from tallygate.producers.account.reading import statements_in
from tallygate.producers.account.sources import Account, accounts_of

MOST_COMMITS = 200
MOST_STATEMENTS = 200
_PATHS_IN_A_COMMAND = 4
_KIND = "statement"
_SQUASHED = lazy_regex(r"\n\n\* \S.*\n(?s:.*)\n\* \S|Squashed commit of|This is a combination of")
_OF_ANOTHER_COMMIT = lazy_regex(r"(fixup|squash|amend)! |Revert |Reapply ")


def measure(change: Change, named: str | None, facts: Mapping[str, FactReport]) -> FactReport:
    report, accounts = FactReport(), accounts_of(change, named)
    if accounts[MOST_COMMITS:]:
        reason = f"only the last {MOST_COMMITS} commits' messages were read. Audit a smaller range."
        report.gaps.append(Gap(_KIND, reason, NOT_ENTERED))
    for account in accounts[:MOST_COMMITS]:
        if account.commit and _OF_ANOTHER_COMMIT.match(account.text):
            continue
        statements = statements_in(account.text, is_commit=bool(account.commit))
        if statements[MOST_STATEMENTS:]:
            reason = f"only the first {MOST_STATEMENTS} statements of an account were checked."
            report.gaps.append(Gap(_KIND, reason, NOT_ENTERED))
        if statements:
            report.facts += _held(statements[:MOST_STATEMENTS], account, change, facts, report)
    if report.facts:
        report.evaluated.append({"kind": _KIND, "count": len(report.facts)})
    else:
        reason = "the author states nothing that can be checked"
        report.not_applicable.append(Gap(_KIND, reason, "no-statement"))
    return report


def _held(
    statements: list[Statement],
    account: Account,
    whole: Change,
    facts: Mapping[str, FactReport],
    report: FactReport,
) -> list[Fact[Held]]:
    from tallygate.producers.account.holding import Holder

    try:
        change = Change.of_commit(whole.repo, account.commit) if account.commit else whole
    except CannotMeasure as error:
        report.gaps.append(Gap(_KIND, str(error), NOT_ENTERED))
        return []
    holder, held = Holder(change, whole, account.text, facts), []
    is_squashed = bool(account.commit and _SQUASHED.search(account.text))
    for statement in statements:
        try:
            answer = holder.answer(statement)
        except RecursionError:
            answer = unchecked("the code is nested too deeply to follow")
        if answer and answer.status == "refuted" and is_squashed and statement.line > 1:
            answer = unchecked(f"{answer.found}, but this may be a step that a later one undid")
        held += [_fact(statement, answer, account, change)] if answer else []
    return held


def _fact(statement: Statement, answer: Answer, account: Account, change: Change) -> Fact[Held]:
    said = clip(statement.said, 200)
    detail = Held(topic=statement.topic, said=said, subject=statement.subject, found=answer.found)
    if answer.files:
        detail["files"] = list(answer.files)
    revisions = [change.base] if change.is_uncommitted else [change.base, change.head]
    paths = ["--", *answer.files] if 0 < len(answer.files) <= _PATHS_IN_A_COMMAND else []
    place = MESSAGE if account.commit else IN_THE_ACCOUNT
    return STATEMENT.fact(
        statement=f'"{said}" is {OUTCOMES[answer.status]}: {answer.found}',
        evidence=Evidence(place, statement.line, account.commit or None, snippet=said),
        command=shlex.join(["git", "diff", *revisions, *paths]),
        detail=detail,
        status=answer.status,
        method="static",
    )
