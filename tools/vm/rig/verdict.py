# SPDX-License-Identifier: GPL-2.0
"""What in a kernel's or a model's log fails a run."""

import re
from pathlib import Path
from typing import Sequence

KERNEL_REPORT = re.compile(
    r"WARNING:|BUG:|BUG at |Oops|Kernel panic|Internal error|Unable to handle|UBSAN:|DMA-API: \S+ "
    r"\S+: |INFO: (task|rcu|trying)|rcu_\w+ (self-)?detected|unreferenced object"
    r"|waiting for \S+ to become free|Out of memory|dma-debug disabled")
COMPLAINT = re.compile(r"^hns-model: complaint:")
EXCERPT_LINES = 50
SUMMARY_LINES = 10


def excerpt(log: Path, first: str | None = None) -> str:
    """Return a log's lines from just before first, or its last ones."""
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    start = max(0, lines.index(first) - 4 if first in lines else len(lines) - EXCERPT_LINES // 2)
    return "".join(f"\n  | {line}" for line in lines[start:start + EXCERPT_LINES])


class Findings:
    """The lines of one log that match a pattern and that the user has not allowed."""

    def __init__(self, what: str, log: Path, pattern: re.Pattern[str],
                 allowed: Sequence[re.Pattern[str]]):
        self.what = what
        self.log = log
        self.pattern = pattern
        self.allowed = allowed
        self.lines: list[str] = []

    def look(self, line: str) -> None:
        if self.pattern.search(line) and not any(ok.search(line) for ok in self.allowed):
            self.lines.append(line)

    def summary(self) -> list[str]:
        lines = [f"{self.what}: {line}" for line in self.lines[:SUMMARY_LINES]]
        if more := len(self.lines[SUMMARY_LINES:]):
            lines.append(f"and {more} more")
        return lines
