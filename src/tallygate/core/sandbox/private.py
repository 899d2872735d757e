"""What a mounted folder holds that is its owner's and not the project's: secrets and sockets."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tallygate.core.errors import CannotMeasure
from tallygate.core.git import isolated_environment, run_git

# These hold a person's own settings, so they are hidden unless git tracks them.
_PERSONAL = re.compile(
    r"\.env(rc|[._-].*)?|.*\.env|\.(npmrc|yarnrc\.yml|pypirc|netrc|pgpass|git-credentials)"
    r"|\.dev\.vars|\.secrets?(\..*)?|\.(aws|ssh|kube|gnupg|docker|azure)",
    re.I,
)
# These may as well be a test's new fixtures, so they are hidden only if git ignores them.
_SECRET = re.compile(
    r".*\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate(\.backup)?|secret|token)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|local[._]settings\.\w+|settings\.local\.\w+"
    r"|(.*[._-])?(secrets?|credentials?|service[_-]?account|tokens?|api[_-]?keys?)"
    r"([._-][\w.-]*)?(?<!\.pyc)(?<!\.js)(?<!\.ts)(?<!\.map)(?<!\.class)(?<!\.so)",
    re.I,
)
# Every name above holds one of these, and few others do. A large tree is sifted by it first.
_HINT = re.compile(
    r"^\.|^id_|\.(?:env|p[e1fp]|jks|kdbx|tf)|key|kube|local|secret|cred|account|token"
)
_TEMPLATE = re.compile(r".*\.(example|sample|template|dist)", re.I)
_INSTALLED = ("node_modules", "site-packages", "__pycache__", "target", "vendor")
_GIT_SETTINGS = ("config", "config.worktree", "credentials", "FETCH_HEAD")


def private_paths(working: Path, others: Sequence[Path]) -> list[Path]:
    """Sockets, git's settings and personal files, and in the working folder all other secrets.

    The others are often caches of packages, where a certificate is no secret.
    """
    found = list(_listening())
    for folder in (working, *others):
        named: list[Path] = []
        for entry in _walk(folder):
            if entry.name == ".git":
                found += _git_settings(Path(entry))
            elif not (entry.is_file() or entry.is_dir() or entry.is_symlink()):
                found.append(Path(entry))
            elif _is_named_as_secret(entry) and (
                folder == working or _PERSONAL.fullmatch(entry.name)
            ):
                named.append(Path(entry))
        if named and _is_in_a_repository(folder):
            found += _not_the_projects(folder, named)
        elif folder != working:
            # A working folder that is in no repository is a checkout, and all in it is committed.
            found += named
    return found


def _is_in_a_repository(folder: Path) -> bool:
    return any((each / ".git").exists() for each in (folder, *folder.parents))


def _is_named_as_secret(entry: "os.DirEntry[str]") -> bool:
    if not _HINT.search(entry.name.lower()):
        return False
    is_named = _PERSONAL.fullmatch(entry.name) or _SECRET.fullmatch(entry.name)
    if not is_named or _TEMPLATE.fullmatch(entry.name):
        return False
    # A virtual environment is often called `.env`.
    return not Path(entry.path, "pyvenv.cfg").exists()


def _walk(folder: Path) -> Iterator["os.DirEntry[str]"]:
    """Installed packages are passed over. `_listening` finds a socket among those."""
    waiting = [str(folder)] if folder.name not in _INSTALLED else []
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False) and entry.name not in (".git", *_INSTALLED):
                    waiting.append(entry.path)


def _listening() -> Iterator[Path]:
    with suppress(OSError):
        rows = Path("/proc/net/unix").read_bytes().split(b"\n")
        for name in {row.split(None, 7)[-1] for row in rows if b" /" in row}:
            with suppress(OSError):
                if stat.S_ISSOCK(Path(os.fsdecode(name)).lstat().st_mode):
                    yield Path(os.fsdecode(name))


def _git_settings(git: Path) -> Iterator[Path]:
    """A remote's address, or a header that CI adds, may hold a token."""
    for parent, folders, names in os.walk(git):
        is_git_folder = "HEAD" in names
        folders[:] = [n for n in folders if not is_git_folder or n in ("modules", "worktrees")]
        yield from (Path(parent, name) for name in names if name in _GIT_SETTINGS)


def _not_the_projects(folder: Path, paths: list[Path]) -> list[Path]:
    def listed(*options: str) -> set[Path]:
        settings = ("-c", "core.fsmonitor=false", "-c", "safe.directory=*", "--literal-pathspecs")
        names = [str(path.relative_to(folder)) for path in paths] if len(paths) < 500 else []
        arguments = (*settings, "ls-files", "-z", *options, "--", *names)
        listing = run_git(*arguments, cwd=folder, env=isolated_environment())
        files = [folder / os.fsdecode(name) for name in listing.split(b"\0") if name]
        return {each for file in files for each in (file, *file.parents)}

    try:
        shown = listed("--cached", "--others", "--exclude-standard")
        tracked = listed("--cached")
    except CannotMeasure:
        return paths
    return [p for p in paths if p not in (tracked if _PERSONAL.fullmatch(p.name) else shown)]
