"""Lists the benchmarks, or runs one: python -m bench NAME [--cluster] [its options]"""

import ast
import os
import sys
from difflib import get_close_matches
from pathlib import Path

from bench.support.offline import go_offline
from tests.support import services

# These have no network but their own loopback, so a cluster must be started in there with them.
OFFLINE = {"peers"}
CLUSTER_ONLY = {"locks"}
_HELP = {"-h", "--help"}
USAGE = """\
Run one with: make bench ARGS="NAME". After its name, --help shows its options, and --cluster
puts it on a private RabbitMQ and PostgreSQL."""


def benchmarks() -> dict[str, str]:
    """Each program in this folder, and the first line of its docstring."""
    here = Path(__file__).parent
    sources = {path.stem: path.read_text() for path in here.glob("[a-z]*.py")}
    programs = {name: source for name, source in sources.items() if '__name__ == "__main__"' in source}
    programs |= {path.parent.name: path.read_text() for path in here.glob("*/__main__.py")}
    return {
        name: (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]
        for name, source in sorted(programs.items())
    }


def main(words: list[str]) -> int:
    known = benchmarks()
    name, *options = [word for word in words if word != "--cluster"] or ["--help"]
    if name in _HELP:
        print(*(f"{each:12} {summary}" for each, summary in known.items()), "", USAGE, sep="\n")
        return 0
    if name not in known:
        choices = ", ".join(get_close_matches(name, known) or known)
        print(f"There is no benchmark called {name}. Try: {choices}", file=sys.stderr)
        return 2
    if name in OFFLINE:
        go_offline()
    command = [sys.executable, "-m", f"bench.{name}", *options]
    if "--cluster" in words or (name in CLUSTER_ONLY and not _HELP & set(options)):
        return int(services.main(command))
    return os.execv(sys.executable, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
