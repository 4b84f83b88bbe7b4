# SPDX-License-Identifier: GPL-2.0
"""Checks for Python suites: define test_* functions, then call main()."""

import sys
import traceback

failed = False


def check(what, function, *args):
    """Pass unless function(*args) raises."""
    global failed
    try:
        function(*args)
    except Exception:
        failed = True
        for line in traceback.format_exc().splitlines():
            print(f"# {line}")
        print(f"not ok - {what}", flush=True)
    else:
        print(f"ok - {what}", flush=True)


def main():
    """Check each test_* function of the suite in turn, and exit."""
    for name, function in list(vars(sys.modules["__main__"]).items()):
        if name.startswith("test_"):
            check(name.removeprefix("test_").replace("_", " "), function)
    sys.exit(failed)
