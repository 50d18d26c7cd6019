"""A network namespace with only loopback in it, for other people's crawlers on pages that name real hosts."""

import os
import subprocess
import sys

import psutil

_INSIDE = "BENCH_OFFLINE"


def go_offline() -> None:
    """Starts this program again inside one, unless it is there already."""
    if not os.environ.get(_INSIDE):
        as_user = ["--user", "--map-current-user", "--keep-caps"] if os.geteuid() else []
        unshare = ["unshare", "--net", *as_user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if subprocess.run([*unshare, "true"]).returncode:
            raise SystemExit("This benchmark runs only in a network namespace, and none could be made.")
        os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {_INSIDE: "1"})
    if up := [name for name, link in psutil.net_if_stats().items() if link.isup and name != "lo"]:
        raise SystemExit(f"{_INSIDE} is set, but {up[0]} leads out of this machine.")
