"""A connection has one timer for all its requests, and each request still gets its own time limits."""

import asyncio

import pytest

from hirsel.shared.web.http import FetchError
from hirsel.shared.web.http.failure import TIMED_OUT
from tests.shared.web.http.test_client import PAGE, local


def test_a_shorter_limit_holds_after_a_longer_one(rig):
    url = local(rig.site(PAGE, None))
    rig.fetch(url, idle_timeout=3600, total_timeout=3600)
    with pytest.raises(FetchError, match=r"sent no reply in 0\.1 s") as failure:
        rig.fetch(url, idle_timeout=0.1)
    assert (failure.value.code, len(rig.writers)) == (TIMED_OUT, 1)


def test_an_earlier_requests_timer_does_not_end_a_later_one(rig):
    async def answer(reader, writer):
        for wait in (0, 1.1):
            await reader.readuntil(b"\r\n\r\n")
            await asyncio.sleep(wait)
            writer.write(PAGE)

    url = local(rig.serve(answer))
    # A reply that may be too slow is first looked at after half of the idle timeout.
    replies = [rig.fetch(url, idle_timeout=2, last_try=True), rig.fetch(url, idle_timeout=60)]
    assert [b"".join(each.wire()) for each in replies] == [PAGE, PAGE]
    assert len(rig.writers) == 1
