"""Searches for bytes that break one of our parsers, and prints each kind that it finds.

The targets are the functions of tests/fuzz/targets.py. Keep what it finds in tests/fuzz/test_found.py.
"""

import argparse
import logging
import sys
import tempfile
import traceback
from pathlib import Path

LONGEST_INPUT = 600
HANG_AFTER = 20  # seconds for one input


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fuzz", description=__doc__)
    parser.add_argument("target", choices=["reply", "recovery", "srcset", "seed_list", "sifting", "manifest"])
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    try:
        import atheris  # type: ignore[import-untyped]
    except ImportError:
        sys.exit("Install atheris first: .venv/bin/pip install atheris")
    with atheris.instrument_imports(include=["hirsel.shared", "m3u8"]):
        import hirsel.shared.web.video.dash
        import hirsel.shared.web.video.hls  # noqa: F401
        from tests.fuzz import targets

    target = getattr(targets, options.target)
    shortest: dict[tuple[str, int | None], int] = {}

    def attempt(data: bytes) -> None:
        """Goes on after a failure, and shows each place's again only for a much shorter input."""
        try:
            target(data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if len(data) < 0.8 * shortest.get(place := (frame.filename, frame.lineno), sys.maxsize):
                shortest[place] = len(data)
                print(f"FOUND at {frame.filename}:{frame.lineno} {error!r:.200}\n  {data!r}", flush=True)

    logging.disable(logging.WARNING)
    corpus = Path(tempfile.gettempdir(), f"hirsel-fuzz-{options.target}")  # a later search goes on from it
    corpus.mkdir(exist_ok=True)
    for number, sample in enumerate(targets.SAMPLES[target]):
        (corpus / str(number)).write_bytes(sample)
    flags = {
        "max_total_time": options.seconds,
        "seed": options.seed,
        "max_len": LONGEST_INPUT,
        "timeout": HANG_AFTER,
        "artifact_prefix": f"{corpus}-",
        "verbosity": 0,
        "print_final_stats": 1,
    }
    atheris.Setup([sys.argv[0], str(corpus), *(f"-{name}={value}" for name, value in flags.items())], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
