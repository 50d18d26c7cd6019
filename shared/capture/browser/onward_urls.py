"""The messages that tell another crawler what a rendered page leads to, as Shepherd's harchiverd sends them."""

from collections.abc import Mapping

from hirsel.shared.frontier.lease.render_orders import Order
from hirsel.shared.rules.job_model import RenderRequest
from hirsel.shared.runtime.messages import Ancestry, Uri
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.spider_kinds import all_queues
from hirsel.shared.runtime.worker import Output
from hirsel.shared.web.links import Hop

MOST_SENT = 10_000  # for one page


def request_for_render(order: Order) -> RenderRequest | None:
    """What the message that named this very page asked for. The pages that it leads to are rendered as usual."""
    return None if order.way.path.strip("R") else order.seed.settings.render_request


def onward_messages(order: Order, links: Mapping[str, Hop], settings: Settings) -> list[Output]:
    """None go to Hirsel's own queues, since it has followed the page's links already."""
    request = request_for_render(order)
    if not (request and (queue := request.onward_queue)):
        return []
    if settings.queue_name(queue) in map(settings.queue_name, all_queues()):
        return []
    ancestry = Ancestry(request.path_from_seed, request.heritable_data)
    hops = {order.url: ""} | {
        url: "E" if hop.endswith("E") else "L" for url, hop in links.items() if url != order.url
    }
    return [
        Output(
            queue,
            Uri(url, parent_url=order.url, parent_url_metadata=ancestry, hop=hop, force_fetch=hop != "L"),
            durable=True,
        )
        for url, hop in list(hops.items())[:MOST_SENT]
    ]
