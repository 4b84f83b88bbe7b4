# SPDX-License-Identifier: GPL-2.0
"""A guest's user space: a tree to link programs against, and a disk image of it."""

import gzip
import os
import shutil
from pathlib import Path

from . import toolchain
from .base import package_list
from .cache import Work, step
from .debian import Archive

REVISION = 1  # Raise it when the same packages should give a different folder.
RDMA_TESTS = "usr/share/doc/rdma-core/tests"


def make_image(work: Work, tree: str) -> None:
    work.run(toolchain.sandbox(["mkfs.erofs", "--quiet", "--all-root", "-x-1", "-b4096",
                                "image", tree], "/work", write={"/work": work.folder}))


def _configure(root: Path) -> None:
    """Stand in for the packages' own scripts, which the host cannot run."""
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost guest peer\n::1 localhost\n")
    (root / "usr/bin/awk").symlink_to("mawk")
    (root / "usr/bin/which").symlink_to("which.debianutils")
    for name in ("dev", "proc", "run", "share", "src", "sys", "etc/nvme", "usr/local/bin"):
        (root / name).mkdir(parents=True, exist_ok=True)
    # The linker would follow an absolute link out of the tree.
    for link in root.glob("usr/lib/*-linux-gnu/*.so"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))
    for packed in (root / RDMA_TESTS).glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
        packed.unlink()
    for name in ("locale", "man", "info"):
        shutil.rmtree(root / "usr/share" / name)


def _precompile(work: Work) -> None:
    """Spare each guest from compiling Python's library under emulation."""
    work.run(toolchain.sandbox(
        ["python3", "-m", "compileall", "-qq", "-j0", "--invalidation-mode=unchecked-hash",
         "-s", "/work", "-p", "/", "/work/usr/lib/python3", "/work/usr/lib/python3.13",
         f"/work/{RDMA_TESTS}"],
        write={"/work": work.folder / "tree"}))


def build(suite: str, arch: str) -> Path:
    """Return a folder of tree and image."""
    packages = package_list("guest", f"guest-{arch}")

    def unpack(work: Work) -> None:
        archive = Archive(work, suite, arch)
        archive.unpack(archive.with_dependencies(["?essential", *packages]), work.folder / "tree")
        _configure(work.folder / "tree")
        if suite == "trixie":
            _precompile(work)
        make_image(work, "tree")

    return step(f"root-{suite}-{arch}", f"the {suite} {arch} guest", (packages, REVISION), unpack)
