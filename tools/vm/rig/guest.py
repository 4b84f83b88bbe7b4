# SPDX-License-Identifier: GPL-2.0
"""One guest: the files that it boots from, its QEMU, and the talk with its init.

On the "control" port, init says "ready", waits for "go", runs the command,
says "status N", waits for "end", checks for leaks, says "done", and
powers off at "off". It may say "failed WHY" instead of "ready". Told "describe"
instead of "end", it logs what its processes wait for.
"""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from . import coverage, kbuild, modules, rootfs, toolchain, tracetools
from .base import HERE, TOP, RigError
from .kernel import Kernel
from .loop import Lines, Loop, forward
from .qemu import CommandLine, Machine
from .verdict import KERNEL_REPORT, Findings, excerpt


@dataclass(frozen=True)
class Spec:
    name: str
    number: int  # The last byte of its addresses.
    kernel: Kernel
    driver: str
    hw: str
    devices: int
    command: str
    machine: Machine
    packages: Sequence[str]
    one_card: bool = False  # The devices are its functions.
    vfs: int = 0  # So many of those are VFs of the first.

    def mac(self, device: int) -> str:
        return f"02:00:00:00:{device:02x}:{self.number:02x}"


def _pack(folder: Path, initramfs: Path) -> None:
    cpio = toolchain.sandbox(["sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0"], "/stage",
                             read={"/stage": folder})
    with initramfs.open("wb") as out:
        if subprocess.call(cpio, stdin=subprocess.DEVNULL, stdout=out):
            raise RigError("cannot pack the initramfs; the messages above say why")


def prepare(spec: Spec, scratch: Path, share: Path) -> CommandLine:
    """Set up and build what the guest needs. Return its command line, less ports and devices."""
    kernel = spec.kernel
    root = rootfs.build(kernel.user_space, kernel.arch)
    layer = rootfs.layer(kernel.user_space, kernel.arch, spec.packages)
    module_set = modules.build(kernel)

    stage = scratch / spec.name
    extra = stage / "extra"
    shutil.copytree(module_set / "boot", stage / "modules")
    if spec.machine.iommu:
        # The disks are behind it too.
        modules.add_to_boot(kernel, "virtio_iommu", stage / "modules")
    shutil.copytree(HERE / "guest/bin", extra / "usr/local/bin")
    shutil.copy(root / "tree/bin/busybox", stage)
    shutil.copy(HERE / "guest/mount-root", stage / "init")
    shutil.copy(HERE / "guest/init", extra)
    counts = None
    if spec.driver == "ours" and coverage.wanted(kernel):
        counts = coverage.install_driver(kernel, extra)
    elif spec.driver == "ours":
        kbuild.install_driver(kernel, extra, kbuild.driver_folder(kernel))
    tracetools.install(kernel, spec.packages, extra)
    settings = {"NAME": spec.name, "NUMBER": spec.number, "KERNEL": kernel.name,
                "DRIVER": spec.driver, "HW": spec.hw, "DEVICES": spec.devices, "VFS": spec.vfs,
                "NODES": spec.machine.nodes, "IOMMU": int(spec.machine.iommu)}
    (extra / "etc/vm").mkdir(parents=True)
    (extra / "etc/vm/settings").write_text("".join(
        f"export VM_{name}={shlex.quote(str(value))}\n" for name, value in settings.items()))
    (extra / "etc/vm/command").write_text(spec.command, errors="surrogateescape")
    _pack(stage, stage.with_suffix(".cpio"))

    line = CommandLine(kernel, stage.with_suffix(".cpio"), spec.machine)
    if layer:
        line.disk("packages", layer / "image")
    line.disk("root", root / "image")
    line.disk("modules", module_set / "image")
    line.folder("src", TOP, writable=False)
    line.folder("share", share, writable=True)
    if counts:
        line.folder("counts", counts, writable=True)
    return line


class Guest:
    def __init__(self, loop: Loop, name: str, line: CommandLine, logs: Path,
                 allowed: Sequence[re.Pattern[str]]):
        self.name = name
        self.ready = False
        self.status: int | None = None
        self.done = False
        self.trouble = ""
        self.findings = Findings(f"the {name}'s kernel warned", logs / f"{name}.log",
                                 KERNEL_REPORT, allowed)
        self.qemu_log = logs / f"{name}-qemu.log"

        self.control, fd = loop.channel(Lines(self.qemu_log, self._hear))
        line.port("control", fd)
        line.console(loop.channel(Lines(self.findings.log, self.findings.look))[1])
        line.port("stdout", loop.channel(forward(sys.stdout.buffer))[1])
        line.port("stderr", loop.channel(forward(sys.stderr.buffer))[1])
        self.qemu_log.write_text(shlex.join(map(str, line.finish())) + "\n")
        self.process = loop.spawn(line.finish(), Lines(self.qemu_log, self._hear_qemu), line.fds)

    def _hear(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if word == "ready":
            self.ready = True
        elif word == "status":
            self.status = int(rest)
        elif word == "done":
            self.done = True
        else:
            self.trouble = rest

    def _hear_qemu(self, line: str) -> None:
        # QEMU carries on without a model, and says so for each access.
        if re.search(r"vfio_user_\w+: Unable to write to socket", line):
            self.trouble = self.trouble or "its model has gone"
        if not self.trouble:
            print(line, file=sys.stderr, flush=True)

    def tell(self, word: str) -> None:
        with suppress(ConnectionError):  # check() says why the guest has gone.
            self.control.sendall(f"{word}\n".encode())

    def check(self, loop: Loop) -> None:
        """Raise an error if the guest has failed to start, or has died."""
        if self.process.poll() is not None:
            while loop.poll(0):
                pass
            if not self.done and not self.trouble:
                self.trouble = f"QEMU ended early, with status {self.process.returncode}"
        if self.trouble:
            raise RigError(f"the {self.name} failed: {self.trouble}{self.last_words()}")

    def last_words(self) -> str:
        """Return the end of the kernel's log, unless a warning will be shown instead."""
        return "" if self.findings.lines else excerpt(self.findings.log)
