"""Which keys differ between two versions of a configuration file."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tallygate.core.change import diff_lines
from tallygate.core.documents import digest_of
from tallygate.core.formats import load_ini, load_toml, load_yaml
from tallygate.core.text import decode, from_git
from tallygate.producers.pins.facts import PinnedEdit

_SIZE_LIMIT = 2 * 2**20
_KEY_LIMIT = 100_000

_INI_NAMES = (".coveragerc", ".importlinter")
_JSON_NAMES = (".c8rc", ".nycrc")
_SETTING = re.compile(r"""([A-Za-z_][\w.-]{0,80})["']?[ \t]*[:=][ \t]*([^,{}\n]{1,200})""")
_SHOWN = re.compile(r"[\^~<>=v]{0,2}-?\d{1,9}(\.\d{1,9}){0,3}%?|true|false|null", re.IGNORECASE)

_VERSION = re.compile(r"(?<![\w.-])v?\d+(?:\.\d+)*(?:[-.+]?(?:a|b|rc|alpha|beta|dev|post)\.?\d*)*")
_OWN_VERSION = re.compile(r"((project|tool\.poetry|metadata|(workspace\.)?package)\.)?version")
_DEPENDENCY = re.compile(
    r"(?!scripts\.)(.*\.)?(\w*[dD]ependencies|[\w-]+-dependencies|dependency-groups|requires"
    r"|install_requires|extras_require|deps|packageManager)([.\[].*)?"
)
_ACTION = re.compile(r"([\w./-]+)@(v?\d[\d.]*|[0-9a-f]{40})")


@dataclass(frozen=True)
class KeyChange:
    key: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        """Only numbers, versions and switches are quoted, since a text may be a secret."""
        if self.old is None or self.new is None:
            return f"{self.key} ({'added' if self.old is None else 'removed'})"
        if _SHOWN.fullmatch(self.old) and _SHOWN.fullmatch(self.new):
            return f"{self.key} ({self.old} to {self.new})"
        return self.key


def describe(path: str, old: bytes, new: bytes) -> PinnedEdit:
    """The keys and lines that differ, and a digest of the edit that a shift does not alter."""
    hunks = diff_lines(old, new)
    was, now = (from_git(data).split("\n") for data in (old, new))
    deleted = [was[number - 1] for hunk in hunks for number in hunk.deleted]
    added = [now[number - 1] for hunk in hunks for number in hunk.added]
    before, after = _parsed(path, old), _parsed(path, new)
    parsed = before is not None and after is not None
    if before is None or after is None:
        before, after = _settings(deleted), _settings(added)
    changes = [
        KeyChange(key, before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    # Places in a list shift as lines do.
    places = [re.sub(r"\[\d+\]", "[]", change.key) for change in changes]
    return {
        "change": "changed",
        "repinned": False,
        "keys": [str(change) for change in changes],
        "parsed": parsed,
        "lines": [hunk.added.start for hunk in hunks],
        "onlyVersions": parsed and bool(changes) and all(map(_is_bump, changes)),
        "edit": digest_of([sorted(set(places)), deleted, added]),
    }


def _parsed(path: str, data: bytes) -> dict[str, str] | None:
    if len(data) > _SIZE_LIMIT:
        return None
    file, text = PurePosixPath(path), decode(data)
    document: object
    try:
        if file.suffix == ".json" or file.name in _JSON_NAMES:
            document = json.loads(text)
        elif file.suffix == ".toml":
            document = load_toml(text)
        elif file.suffix in (".yml", ".yaml"):
            [document] = load_yaml(text) or [None]
        elif file.suffix in (".ini", ".cfg") or file.name in _INI_NAMES:
            document = load_ini(text)
        else:
            return None
        return dict(_leaves("", document, iter(range(_KEY_LIMIT))))
    except (ValueError, RecursionError):
        return None


def _leaves(key: str, value: object, budget: Iterator[int]) -> Iterator[tuple[str, str]]:
    """The budget stops YAML aliases that multiply."""
    if next(budget, None) is None:
        raise ValueError("too many keys")
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            # Quoted, or a key with a dot could stand in for a nested one.
            part = json.dumps(name) if re.search(r'[.\["]', name) else name
            yield from _leaves(f"{key}.{part}" if key else part, inner, budget)
    elif isinstance(value, list) and value:
        for place, inner in enumerate(value):
            yield from _leaves(f"{key}[{place}]", inner, budget)
    else:
        yield key, value if isinstance(value, str) else json.dumps(value, default=str)


def _settings(lines: list[str]) -> dict[str, str]:
    """What looks like `key: value`, in scripts and prose."""
    settings = {}
    seen: Counter[str] = Counter()
    for line in lines[:_KEY_LIMIT]:
        for key, value in _SETTING.findall(line[:2000]):
            settings[f"{key}[{seen[key]}]" if seen[key] else key] = value.strip()
            seen[key] += 1
    return settings


def _is_bump(change: KeyChange) -> bool:
    """The project's own version, or a later one of the same dependency or action."""
    key, old, new = change.key, change.old, change.new
    if old is None or new is None:
        return False
    if _OWN_VERSION.fullmatch(key):
        return bool(_VERSION.match(old) and _VERSION.match(new))
    if key.endswith(".uses"):
        was, now = _ACTION.fullmatch(old), _ACTION.fullmatch(new)
        if not was or not now or was[1] != now[1]:
            return False
        return 40 in (len(was[2]), len(now[2])) or _numbers(was[2]) <= _numbers(now[2])
    if not _DEPENDENCY.fullmatch(key) or re.search(r"[/;]", old + new):
        return False
    return _VERSION.sub("", old) == _VERSION.sub("", new) and _numbers(old) <= _numbers(new)


def _numbers(text: str) -> list[list[int]]:
    return [[int(n) for n in re.findall(r"\d{1,18}", each)] for each in _VERSION.findall(text)]
