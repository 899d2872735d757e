"""Record the project's rules, for agents to read and the gates to enforce.

The ledger is .tallygate/rules.ndjson, and only grows. The write gate holds a new rule at once;
`audit` and `check` hold it once it is committed on the base.
"""

import textwrap
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator

from tallygate.cli.arguments import add_repo, emit
from tallygate.core.documents import Json
from tallygate.core.progress import say
from tallygate.producers.rules.rows import ProjectRule, active_rules, rule_of
from tallygate.producers.rules.spec import spellings
from tallygate.report.terminal import Row
from tallygate.write.ledger import append, find_rule, rows_in_force
from tallygate.write.workspace import Operator, Workspace

EXAMPLE = 'tallygate rule add "Log, do not print" --check "forbid:print(" --in src/ --enforce'
_ACTIONS = {
    "add": ("record a rule", EXAMPLE),
    "list": ("show the rules in force", "tallygate rule list --all"),
    "supersede": (
        "replace a rule, keeping what is not given anew",
        "tallygate rule supersede 3f9a --in src/api/",
    ),
    "forget": ("withdraw a rule", "tallygate rule forget 3f9a"),
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    for name, (purpose, example) in _ACTIONS.items():
        sets = name in ("add", "supersede")
        checks = textwrap.fill(f"checks: {spellings()}", 78) + "\n\n" if sets else ""
        action = actions.add_parser(
            name, help=purpose, description=purpose, epilog=f"{checks}example:\n  {example}"
        )
        add = action.add_argument
        if name in ("supersede", "forget"):
            add("id", metavar="ID", help="the rule's id, or its start")
        if sets:
            add("text", metavar="TEXT", nargs=None if name == "add" else "?", help="in a sentence")
            add("--check", metavar="CHECK", help="what breaks it")
            add("--in", dest="scope", metavar="SCOPE", help="FILE, FOLDER/, a glob or FILE#SYMBOL")
            add("--enforce", action=BooleanOptionalAction, help="block; otherwise it is only shown")
        if name == "list":
            add("--all", action="store_true", help="replaced and withdrawn rules too")
        add_repo(action)


def run(arguments: Namespace) -> int:
    with Workspace(arguments.repo, Operator()) as workspace:
        if arguments.action == "list":
            return _list(arguments, rows_in_force(workspace.repo, workspace.head()))
        with workspace.locked():
            rules = active_rules(rows_in_force(workspace.repo, workspace.head()))
            old = find_rule(rules, arguments.id) if "id" in arguments else ProjectRule("", "")
            new = None if arguments.action == "forget" else _revised(old, arguments)
            row = append(workspace, new, old.id)
        place = row.get("in", "").partition("#")[0]
        if "*" not in place and not (workspace.root / place).exists():
            say(f"warning: there is no {place} yet, so this rule covers nothing")
    said = _rows([dict(rule_of(row).to_json())]) if new else [(f"{old.id} is withdrawn", "")]
    emit(arguments, row, said)
    return 0


def _revised(old: ProjectRule, arguments: Namespace) -> ProjectRule:
    given = {name: getattr(arguments, name) for name in ("text", "check", "scope", "enforce")}
    return ProjectRule(**vars(old) | {k: value for k, value in given.items() if value is not None})


def _list(arguments: Namespace, rows: list[Json]) -> int:
    active = {rule.id for rule in active_rules(rows)}
    fates = {row.get("supersedes"): "superseded" if "text" in row else "forgotten" for row in rows}
    rules = [
        rule_of(row).to_json() | {"status": fates.get(row["id"], "active")}
        for row in rows
        if "text" in row and (arguments.all or row["id"] in active)
    ]
    nothing = [("No rules. Add one with `tallygate rule add`.", "")]
    emit(arguments, {"schemaVersion": "1", "rules": rules}, _rows(rules) if rules else nothing)
    return 0


def _rows(rules: list[Json]) -> Iterator[Row]:
    for rule in rules:
        state = rule.get("status", "active")
        state = state if state != "active" else "enforced" if rule["enforce"] else "shown"
        yield f"{rule['id']}  {state:<10}  {rule['text']}", "bold"
        parts = [f"{name} {rule[name]}" for name in ("check", "in") if name in rule]
        if parts:
            yield " " * 24 + ", ".join(parts), "dim"
