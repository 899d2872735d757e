"""How a hook finds tallygate. A host's PATH often lacks the environment that it is installed in."""

import shlex
import shutil
import sys
from pathlib import Path

LINKS = ".local/share/tallygate/bin"
"""Below the home folder. It is the same on every machine, so a committed file can name it."""

SHARED_PATH = f'PATH="$HOME/{LINKS}:$PATH"'
SHARED = f"{SHARED_PATH} tallygate"


def _script() -> Path | None:
    beside = Path(sys.executable).with_name("tallygate")
    found = beside if beside.is_file() else shutil.which("tallygate")
    return Path(found).absolute() if found else None


def private_launcher() -> str:
    """Shell text that starts this tallygate, for a file that never leaves this machine."""
    if script := _script():
        return f'PATH={shlex.quote(str(script.parent))}:"$PATH" tallygate'
    # -P keeps the audited repository's modules from standing in for ours.
    return f"{shlex.quote(sys.executable)} -P -m tallygate"


def link_for_shared_files() -> str:
    """Makes `SHARED` start this tallygate. Returns what the user must do if it cannot."""
    link, script = Path.home() / LINKS / "tallygate", _script()
    if script is None:
        return "The hooks need the command `tallygate` on the agent's PATH."
    try:
        if link.resolve() != script.resolve():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(script)
    except OSError as error:
        return f"{link} could not be made ({error.strerror}), so put {script.parent} on PATH."
    return ""
