"""Messages and small steps that the queue tests share."""

import os
import subprocess
import sys
import time
from pathlib import Path

import msgspec

ROOT = Path(__file__).resolve().parents[4]


class Items(msgspec.Struct):
    items: list[str]

    def split(self):
        return [Items([item]) for item in self.items]


decode = msgspec.json.Decoder(Items).decode


def body(*items):
    return msgspec.json.encode(Items(list(items)))


def take(consumer, count):
    """Exactly `count` deliveries, over as many calls as that needs."""
    taken, deadline = [], time.monotonic() + 20
    while len(taken) < count:
        assert time.monotonic() < deadline, f"only {len(taken)} of {count} arrived"
        taken += consumer.take(count - len(taken), 1)
    return taken


def drain(consumer, count):
    """Take and acknowledge `count` messages. Returns their bodies and attempts."""
    seen = []
    for _ in range(count):
        (delivery,) = take(consumer, 1)
        seen.append((delivery.body, delivery.attempts))
        consumer.ack([delivery])
    return seen


def spawn(settings, code):
    """Run `code` in another process, with `broker` open."""
    prelude = "from hirsel.shared.runtime import queues, settings\n"
    prelude += "broker = queues.open_broker(settings.load_settings())\n"
    environment = os.environ | {"HIRSEL_DIR": str(settings.dir), "HIRSEL_AMQP_URL": settings.amqp_url or ""}
    return subprocess.Popen(
        [sys.executable, "-c", prelude + code], cwd=ROOT, env=environment, stdout=subprocess.PIPE
    )
