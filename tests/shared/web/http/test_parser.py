import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.web.http.parser import MAX_HEAD, ReplyParser, UnreadableReply
from tests.shared.web.http.replies import CHUNKED, HI, OK, REPLIES

CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"
SCRAPS = [OK, CHUNKED, CONTINUE, HI, b"\r", b"\n", b"\r\n", b"0", b"2", b"hi", b";", b" ", b"HTTP"]


def parse(pieces, **options):
    parser = ReplyParser(**options)
    wire, payload = map(b"".join, zip(*[*map(parser.feed, pieces), parser.finish()], strict=True))
    return parser.head + wire, parser.status, payload, parser.whole


@pytest.mark.parametrize("name", REPLIES)
def test_reply_is_kept_whether_it_comes_at_once_or_by_the_byte(name):
    wire = REPLIES[name][0]
    assert parse([wire]) == parse(bytes([byte]) for byte in CONTINUE + wire) == REPLIES[name]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS)), st.integers(1, 9), st.integers(0, 200))
def test_splitting_changes_nothing(scraps, step, max_size):
    wire = b"".join(scraps)
    pieces = [wire[at : at + step] for at in range(0, len(wire), step)]
    assert parse(pieces, max_size=max_size) == parse([wire], max_size=max_size)


@pytest.mark.parametrize("wire", [CONTINUE * 101, OK + b"a" * MAX_HEAD], ids=["interim", "head"])
def test_endless_heads_are_refused(wire):
    with pytest.raises(UnreadableReply):
        parse([wire])
