"""Rewrites a file that belongs to the user."""

import stat
from contextlib import suppress
from pathlib import Path

from tallygate.core.files import write_atomically


def rewrite(path: Path, data: bytes | None, *, executable: bool = False) -> list[Path]:
    """Keeps its mode and any link to it. None deletes it. Returns the path if that changed it."""
    real = path.resolve()
    if data == (real.read_bytes() if real.exists() else None):
        return []
    if data is None:
        real.unlink()
        with suppress(OSError):
            real.parent.rmdir()
            if real.parent.name in ("hooks", "plugins"):
                real.parent.parent.rmdir()
        return [path]
    mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else None
    write_atomically(real, data)
    if mode or executable:
        real.chmod(mode or 0o755)
    return [path]
