# SPDX-License-Identifier: GPL-2.0
"""Pack a folder as an initramfs."""

from pathlib import Path


def _entry(name: str, inode: int, mode: int, data: bytes) -> bytes:
    label = name.encode() + b"\0"
    fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(label), 0)
    head = b"070701" + b"".join(b"%08x" % field for field in fields) + label
    return head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4)


def pack(folder: Path, archive: Path) -> None:
    with archive.open("wb") as out:
        for inode, path in enumerate(sorted(folder.rglob("*")), 1):
            out.write(_entry(str(path.relative_to(folder)), inode, path.stat().st_mode,
                             b"" if path.is_dir() else path.read_bytes()))
        out.write(_entry("TRAILER!!!", 0, 0, b""))
