"""What a fetch would have given, without the fetch."""

import hashlib

from hirsel.shared.web.http.exchange import Exchange, sha1_label
from hirsel.shared.web.http.parser import ReplyParser, read_payload
from hirsel.shared.web.http.spool import Spool


def exchange_of(url, reply, request, started, folder):
    """The exchange, and its payload."""
    parser, body = ReplyParser(), Spool(folder)
    payload = b"".join(read_payload(parser, [reply]))
    body.write(reply[len(parser.head) :])
    exchange = Exchange(
        url=url,
        started=started,
        seconds=0.0,
        address=None,
        request=request,
        masked=(),
        status=parser.status,
        headers=parser.headers,
        head=parser.head,
        body=body,
        payload_size=len(payload),
        payload_digest=sha1_label(hashlib.sha1(payload).digest()),
        truncated=None,
        stalled=False,
        unwanted=False,
        notes=[],
    )
    return exchange, payload
