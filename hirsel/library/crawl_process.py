"""The child process behind `hirsel.crawl`: it runs the launch, and reports to its parent through a pipe."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress

from hirsel.cli.crawl_run import run_launch
from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.frontier.launch.launches import Launch


def main() -> None:
    caller = os.dup(sys.stdout.fileno())
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    settings, job = pickle.load(sys.stdin.buffer)
    lifeline = os.dup(sys.stdin.fileno())

    def tell(message: int | HirselError) -> None:
        with suppress(BrokenPipeError):
            os.write(caller, pickle.dumps(message))

    def follow_caller() -> None:
        os.read(lifeline, 1)  # returns when the caller exits, however it dies
        os.kill(os.getpid(), signal.SIGTERM)

    def begun(launch: Launch) -> None:
        tell(launch.id)
        threading.Thread(target=follow_caller, daemon=True).start()  # no threads until the agents are forked

    try:
        run_launch(settings, job, on_begin=begun, quiet=True)
    except (HirselError, OSError) as error:
        kind = next((each for each in (InputError, TransientError) if isinstance(error, each)), HirselError)
        tell(kind(str(error)[:10_000]))  # a subclass might not unpickle


if __name__ == "__main__":
    main()
