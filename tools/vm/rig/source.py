# SPDX-License-Identifier: GPL-2.0
"""A suite's newest kernel source, which also fixes the version of its binaries."""

from dataclasses import dataclass
from pathlib import Path

from .cache import Work, step
from .debian import Archive

HNS3 = "drivers/net/ethernet/hisilicon/hns3"
UNPACKED = (HNS3, "drivers/infiniband/hw/hns", "scripts/checkpatch.pl", "scripts/spelling.txt",
            "scripts/const_structs.checkpatch")


@dataclass(frozen=True)
class Source:
    folder: Path

    @property
    def version(self) -> str:
        return (self.folder / "version").read_text()

    @property
    def tarball(self) -> Path:
        return self.folder / "linux.tar.xz"

    @property
    def tree(self) -> Path:
        """The parts named in UNPACKED."""
        return self.folder / "linux"

    @property
    def hnae3(self) -> Path:
        return self.tree / HNS3


def source(suite: str) -> Source:
    def fetch(work: Work) -> None:
        archive = Archive(work, suite, "arm64")
        result = Source(work.folder)
        version = archive.field("linux-source", "Version")
        package = archive.field("linux-source", "Depends").split()[0]
        archive.unpack([f"{package}={version}"], work.folder / "deb")
        (work.folder / f"deb/usr/src/{package}.tar.xz").rename(result.tarball)
        work.run(["rm", "-r", work.folder / "deb"])
        result.tree.mkdir()
        work.run(["tar", "-xf", result.tarball, "-Ixz -T0", "--no-same-owner", "-C", result.tree,
                  "--strip-components=1", *(f"{package}/{part}" for part in UNPACKED)])
        (work.folder / "version").write_text(version)

    return Source(step(f"source-{suite}", f"the kernel source of {suite}", UNPACKED, fetch))
