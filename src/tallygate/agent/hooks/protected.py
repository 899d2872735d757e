"""The files that only people may change or open."""

import os
import re
from pathlib import Path

_PROTECTED = (
    *("tallygate.toml", ".tallygate", ".harness-hash", ".harness-hash-extra-patterns"),
    *("tests/testing.md", ".git/hooks", ".git/config"),
    *(".husky/pre-commit", ".husky/pre-push", ".husky/_", ".huskyrc", ".config/husky"),
    *(".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml"),
    *(".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/hooks.json", ".codex/config.toml", ".dsh/hooks.json", ".dsh/tallygate.patch.yml"),
    *(".cursor/hooks.json", ".gemini/settings.json", ".local/share/tallygate"),
    *(".github/hooks", ".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    *(".copilot/hooks", ".copilot/settings.json"),
    *(".opencode/plugins/tallygate.js", ".config/opencode/plugins/tallygate.js"),
)
_ANY = "|".join(map(re.escape, _PROTECTED))
# In any case, as some file systems see names.
MENTION = re.compile(rf"(?<![\w.-])({_ANY})(?![\w.-])", re.I)
_INSIDE = re.compile(rf"/(?=({_ANY})/)", re.I)


def is_key(word: str) -> bool:
    named = os.environ.get("TALLYGATE_APPROVER_KEY")
    return word.endswith(("/approver-key.pem", *([named] if named else [])))


def changes(words: list[str], folder: Path) -> str | None:
    """Says which of these paths is protected, if one is."""
    return next((f"changes {word}" for word in words if _is_protected(word, folder)), None)


def removes(words: list[str], folder: Path) -> str | None:
    """The same for paths that go as a whole, so that a folder counts by what it holds."""
    splits = [
        (name[:at], name[at + 1 :])
        for name in _PROTECTED
        for at, letter in enumerate(name)
        if letter == "/"
    ]
    inside = [
        f"{word}/{rest}"
        for word in words
        for top, rest in splits
        if f"/{word.rstrip('/*')}".endswith(f"/{top}")
    ]
    present = [each.replace("/*/", "/") for each in inside]
    return changes([*words, *(each for each in present if os.path.lexists(folder / each))], folder)


def _is_protected(word: str, folder: Path) -> bool:
    """Only at the top of a repository or in the home folder, so that fixtures stay editable."""
    if "\0" in word or len(word) > 4096:
        return False
    path = folder / os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111
    for form in {Path(os.path.normpath(path)), Path(os.path.realpath(path))}:
        for found in _INSIDE.finditer(f"{form}/"):
            top = Path(str(form)[: found.end()])
            if top == Path.home() or os.path.lexists(top / ".git"):
                return True
    return False
