# SPDX-License-Identifier: GPL-2.0
"""The processes of one run, and the loop that moves their output."""

import selectors
import socket
import subprocess
import time
from pathlib import Path
from typing import Callable, Sequence

from .base import TIED, Word

Sink = Callable[[bytes], object]
TICK = 0.2


class Lines:
    """A sink that logs what it gets, and hands it on a line at a time."""

    def __init__(self, log: Path, handle: Callable[[str], None]):
        self.log = log
        self.handle = handle
        self.rest = b""

    def __call__(self, data: bytes) -> None:
        with self.log.open("ab") as log:
            log.write(data.replace(b"\r", b""))
        *lines, self.rest = (self.rest + data).split(b"\n")
        for line in lines:
            self.handle(line.decode(errors="replace").strip("\r"))


class Loop:
    def __init__(self) -> None:
        self.selector = selectors.DefaultSelector()
        self.children: list["subprocess.Popen[bytes]"] = []

    def channel(self, sink: Sink) -> tuple[socket.socket, int]:
        """Return a socket whose input goes to sink, and the descriptor of its other end."""
        near, far = socket.socketpair()
        self.selector.register(near, selectors.EVENT_READ, (near, sink))
        return near, far.detach()

    def spawn(self, words: Sequence[Word], sink: Sink,
              fds: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
        """Start a process, which takes over fds."""
        _, output = self.channel(sink)
        child = subprocess.Popen([*TIED, *words], stdin=subprocess.DEVNULL, stdout=output,
                                 stderr=output, pass_fds=fds, process_group=0)
        self.children.append(child)
        for fd in (output, *fds):
            socket.close(fd)
        return child

    def poll(self, timeout: float) -> bool:
        events = self.selector.select(timeout)
        for key, _ in events:
            near, sink = key.data
            try:
                data = near.recv(1 << 16)
            except ConnectionResetError:
                data = b""
            if data:
                sink(data)
            else:
                self.selector.unregister(near)
        return bool(events)

    def wait(self, done: Callable[[], object], deadline: float, tick: float = TICK) -> bool:
        """Move output until done() holds. Return False if the deadline came first."""
        while not done():
            if time.monotonic() > deadline:
                return False
            self.poll(tick)
        return True

    def close(self) -> None:
        for child in reversed(self.children):
            child.kill()
            child.wait()
        while self.poll(0):
            pass
