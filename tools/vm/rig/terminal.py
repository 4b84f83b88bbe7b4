# SPDX-License-Identifier: GPL-2.0
"""Lend the user's terminal to a shell in the guest."""

import os
import socket
import termios
import tty
from contextlib import contextmanager
from typing import Iterator

from .loop import Loop


def shell_command() -> str:
    """Return the guest's command. Its first virtio console is the other end."""
    size = os.get_terminal_size(0)
    return (f"exec <>/dev/hvc0 >&0 2>&0; stty rows {size.lines} columns {size.columns}; "
            "exec bash -i")


@contextmanager
def attached(loop: Loop, console: socket.socket) -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setcbreak(0)
    mode = termios.tcgetattr(0)
    mode[tty.LFLAG] &= ~(termios.ISIG | termios.IEXTEN)  # Ctrl-C is the guest's.
    termios.tcsetattr(0, termios.TCSANOW, mode)
    loop.watch(0, console.sendall)
    try:
        yield
    finally:
        loop.ignore(0)
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
