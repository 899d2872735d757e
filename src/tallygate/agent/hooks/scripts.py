"""Adds tallygate to git's hook scripts, beside whatever they already do."""

import os
import re
from pathlib import Path

from tallygate.agent.hooks.files import rewrite
from tallygate.agent.hooks.launching import SHARED, private_launcher
from tallygate.core.errors import UsageError
from tallygate.core.git import Repo, run_git
from tallygate.core.text import from_git, to_git

HOOKS = ("pre-commit", "pre-push")

_BEGIN, _END = "# >>> tallygate", "# <<< tallygate"
_BLOCK = re.compile(rf"^{_BEGIN}.*?^{_END}\n", re.DOTALL | re.MULTILINE)
_SHELL = re.compile(r"#![^\n]*\b(ba|da|z|k)?sh\b[^\n\r]*\n")
_SHEBANG = "#!/bin/sh\n"
_ASIDE = ".before-tallygate"
_HAND_OVER = f'[ ! -x "$0{_ASIDE}" ] || exec "$0{_ASIDE}" "$@"\n'
_BODIES = {
    "pre-commit": "{launcher} hook pre-commit || exit $?\n",
    # The rest of the script gets git's list of refs again.
    "pre-push": """\
tallygate_refs=$(cat)
printf '%s\\n' "$tallygate_refs" | {launcher} hook pre-push -- "$@" || exit $?
[ -z "$tallygate_refs" ] || exec <<TALLYGATE_REFS
$tallygate_refs
TALLYGATE_REFS
""",
}


def hooks_folder(repo: Repo) -> Path:
    """Where git looks, or where husky's generated scripts look in turn."""
    arguments = ("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    folder = Path(from_git(run_git(*arguments, cwd=repo.root, env=os.environ)).removesuffix("\n"))
    return folder.parent if folder.parts[-2:] == (".husky", "_") else folder


def installed_hooks(repo: Repo) -> list[str]:
    folder = hooks_folder(repo)
    return [name for name in HOOKS if _BLOCK.search(_text(folder / name))]


def install_hooks(repo: Repo) -> list[Path]:
    folder = hooks_folder(repo)
    if not any(folder.resolve().is_relative_to(own) for own in (repo.root, repo.common_dir)):
        raise UsageError(
            f"core.hooksPath is {folder}, which other repositories may share",
            "Call `tallygate hook pre-commit` and `tallygate hook pre-push` from there yourself.",
        )
    launcher = SHARED if are_shared(repo) else private_launcher()
    return [path for name in HOOKS for path in _install(folder / name, launcher)]


def are_shared(repo: Repo) -> bool:
    """Whether git's hooks lie in the working tree, where they are committed, as husky's do."""
    return not hooks_folder(repo).resolve().is_relative_to(repo.common_dir)


def remove_hooks(repo: Repo) -> list[Path]:
    return [path for name in HOOKS for path in _remove(hooks_folder(repo) / name)]


def _text(path: Path) -> str:
    return from_git(path.read_bytes()) if path.is_file() else ""


def _install(path: Path, launcher: str) -> list[Path]:
    text = _BLOCK.sub("", _text(path))
    # Husky hands its scripts to sh, whatever their mode or first line.
    is_sourced = path.parent.name == ".husky"
    is_shell = is_sourced or (_SHELL.match(text) and os.access(path, os.X_OK))
    if path.is_symlink() or (path.exists() and not is_shell):
        aside = path.with_name(path.name + _ASIDE)
        if os.path.lexists(aside):
            raise UsageError(f"both {path} and {aside.name} exist", "Remove one, and try again.")
        path.rename(aside)
        text = _SHEBANG + _HAND_OVER
    text = text or _SHEBANG
    start = shebang.end() if (shebang := _SHELL.match(text)) else 0
    body = _BODIES[path.name].format(launcher=launcher)
    block = f"{_BEGIN} (`tallygate install git --remove` takes this out)\n{body}{_END}\n"
    return rewrite(path, to_git(text[:start] + block + text[start:]), executable=True)


def _remove(path: Path) -> list[Path]:
    text, found = _BLOCK.subn("", _text(path))
    if not found:
        return []
    aside = path.with_name(path.name + _ASIDE)
    if text == _SHEBANG + _HAND_OVER and os.path.lexists(aside):
        aside.replace(path)
        return [path]
    return rewrite(path, None if text == _SHEBANG else to_git(text))
