# SPDX-License-Identifier: GPL-2.0
"""Build the checkout's hns-trace and plugin for a guest."""

import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Sequence

from . import toolchain
from .base import CACHE, JOBS, TOP, RigError
from .cache import locked
from .compiler import Compiler
from .kernel import Kernel

# Each file that the Makefile builds, and its folder in the guest.
PLACES = {"hns-trace": "usr/local/bin", "libhns-record.so": "usr/local/lib/hns-trace",
          "plugin_hns.so": "usr/lib/{}/traceevent/plugins"}

# The packages that they need. An arm64 guest always has these.
LIBRARIES = ["libbpf-dev", "libjson-c-dev", "libtracecmd-dev", "libtracefs-dev"]


def install(kernel: Kernel, packages: Sequence[str], root: Path) -> None:
    """Install them in a guest's root if it has their libraries, building them if they are stale."""
    needed = [] if kernel.arch == "arm64" else LIBRARIES
    if not set(needed) <= set(packages):
        return
    compiler = Compiler(kernel, needed)
    out = f"build/vm/tools-{compiler.tree.parent.name}"
    # At a fixed path, so that checkouts share ccache's work.
    make = toolchain.sandbox(
        ["make", "-s", f"-j{JOBS}", f"B={out}", f"CC={shlex.join(compiler.command)}",
         f"PKG_CONFIG={shlex.join(compiler.pkg_config)}", "CFLAGS=-O2", "LDFLAGS=-s",
         "BPF_CC=clang-19", *(f"{out}/{name}" for name in PLACES)],
        "/src", read={str(CACHE): CACHE}, write={"/src": TOP})
    with locked(TOP / f"{out}.lock", "building hns-trace"):
        if subprocess.call(make, stdin=subprocess.DEVNULL, stdout=2):
            raise RigError("cannot build hns-trace for the guest; the messages above say why")
        for name, place in PLACES.items():
            folder = root / place.format(compiler.triplet)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(TOP / out / name, folder)
