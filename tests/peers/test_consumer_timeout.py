"""A RabbitMQ that takes back what a consumer has held for a second, as a stock one does after half an hour."""

from dataclasses import replace

import pytest

from hirsel.shared.runtime.queues import open_broker
from tests.shared.runtime.queues.support import take
from tests.support import services
from tests.support.waiting import eventually

pytestmark = pytest.mark.peers


class ImpatientRabbitMQ(services.RabbitMQ):
    def _spawn(self, command, env):
        impatience = "-rabbit consumer_timeout 1000 -rabbit channel_tick_interval 100"
        return super()._spawn(command, env=env | {"RABBITMQ_SERVER_START_ARGS": impatience})


@pytest.fixture(scope="module")
def server():
    folder = services.new_folder()
    try:
        yield ImpatientRabbitMQ(folder).start()
    finally:
        services.stop_all(folder)


@pytest.fixture
def broker(server, embedded_settings):
    with server.fresh() as url, open_broker(replace(embedded_settings, amqp_url=url)) as opened:
        opened.publish("q", [b"1"])
        yield opened


def hold_too_long(consumer):
    (held,) = take(consumer, 1)
    eventually(lambda: not consumer._now.alive)
    return held


def test_a_timeout_is_no_crash_whoever_gets_the_message_next(broker):
    # None of them comes back for more, as if each were still waiting for a database.
    assert [hold_too_long(broker.consume("q", 1)).attempts for _ in range(4)] == [1, 1, 1, 1]


def test_work_that_outlasts_the_timeout_is_not_done_for_ever(broker):
    consumer = broker.consume("q", 1)
    consumer.ack([hold_too_long(consumer)])
    assert consumer.take(1, 3) == []
    consumer.close()
    assert broker.depth("q") == 0
