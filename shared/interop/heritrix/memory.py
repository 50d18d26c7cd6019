"""The memory used by Hirsel's processes on this machine, in place of Heritrix's Java heap report."""

import os
import re
import resource
import sys
from contextlib import suppress
from pathlib import Path

_HIRSEL = re.compile(rb"(^|[/\0])hirsel\0(agent|crawl|serve)\0")


def heap_report() -> dict[str, int]:
    """This process counts too, so the figure is there when no agent is running, or there is no /proc."""
    page = os.sysconf("SC_PAGE_SIZE")
    used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended
            if process.stat().st_uid == os.getuid() and _HIRSEL.search((process / "cmdline").read_bytes()):
                used += int((process / "statm").read_text().split()[1]) * page
    return {"usedBytes": used, "totalBytes": used, "maxBytes": os.sysconf("SC_PHYS_PAGES") * page}
