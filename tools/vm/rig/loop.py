# SPDX-License-Identifier: GPL-2.0
"""The processes of one run, and the loop that moves their output."""

import os
import selectors
import socket
import subprocess
import time
from pathlib import Path
from typing import BinaryIO, Callable, Sequence

from .base import TIED, Word

Sink = Callable[[bytes], object]
TICK = 0.2


def forward(stream: BinaryIO) -> Sink:
    return lambda data: (stream.write(data), stream.flush())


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
        self.sockets: list[socket.socket] = []
        self.children: list["subprocess.Popen[bytes]"] = []

    def channel(self, sink: Sink) -> tuple[socket.socket, int]:
        """Return a socket whose input goes to sink, and the descriptor of its other end."""
        near, far = socket.socketpair()
        self.sockets.append(near)
        self.watch(near.fileno(), sink)
        return near, far.detach()

    def watch(self, fd: int, sink: Sink) -> None:
        self.selector.register(fd, selectors.EVENT_READ, sink)

    def ignore(self, fd: int) -> None:
        if fd in self.selector.get_map():
            self.selector.unregister(fd)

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
            try:
                data = os.read(key.fd, 1 << 16)
            except ConnectionResetError:
                data = b""
            if data:
                key.data(data)
            else:
                self.ignore(key.fd)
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
