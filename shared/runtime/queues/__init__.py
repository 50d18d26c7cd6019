"""Queues of messages between agents: RabbitMQ on a cluster, SQLite otherwise."""

from hirsel.shared.runtime.queues.contract import MAX_BODY, Broker, Consumer, Delivery, Parked, QueueDepth
from hirsel.shared.runtime.settings import Settings


def open_broker(settings: Settings) -> Broker:
    """The installation's broker. It connects when first used."""
    if settings.amqp_url:
        from hirsel.shared.runtime.queues.rabbit import RabbitBroker

        return RabbitBroker(settings)
    from hirsel.shared.runtime.queues.embedded import EmbeddedBroker

    return EmbeddedBroker(settings)
