"""Which tests a change adds, edits and removes, whether or not that weakens them."""

from dataclasses import dataclass, field

from tallygate.analysis.roles import Roles, presumed_role
from tallygate.analysis.terms import same_tree
from tallygate.core.change import Change
from tallygate.producers.tests.sides import Side, is_test_code
from tallygate.producers.tests.suites import Test
from tallygate.producers.tests.suites.matching import match


@dataclass
class Inventory:
    added: list[Test] = field(default_factory=list)
    edited: list[tuple[Test, Test]] = field(default_factory=list)
    removed: list[Test] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Changed files that may hold tests, and whose tests cannot be counted."""


def inventory_of(change: Change) -> Inventory:
    found, roles = Inventory(), Roles.before(change)
    before, after = Side(change.before), Side(change.after)
    for file in change.files:
        old, new = change.old_bytes(file), change.new_bytes(file)
        if not is_test_code(file.path, new or old, roles):
            found.unread += [file.path] if presumed_role(file.path) == "test" else []
            continue
        if file.old_path:
            before.add(file.old_path, old)
        suite = after.add(file.new_path, new) if file.new_path else None
        if suite and (suite.errors or not suite.tests):
            found.unread.append(file.path)
    was, now = ([t for suite in side.changed for t in suite.tests] for side in (before, after))
    moves = {f.old_path: f.new_path for f in change.files if f.old_path and f.new_path}
    pairs = match(was, now, moves, renames=False)
    taken = set(pairs.values())
    found.added = [test for test in now if test not in taken]
    found.removed = [test for test in was if test not in pairs]
    found.edited = [(one, other) for one, other in pairs.items() if _differ(one, other)]
    return found


def _differ(old: Test, new: Test) -> bool:
    if (old.header, old.name) != (new.header, new.name):
        return True
    return old.function.source != new.function.source and not same_tree(old.function, new.function)
