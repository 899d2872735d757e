"""How a change alters tallygate.toml or .audit-harness.yml."""

import re
from collections.abc import Iterator
from typing import Any

from tallygate.core.paths import matches
from tallygate.core.regexes import lazy_regex
from tallygate.producers.tests.config.documents import leaves
from tallygate.producers.tests.config.settings import Weakening
from tallygate.producers.tests.facts import Happening, Particulars

_MODE = lazy_regex(r"gates\.([^.]+)\.(?:mode|rules\.(.+))")
_GRANTS = lazy_regex(r"approv|unsigned|keys|folders|allow|ignore|exclude|disable|advisory|skip")
_DEMANDS = lazy_regex(r"^write\.(test|typecheck)$|(patterns|require|tools|^extensions)$")

Scope = tuple[str, str, str]
"""A gate, a rule and a path. An empty one stands for all."""


def policy_changes(old: Any, new: Any) -> Iterator[Weakening]:
    """`old` is None if the change brings the file in, as adopting tallygate does."""
    yield from _mode_changes(_modes(old), _modes(new), first=old is None)
    before, after = _settings(old), _settings(new)
    for key in sorted(before.keys() | after.keys()):
        was, now = before.get(key, []), after.get(key, [])
        if was == now:
            continue
        # A first policy has to name an approver.
        names_people = key.startswith(("approvals.approvers", "approvals.reviewers"))
        kind: Happening = "policy_changed" if old is None and names_people else "policy_weakened"
        if _GRANTS.search(key):
            gained = [each for each in now if each not in (*was, "false", "")]
            # An approval of one new reviewer must not let a second one in.
            for added in gained if names_people else gained[:1]:
                yield Weakening(kind, _grant(key, added), key, "", added)
        elif _DEMANDS.search(key):
            for lost in [each for each in was if each not in now][:1]:
                yield Weakening(kind, f"{key} loses {lost}", key, lost, "".join(now[:1]))
        elif key.startswith("gates.") and (growth := _growth(was, now)) >= 0:
            first, second = "".join(was[:1]), "".join(now[:1])
            statement = f"{key} goes from {first or 'its default'} to {second or 'its default'}"
            yield Weakening(kind if growth else "policy_changed", statement, key, first, second)


def _grant(key: str, added: str) -> str:
    if approver := re.fullmatch(r"approvals\.approvers\[(.*)\]\.key", key):
        return f"{approver[1]} can approve findings, with the key {added}"
    return f"{key} gains {added}"


def _growth(was: list[str], now: list[str]) -> float:
    """Every number that a gate takes is a limit. Zero if the two cannot be compared."""
    try:
        return float(now[0]) - float(was[0])
    except (ValueError, IndexError):
        return 0


def _mode_changes(
    before: dict[Scope, str], after: dict[Scope, str], *, first: bool
) -> Iterator[Weakening]:
    """Only gates know their defaults, so each side lists what is stated, the narrowest first."""
    for scope in sorted(before.keys() | after.keys()):
        if before.get(scope) == after.get(scope):
            continue
        gate, rule, path = scope
        around = [(gate, rule, ""), (gate, "", "")]
        was, now = (_on_path(side, scope) for side in (before, after))
        stated = [
            [own, *(side.get(each, "") for each in around)]
            for own, side in ((was, before), (now, after))
        ]
        name = "/".join(filter(None, (gate, rule))) or "every gate"
        name += f" on {path}" if path else ""
        statement = f"{name} goes from {was or 'its default'} to {now or 'its default'}"
        detail: Particulars = {"gate": gate, "rule": rule, "modes": stated, "firstPolicy": first}
        yield Weakening("mode_changed", statement, path or rule or gate, was, now, detail)


def _on_path(modes: dict[Scope, str], scope: Scope) -> str:
    """A path with no entry of its own falls under the last pattern that matches it."""
    if scope in modes or not scope[2]:
        return modes.get(scope, "")
    sample = scope[2].replace("*", "x")
    wider = (each for each in reversed(modes) if each[:2] == scope[:2] and each[2])
    return next((modes[each] for each in wider if matches([each[2]], sample)), "")


def _modes(document: Any) -> dict[Scope, str]:
    found: dict[Scope, str] = {}
    for key, value in leaves(document or {}):
        if named := _MODE.fullmatch(key):
            found[named[1], named[2] or "", ""] = value
    overrides = document.get("overrides") if isinstance(document, dict) else None
    for override in overrides if isinstance(overrides, list) else []:
        entry = dict(leaves(override))
        for key, path in leaves(override):
            if key == "paths":
                scope = entry.get("gate", ""), entry.get("rule", ""), path.removeprefix("!")
                found[scope] = "" if path.startswith("!") else entry.get("mode", "")
    return found


def _settings(document: Any) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, value in leaves(document or {}):
        if not (_MODE.fullmatch(key) or key.startswith("overrides") or key.endswith("].name")):
            found.setdefault(key, []).append(value)
    return found
