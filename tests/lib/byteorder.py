# SPDX-License-Identifier: GPL-2.0
"""Comparing decoded recordings of the same script from two machines."""

import re

# The recordings that exist in both byte orders.
FORMATS = "opcodes", "mainline_format"

# Others depend on how memory is laid out, or on when interrupts come.
COMPARED = ("hns_sq_wqe", "hns_sq_sge", "hns_rq_wqe", "hns_srq_wqe", "hns_cqe", "hns_cqe_err",
            "hns_qp_state", "hns_mr", "hns_sq_flush_cqe")


def masked(lines):
    """Without addresses, and with queue pairs numbered in order of appearance."""
    numbers = {}

    def mask(line):
        line = re.sub(r"(?<=qpn=)\w+", lambda m: str(numbers.setdefault(m[0], len(numbers))), line)
        return re.sub(r"\b(dev|va|sge\d+)=(0x[\da-f]+|[\da-f:.]+)", r"\1=*", line)

    return [(name, mask(line)) for name, line in lines if name in COMPARED]


def agree(little, big):
    little, big = masked(little), masked(big)
    assert len(little) == len(big) > 5, (len(little), len(big))
    for a, b in zip(little, big):
        assert a == b, (a, b)
