"""Replaces a file so that whatever stood there is kept, even if it was saved an instant before."""

import ctypes
import errno
import os
from contextlib import suppress
from pathlib import Path

_HERE, _NO_REPLACE, _EXCHANGE = -100, 1, 2
_UNSUPPORTED = (errno.ENOSYS, errno.EINVAL, errno.ENOTSUP)


def exchange(spare: Path, target: Path) -> None:
    """Gives each name what the other has. Either may have nothing.

    Raises `FileExistsError` or `FileNotFoundError` if the target comes or goes meanwhile.
    """
    if not os.path.lexists(spare):
        target.rename(spare)
    elif not os.path.lexists(target):
        _move_unless_taken(spare, target)
    elif not _renamed(spare, target, _EXCHANGE):
        # Without the kernel's help the target is absent for a moment.
        target.rename(aside(spare))
        try:
            _move_unless_taken(spare, target)
        finally:
            aside(spare).replace(spare)


def aside(spare: Path) -> Path:
    """Where a crash in the middle of an exchange may have left the target."""
    return spare.with_name(f"{spare.stem}-aside{spare.suffix}")


def _move_unless_taken(source: Path, target: Path) -> None:
    if _renamed(source, target, _NO_REPLACE):
        return
    # A link, unlike a rename, fails if the name is taken. Some file systems have no links.
    with suppress(PermissionError, NotImplementedError):
        os.link(source, target, follow_symlinks=False)
        source.unlink()
        return
    source.rename(target)


def _renamed(source: Path, target: Path, flags: int) -> bool:
    """Linux's renameat2. False where the system or the file system lacks it."""
    call = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if call and call(_HERE, os.fsencode(source), _HERE, os.fsencode(target), flags) == 0:
        return True
    code = ctypes.get_errno() if call else errno.ENOSYS
    if code in _UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code), str(target))
