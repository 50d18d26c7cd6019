"""How `hirsel check` grows with the number of seeds."""

import argparse
import tempfile
from pathlib import Path

from bench.support.crawls import HIRSEL
from bench.support.meter import measure

# Each form's heading, and the lines for seed number n.
FORMS = {
    "txt": ("", "https://site{n}.example/news/\n"),
    "csv": ("URL,Title,Scope\n", "https://site{n}.example/news/,Site {n},host\n"),
    "yaml": ("seeds:\n", "- url: https://site{n}.example/news/\n  delay: 2\n"),
}


def write_seeds(path: Path, count: int) -> None:
    heading, line = FORMS[path.suffix[1:]]
    with path.open("w") as file:
        file.write(heading)
        file.writelines(line.format(n=n) for n in range(count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    arguments = parser.parse_args()
    print("form  output      seeds  seconds  CPU s      MB  growth of seeds, CPU, memory")
    with tempfile.TemporaryDirectory() as folder:
        for form in arguments.forms:
            for options in ([], ["--json"]):
                first = None
                for size in arguments.sizes:
                    path = Path(folder, f"{size}.{form}")
                    if not path.exists():
                        write_seeds(path, size)
                    cost = measure([*HIRSEL, "check", path, *options])
                    first = first or cost
                    print(
                        f"{form:5} {'json' if options else 'text':6} {size:10,} {cost.seconds:8.1f}"
                        f" {cost.cpu_seconds:6.1f} {cost.megabytes:7.0f}  {size / arguments.sizes[0]:.1f},"
                        f" {cost.cpu_seconds / first.cpu_seconds:.1f}, {cost.megabytes / first.megabytes:.1f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
