"""A queue that RabbitMQ lists but that has no leader, as 3.10 leaves one that it was killed while making."""

import shutil
from dataclasses import replace

import pytest

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.messages import CAPTURES_TO_EXTRACT, LEASES_TO_FETCH, URIS_TO_CRAWL
from hirsel.shared.runtime.queues import open_broker
from tests.shared.runtime.queues.support import drain
from tests.support import services

pytestmark = pytest.mark.peers


@pytest.fixture
def broker(embedded_settings, monkeypatch):
    """A kill hits that moment only now and then. Taking away the queues' Raft data leaves them the same way."""
    monkeypatch.setattr("hirsel.shared.runtime.queues.amqp.REPLY_TIMEOUT", 3)
    folder = services.new_folder()
    try:
        server = services.RabbitMQ(folder).start()
        with server.fresh() as url, open_broker(replace(embedded_settings, amqp_url=url)) as opened:
            for queue in (LEASES_TO_FETCH, CAPTURES_TO_EXTRACT, URIS_TO_CRAWL):
                opened.publish(queue, [b"old"])
            server.stop()
            for raft in server.folder.glob("data/*/quorum"):
                shutil.rmtree(raft)
            server.start()
            yield opened
    finally:
        services.stop_all(folder)


def test_a_queue_of_work_orders_is_made_again_and_any_other_is_named(broker):
    with pytest.raises(TransientError):
        broker.publish(LEASES_TO_FETCH, [b"1"])
    with pytest.raises(TransientError):
        broker.consume(CAPTURES_TO_EXTRACT, 1)
    for queue in (LEASES_TO_FETCH, CAPTURES_TO_EXTRACT):
        broker.publish(queue, [b"1"])
        assert drain(broker.consume(queue, 1), 1) == [(b"1", 1)]
    with pytest.raises(TransientError, match=f"delete_queue {URIS_TO_CRAWL}"):
        broker.publish(URIS_TO_CRAWL, [b"1"])
