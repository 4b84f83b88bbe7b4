# SPDX-License-Identifier: GPL-2.0
"""Build the big-endian kernel, which is also the one with the memory and lock checkers."""

from pathlib import Path

from . import toolchain
from .base import HERE, JOBS, RigError
from .cache import Work, step
from .source import Source

# UBSAN watches only external modules, so that each of its reports is about them.
MAKE = ["make", f"-j{JOBS}", "ARCH=s390", "CROSS_COMPILE=s390x-linux-gnu-", "UBSAN_SANITIZE=n",
        "KBUILD_BUILD_USER=rig", "KBUILD_BUILD_HOST=rig"]
UNUSED = ("Documentation/[a-z]*/*.rst", "Documentation/devicetree", "arch/*/boot/dts",
          "drivers/gpu/drm/amd/include", "tools/testing/selftests", "tools/perf")

EDITS = (
    # The kernel writes to its lowcore page all the time, the preempt count for one. QEMU takes
    # its slowest path for each write to a page that is partly protected or that holds code.
    ("arch/s390/kernel/early.c", "system_ctl_set_bit(0, CR0_LOW_ADDRESS_PROTECTION_BIT);", ""),
    ("arch/s390/kernel/entry.S", r'"b \lpswe;nopr"', r'"lpswe \address;nopr"'),
    # Lockdep takes a third of a guest's time, and has no switch of its own.
    ("lib/debug_locks.c", "EXPORT_SYMBOL_GPL(debug_locks);",
     "EXPORT_SYMBOL_GPL(debug_locks);\n#include <linux/moduleparam.h>\n"
     "core_param(debug_locks, debug_locks, int, 0);"),
)


def _edit(tree: Path) -> None:
    for name, old, new in EDITS:
        text = (tree / name).read_text()
        if old not in text:
            raise RigError(f"{tree / name} no longer has {old}; update EDITS in {__file__}")
        (tree / name).write_text(text.replace(old, new))


def _check_config(wanted: list[str], config: Path) -> None:
    have = config.read_text().splitlines()
    if missing := [line for line in wanted if line not in have]:
        raise RigError(f"{config} lacks {' '.join(missing)}; "
                       f"add what they depend on to {HERE / 's390x.config'}")


def build(source: Source) -> Path:
    wanted = [line for line in (HERE / "s390x.config").read_text().splitlines()
              if line.startswith("CONFIG_")]

    def compile_kernel(work: Work) -> None:
        tree = work.folder / "headers"

        def make(*words: str) -> None:
            work.run(toolchain.sandbox([*MAKE, *words], "/kernel/headers",
                                       write={"/kernel": work.folder}))

        configured = work.folder / "configured"
        if not configured.exists():
            tree.mkdir(exist_ok=True)
            work.run(["tar", "-xf", source.tarball, "-Ixz -T0", "--no-same-owner", "-C", tree,
                      "--strip-components=1", *(f"--exclude={part}" for part in UNUSED)])
            _edit(tree)
            (tree / "all.config").write_text("\n".join([*wanted, ""]))
            make("allnoconfig", "KCONFIG_ALLCONFIG=1")
            _check_config(wanted, tree / ".config")
            configured.touch()
        make("bzImage", "modules")
        make("modules_install", "INSTALL_MOD_PATH=/kernel")
        work.run(["cp", tree / "arch/s390/boot/bzImage", work.folder / "image"])
        (work.folder / "release").write_text(
            (tree / "include/config/kernel.release").read_text().strip())

    return step("kernel-s390x", "the s390x kernel (a long build)",
                (source.version, wanted, EDITS), compile_kernel, resume=True)
