"""Whether a message is in a form that its queue's agent reads. One that is not would only be parked again."""

from collections.abc import Callable

import msgspec

from hirsel.shared.runtime import messages
from hirsel.shared.runtime.scrapy_messages import decode_request

_read_package = msgspec.json.Decoder(messages.Cipd).decode

# Spiders' queues are not listed, and carry captures.
_DECODERS: dict[str, Callable[[bytes], object]] = {
    messages.URIS_TO_RENDER: messages.decode_uris,
    messages.URIS_TO_CRAWL: messages.decode_uris,
    messages.LEASES_TO_FETCH: messages.decode_offers,
    messages.LEASES_TO_RENDER: messages.decode_offers,
    messages.CAPTURES_TO_EXTRACT: messages.decode_captures,
    messages.URIS_TO_INDEX: messages.decode_to_index,
    messages.URIS_TO_CHECK: messages.decode_checks,
    messages.DOCUMENTS_TO_CATALOGUE: messages.decode_documents,
    messages.CRAWL_REQUESTS: decode_request,
    messages.CRAWL_REPLIES: bytes,  # other programs read these two
    messages.CRAWLED_ITEMS: bytes,
    messages.CHECKPOINTS_TO_PACKAGE: msgspec.json.Decoder(messages.Checkpoint).decode,
    messages.PACKAGE_TO_SIP: _read_package,
    messages.SIPS_TO_SUBMIT: _read_package,
    messages.GENERATE_CDX_FOR_SIP: _read_package,
    messages.SUBMISSION_TO_VERIFY: _read_package,
    messages.CHECK_UPDATED_ACCESS_CDX: _read_package,
}


def is_readable(queue: str, body: bytes) -> bool:
    try:
        _DECODERS.get(queue, messages.decode_captures)(body)
    except Exception:  # as in the worker, which parks a message for any error in reading it
        return False
    return True
