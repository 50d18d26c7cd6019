"""One agent in a thread of the test's own process."""

import json
import threading
from contextlib import contextmanager


@contextmanager
def at_work(agent, services):
    stop = threading.Event()
    thread = threading.Thread(target=agent.run, args=(services, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def send(services, queue, *messages):
    services.broker.publish(queue, [json.dumps(message).encode() for message in messages], durable=True)
