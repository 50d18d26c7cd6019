import gzip
from contextlib import closing

import pytest

from hirsel.shared.web.viruses.scanner import Scanner
from tests.shared.runtime.stores.test_viruses import exchange
from tests.support.clamd import MARKER, ClamAV
from tests.support.web import response


@pytest.mark.parametrize("alerts", [False, True])
def test_what_clamd_may_have_skipped_is_not_called_clean(tmp_path, alerts):
    buried = MARKER
    for _ in range(30):
        buried = gzip.compress(buried)
    page = b"<p>A page with nothing wrong"
    replies = [
        response(buried, "application/gzip"),
        response(gzip.compress(page), "application/gzip"),
        response(gzip.compress(page), headers=["Content-Encoding: gzip"]),
    ]
    with closing(ClamAV(*["AlertExceedsMax yes"] * alerts)) as clamav:
        verdicts = Scanner(clamav.start().socket, 10**6).judge([exchange(each, tmp_path) for each in replies])
    assert [verdict.notes == [] for verdict in verdicts] == [False, alerts, True]
