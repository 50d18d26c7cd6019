"""Repairs the index keys that an earlier version gave to requests with a body.

Only the request's record can say what the key should be, and a migration cannot read WARCs. So it marks those
lines, and each is mended when replay first asks for its URL.
"""

import time
from contextlib import closing

from hirsel.shared.archive.cdx.store import MAX_KEY, stored_key
from hirsel.shared.base.errors import HirselError
from hirsel.shared.curation.exports.captures import load_captures
from hirsel.shared.curation.exports.stored import StoredRecords
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.request_keys import request_key

MAX_SECONDS = 10  # for one query. The next goes on where it stopped
_BATCH = 200


def mend_keys_near(services: Services, key: str) -> None:
    """Repairs the marked index lines that have the same host and path as `key`."""
    path = f"{key.partition('?')[0]}?"[:MAX_KEY]
    after, deadline = (path, "", -1), time.monotonic() + MAX_SECONDS
    while time.monotonic() < deadline:
        with services.db.read() as tx:
            rows = tx.all(
                f"""SELECT x.key, x.filename, x.start, c.id FROM cdx x
                    LEFT JOIN warcs w ON w.name = x.filename
                    LEFT JOIN captures c ON c.warc_id = w.id AND c.start = x.start AND c.warc_id IS NOT NULL
                    WHERE x.old_key AND (x.key, x.filename, x.start) > (:key, :filename, :start) AND x.key < :end
                    ORDER BY x.key, x.filename, x.start LIMIT {_BATCH}""",
                key=after[0],
                filename=after[1],
                start=after[2],
                end=path + "\U0010ffff",
            )
            if not rows:
                return
            captures = load_captures(tx, [row.id for row in rows if row.id])
        mended = []
        with closing(StoredRecords(services)) as stored:
            for row in rows:
                new = row.key  # a file that `hirsel index` added has to be added again
                if capture := captures.get(row.id):
                    try:
                        request = stored.companions(capture).request
                    except HirselError:  # its WARC is out of reach, so it would not replay now anyway
                        continue
                    new = request_key(capture.url, request.method, request.query) if request else new
                mended.append({"key": stored_key(new), "filename": row.filename, "start": row.start})
        with services.db.write(durable=False) as tx:
            tx.each(
                "UPDATE cdx SET key = :key, old_key = FALSE WHERE filename = :filename AND start = :start",
                mended,
            )
        after = rows[-1][:3]
