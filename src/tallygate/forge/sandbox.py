"""Makes the sandbox work on a runner that is thrown away after the job."""

import os
import shutil
import subprocess
from pathlib import Path

from tallygate.core.progress import say, working
from tallygate.core.sandbox import why_unavailable
from tallygate.core.text import clip

# Ubuntu 24.04 has AppArmor withhold user namespaces from programs that have no profile.
RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

_SECONDS = 300


def prepare_sandbox() -> None:
    """If this does not help, the audit itself says why there is no sandbox, and gives exit 2."""
    if not shutil.which("bwrap"):
        install = ("apt-get", "install", "-y", "-qq", "--no-install-recommends", "bubblewrap")
        # A hosted runner's lists of packages are mostly fresh enough, and an update is slow.
        with working("installing bubblewrap"):
            if _as_root(*install) and (
                problem := _as_root("apt-get", "update") or _as_root(*install)
            ):
                say(f"warning: bubblewrap could not be installed: {problem}")
    if RESTRICTION.exists() and RESTRICTION.read_text().strip() == "1" and why_unavailable():
        say("allowing user namespaces on this runner, for the sandbox")
        if problem := _as_root("sysctl", "-w", f"kernel.{RESTRICTION.name}=0"):
            say(f"warning: user namespaces could not be allowed: {problem}")


def _as_root(*command: str) -> str | None:
    """What went wrong, if anything did."""
    try:
        done = subprocess.run(
            [*(("sudo", "-n") if os.geteuid() else ()), *command],
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = done.stderr.strip().rpartition("\n")[2] or f"exit {done.returncode}"
    return clip(said) if done.returncode else None
