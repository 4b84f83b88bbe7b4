# SPDX-License-Identifier: GPL-2.0
"""The packages and the apt settings of the machine that the rig runs on."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache

from .base import RigError, package_list, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout


def install(*patterns: str) -> None:
    """Install what the matching files in packages/host.d name, if it is missing."""
    if platform.machine() != "x86_64":
        raise RigError(f"the rig needs an x86-64 machine, and this one is {platform.machine()}")
    if not shutil.which("dpkg-query"):
        raise RigError("the rig needs Debian, and this machine has no dpkg-query")
    states = _output("dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n")
    have = set(re.findall(r"^installed (.*)", states, re.M))
    wanted = package_list(*(f"host.d/{pattern}" for pattern in patterns))
    missing = [name for name in wanted if name not in have]
    if not missing:
        return
    advice = f"as root, run: apt-get install --no-install-recommends {' '.join(missing)}"
    if os.geteuid():
        raise RigError(f"host packages are missing; {advice}")
    say(f"installing {' '.join(missing)}")
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qqy",
           "-o", "DPkg::Lock::Timeout=600"]
    for words in (["update"], ["install", "--no-install-recommends", *missing]):
        if subprocess.call(apt + words, stdin=subprocess.DEVNULL, stdout=2):
            raise RigError(f"apt-get {words[0]} failed; {advice}")


@cache
def mirror() -> str:
    """Return the Debian mirror that the machine's apt uses."""
    for line in _output("apt-get", "indextargets", "--no-release-info", "--format",
                        "$(RELEASE) $(COMPONENT) $(REPO_URI)").splitlines():
        if match := re.fullmatch(r"(?:bookworm|trixie|forky|sid|(?:old|un)?stable|testing)"
                                 r" main (\S+)", line):
            return match[1]
    raise RigError("apt's sources name no Debian mirror; add one to /etc/apt/sources.list")


def apt_settings() -> list[str]:
    """Return the settings with which the machine's apt reaches its mirror."""
    return re.findall(r'^Acquire::(?:https?::|Check-|Retries)\S* ".+";$',
                      _output("apt-config", "dump"), re.M)
