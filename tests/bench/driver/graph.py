# SPDX-License-Identifier: GPL-2.0
"""A driver's instructions for each NVMe-oF read, from the function graph tracer.

Only the ways into the driver are traced, so each figure holds all that one
calls. The consumer's completion handler is traced too, and left out. So is the
way into every interrupt: a call that has one counts as the mean of the others.
"""

import re
from collections import defaultdict
from statistics import mean

READS = 256
# What is done, and by which function of mainline's driver and of ours.
WORK = {
    "mapping the region": ("hns_roce_map_mr_sg", "hr_map_mr_sg"),
    "posting sends": ("hns_roce_v2_post_send", "hr_post_send"),
    "posting receives": ("hns_roce_v2_post_recv", "hr_post_recv"),
    "the interrupt": ("hns_roce_v2_msix_interrupt_eq", "hr_ceq_irq"),
    "reading its events": ("hns_roce_ceq_work", "hr_ceq_poll"),
    "polling": ("hns_roce_v2_poll_cq", "hr_poll_cq"),
    "arming": ("hns_roce_v2_req_notify_cq", "hr_req_notify_cq"),
}
CALLED = {"ib_cq_completion_softirq", "ib_cq_completion_workqueue", "graph_inner"}
# The instructions of graph_inner(), and of graph_outer() around it.
INNER, OUTER = 3, 8
LINE = re.compile(r"(?:([\d.]+) us)? *\|( +)(?:(\w+)(?: \[\w+\])?\(.*\)( \{|;)|\})")


def functions(driver):
    return [*(names[driver == "ours"] for names in WORK.values()), *CALLED, "graph_outer",
            "gic_handle_irq"]


def calls(path):
    """For each function, (own time, children) of its calls; None if an interrupt came in one."""
    found, stack, last_indent = defaultdict(list), [], ""
    for us, indent, name, opens in LINE.findall(path.read_text()):
        if name:
            # The tracer starts a call's clock before it records the call. An interrupt
            # between the two is in the call's time, but stands above it, one level deeper.
            stack.append((name, [], len(last_indent) > len(indent)))
        last_indent = indent
        if opens == " {" or not stack:
            continue
        name, children, interrupted = stack.pop()
        spent = round(float(us) * 1000)
        whole = not interrupted and all(child in CALLED for child, _ in children)
        found[name].append((spent - sum(time for _, time in children), len(children))
                           if whole else None)
        if stack:
            stack[-1][1].append((name, spent))
    return found


def per_read(share, driver, role):
    empty = calls(share / f"{driver}.overhead")
    in_call = mean(own for own, _ in filter(None, empty["graph_inner"])) - INNER
    in_caller = mean(own for own, _ in filter(None, empty["graph_outer"])) - OUTER - in_call

    found, spent = calls(share / f"{driver}.{role}"), {}
    for work, names in WORK.items():
        each = found[names[driver == "ours"]]
        whole = [own - in_call - children * in_caller for own, children in filter(None, each)]
        spent[work] = mean(whole) * len(each) / READS if each else 0
    if len(found[WORK["posting sends"][driver == "ours"]]) < READS:
        raise SystemExit(f"the trace of the {role} lacks reads")
    return spent
