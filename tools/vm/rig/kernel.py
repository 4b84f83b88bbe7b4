# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests run and that modules are built for."""

from dataclasses import dataclass
from pathlib import Path

from . import s390x, stock
from .source import Source, source

CROSS_COMPILE = {"arm64": "aarch64-linux-gnu-", "s390x": "s390x-linux-gnu-",
                 "amd64": "x86_64-linux-gnu-"}
KERNEL_ARCH = {"arm64": "arm64", "s390x": "s390", "amd64": "x86"}


@dataclass(frozen=True)
class Kernel:
    """Either builder gives a folder of release, image, headers and lib/modules."""

    name: str
    suite: str
    arch: str = "arm64"
    flavour: str = "arm64"
    user_space: str = "trixie"
    gcc: str = "gcc"
    options: str = ""

    @property
    def source(self) -> Source:
        return source(self.suite)

    @property
    def folder(self) -> Path:
        if self.arch == "s390x":
            return s390x.build(self.source)
        return stock.fetch(self.suite, self.arch, self.flavour, self.source.version)

    @property
    def release(self) -> str:
        return (self.folder / "release").read_text()

    @property
    def headers(self) -> Path:
        return (self.folder / "headers").resolve()

    @property
    def modules(self) -> Path:
        return self.folder / "lib/modules" / self.release

    @property
    def compiler(self) -> str:
        return CROSS_COMPILE[self.arch] + self.gcc


LATEST = "trixie-backports"

GUESTS = {kernel.name: kernel for kernel in (
    Kernel("latest", LATEST),
    Kernel("6.12", "trixie"),
    Kernel("6.1", "bookworm", user_space="bookworm", gcc="gcc-12"),
    Kernel("16k", LATEST, flavour="arm64-16k"),
    Kernel("big-endian", LATEST, "s390x", user_space="bookworm",
           options="kmemleak=off dma_debug=off no_debug_objects debug_locks=0"),
    Kernel("debug", LATEST, "s390x", user_space="bookworm", options="kasan_multi_shot"),
)}

# Debian's x86-64 kernel has no hns3, so it serves only to compile against.
KERNELS = {**GUESTS, "x86-64": Kernel("x86-64", LATEST, "amd64", "amd64")}
