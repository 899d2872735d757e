"""Where files can change without the kernel's knowledge, so that file events are not enough."""

import os
import re
from pathlib import Path

# Elsewhere (NFS, FUSE, a virtual machine's shared folder) files change without the kernel's help.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


def foreign_mounts(root: Path) -> dict[str, str]:
    """The kind of file system of each folder, from the root, at which a foreign one starts."""
    try:
        rows = [row.split() for row in Path("/proc/self/mounts").read_bytes().splitlines()]
    except OSError:
        return {"": "unknown"}
    mounts = {}
    for _, escaped, kind, *_ in rows:
        point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), escaped)
        mounts[Path(os.fsdecode(point))] = kind.decode()
    kinds = {
        point.relative_to(root).as_posix(): kind
        for point, kind in mounts.items()
        if point.is_relative_to(root)
    }
    kinds[""] = next((mounts[each] for each in (root, *root.parents) if each in mounts), "unknown")
    return {folder: kind for folder, kind in kinds.items() if kind not in _LOCAL}
