# SPDX-License-Identifier: GPL-2.0
"""Unpack one of Debian's kernels, with headers that build modules on an x86-64 host."""

import re
from pathlib import Path

from .base import RigError
from .cache import Work, step
from .debian import Archive

REVISION = 1  # Raise it when the same packages should give a different folder.


def _relocate(headers: Path) -> None:
    """Let the headers work outside /usr/src."""
    makefile = headers / "Makefile"
    makefile.write_text("usr_src := $(realpath $(dir $(lastword $(MAKEFILE_LIST)))..)\n"
                        + makefile.read_text().replace("/usr/src", "$(usr_src)"))


def fetch(suite: str, arch: str, flavour: str, version: str) -> Path:
    def unpack(work: Work) -> None:
        def get(archive: Archive, pattern: str) -> list[str]:
            names = archive.matching(pattern, version)
            if not names:
                raise RigError(f"{suite} has no {pattern} of version {version}; "
                               "remove its source-* folder from the cache to move to a newer one")
            archive.unpack([f"{name}={version}" for name in names], work.folder)
            return names

        abi = "[0-9][-+.0-9deb]*"
        archive = Archive(work, suite, arch)
        release = get(archive, f"linux-headers-{abi}-{flavour}")[0].removeprefix("linux-headers-")
        get(archive, f"linux-headers-{abi}-common")
        get(Archive(work, suite, "amd64"), f"linux-kbuild-{abi}")
        (work.folder / "release").write_text(release)
        (work.folder / "headers").symlink_to(f"usr/src/linux-headers-{release}")
        _relocate(work.folder / "headers")
        if arch == "amd64":
            return

        # The unsigned image, since the signed one lags the source. Backports split it in three.
        exact = re.sub(r"[.+]", ".", release)
        get(archive, f"linux-image-{exact}-unsigned|linux-(?:base|binary-unsigned|modules)-{exact}")
        (image,) = [*work.folder.glob("boot/vmlinuz-*"),
                    *work.folder.glob("lib/modules/*/vmlinuz.unsigned")]
        (work.folder / "image").symlink_to(image.relative_to(work.folder))

    return step(f"kernel-{suite}-{flavour}", f"the {flavour} kernel {version}",
                (version, REVISION), unpack)
