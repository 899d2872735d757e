"""Which parts of this machine a sandbox shows, and which it never does."""

import os
import pwd
import sys
from contextlib import suppress
from pathlib import Path

from tallygate.core.errors import UsageError
from tallygate.core.policy import Policy

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
# Not the whole of /etc, where root could read passwords, host keys and registry tokens.
_SETTINGS = (
    *("alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "os-release", "localtime"),
    *("services", "protocols", "mime.types", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs"),
    *("pki/ca-trust", "ca-certificates", "java*", "python3*", "fonts"),
    *("php/*/cli/conf.d", "php/*/mods-available", "maven/m2.conf", "maven/logging"),
)
_NETWORK_SETTINGS = ("hosts", "resolv.conf")
# Below the home folder, each with the variable by which its programs find it.
_HOME_TOOLCHAINS = {
    ".pyenv": "PYENV_ROOT",
    ".nvm": "NVM_DIR",
    ".local/share/uv/python": "UV_PYTHON_INSTALL_DIR",
    ".local/share/fnm": "FNM_DIR",
    ".local/share/mise/installs": "",
    ".asdf": "ASDF_DATA_DIR",
    ".volta": "VOLTA_HOME",
    ".rustup": "RUSTUP_HOME",
    ".cargo/bin": "",
    ".bun/bin": "",
    ".deno/bin": "",
    ".sdkman/candidates": "",
    "go/pkg/mod": "GOMODCACHE",
}

TOOLCHAIN_VARIABLES = tuple(filter(None, _HOME_TOOLCHAINS.values()))


def homes() -> list[Path]:
    found = [Path.home()]
    with suppress(KeyError):
        found.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return list(dict.fromkeys(home.resolve() for home in found))


def holds_a_home(folder: Path) -> bool:
    return any(home.is_relative_to(folder.resolve()) for home in homes())


def settings(*, network: bool) -> list[Path]:
    patterns = _SETTINGS + (_NETWORK_SETTINGS if network else ())
    return [path for each in patterns for path in sorted(Path("/etc").glob(each)) if path.exists()]


def toolchains() -> dict[Path, str]:
    """Folders of interpreters and compilers outside the system's, and their variables."""
    found: dict[Path, str] = {}
    home_folders, programs = homes(), search_path()
    for name, variable in _HOME_TOOLCHAINS.items():
        moved = [Path(os.environ[variable])] if os.environ.get(variable) else []
        places = [*moved, *(home / name for home in home_folders)]
        if place := next((each for each in places if os.path.isdir(each)), None):  # noqa: PTH112
            found[place] = variable
    active = [os.environ.get(name, "") for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    # Where CI runners and vendors unpack theirs.
    unpacked = [str(each.parent) for each in programs if each.match("/opt/*/bin")] + [
        str(each.parent) for each in programs if each.is_relative_to("/opt/hostedtoolcache")
    ]
    for name in filter(None, (sys.base_prefix, sys.prefix, *active, *unpacked)):
        if not any(Path(name).is_relative_to(shown) for shown in (*map(Path, SYSTEM), *found)):
            found[Path(name)] = ""
    return {
        folder: variable
        for folder, variable in found.items()
        if folder.is_absolute() and folder.is_dir() and not holds_a_home(folder)
    }


def search_path() -> list[Path]:
    """The caller's PATH, then the running environment's programs and the system's."""
    entries = [*os.get_exec_path(), str(Path(sys.executable).parent), "/usr/bin", "/bin"]
    return [Path(entry) for entry in dict.fromkeys(entries) if Path(entry).is_absolute()]


def secrets() -> list[Path]:
    """Hidden even when they lie in a mounted folder."""
    from platformdirs import user_config_path

    named = os.environ.get("TALLYGATE_KEY")
    return [user_config_path("tallygate"), *([Path(named).expanduser()] if named else [])]


def policy_folders(policy: Policy, root: Path) -> tuple[Path, ...]:
    """Those of `[sandbox] folders` that this machine has. Relative ones start at `root`."""
    names = policy.document.get("sandbox", {}).get("folders", [])
    folders = [root / Path(name).expanduser() for name in names]
    for name, folder in zip(names, folders, strict=True):
        if holds_a_home(folder):
            raise UsageError(
                f"the sandbox folder '{name}' holds the home folder",
                "List only the folders that are needed under [sandbox] in the policy.",
            )
    return tuple(Path(os.path.normpath(folder)) for folder in folders if folder.exists())


def own_package_folders() -> tuple[Path, ...]:
    """To import tallygate inside. An editable install has links that lead out of the package."""
    package = Path(__file__).parents[2]
    return (package, *sorted(each.resolve() for each in package.iterdir() if each.is_symlink()))


def recorded_name(folder: Path, working: Path) -> str:
    """A name that does not depend on who runs it, or where."""
    if folder.is_relative_to(working):
        return f"./{folder.relative_to(working)}"
    for home in homes():
        if folder.is_relative_to(home):
            return f"~/{folder.relative_to(home)}"
    return "(tallygate's Python environment)" if folder == Path(sys.prefix) else str(folder)
