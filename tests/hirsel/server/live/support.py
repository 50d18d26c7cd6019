"""Sockets to a server, and launches filled by hand."""

import json
from contextlib import contextmanager

from websockets.sync.client import connect

from hirsel.shared.frontier import captures
from hirsel.shared.frontier.captures import CaptureRow
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.jobs.load import load_job
from tests.hirsel.server.archive.support import TOKEN

PATIENCE = 60


class Socket:
    def __init__(self, raw):
        self.raw = raw

    def ask(self, number, kind, **options):
        """Its answer. Events of earlier subscriptions are passed over."""
        self.raw.send(json.dumps({"id": number, "type": kind, **options}))
        return self.until(lambda said: said["type"] in ("subscribed", "error", "closed"))

    def next(self):
        return json.loads(self.raw.recv(PATIENCE))

    def until(self, wanted):
        for _ in range(200):
            if wanted(said := self.next()):
                return said
        raise AssertionError(f"it never came; the last was {said}")


@contextmanager
def socket_to(url, token=TOKEN, query="", **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    address = f"ws{url.removeprefix('http')}/api/ws{query}"
    with connect(
        address,
        additional_headers=headers,
        proxy=None,
        max_size=None,
        close_timeout=0.2,
        ping_interval=None,
        **options,
    ) as raw:
        yield Socket(raw)


def launch(services, job_id):
    """No agents run, so its seed is never asked for."""
    job = load_job(["http://127.0.0.1:9/"], overrides={"id": job_id}).job
    with services.db.write(durable=False) as tx:
        return new_launches.start_or_join(tx, job)[0]


def log(services, launch, *statuses, url="http://127.0.0.1:9/page"):
    with services.db.write(durable=False) as tx:
        tx.run("UPDATE launches SET items = items + :n WHERE id = :id", n=len(statuses), id=launch.id)
        return captures.add(tx, [CaptureRow(launch_id=launch.id, url=url, status=each) for each in statuses])


def finish(services, launch):
    with services.db.write(durable=False) as tx:
        tx.run(
            "UPDATE launches SET state = 'finished', ended_at = :now WHERE id = :id", now=tx.now, id=launch.id
        )
