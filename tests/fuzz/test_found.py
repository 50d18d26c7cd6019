"""What the fuzzer has found, and the samples that it starts from."""

import pytest

from hirsel.shared.web.video import dash
from hirsel.shared.web.video.stream import MAX_PARTS
from tests.fuzz import targets
from tests.fuzz.targets import manifest

MASTER = b"""#EXTM3U
#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=2x2
low
#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=4x4
high
"""
FOUND = {
    "an indented variant": (manifest, MASTER.replace(b"\n#", b"\n #", 1)),
    "a variant's tag with more to it": (manifest, MASTER.replace(b"-INF:", b"-INFO:", 1)),
    "a line that ends in a bare CR": (manifest, MASTER.replace(b"low\n", b"low\r")),
}


@pytest.mark.parametrize("name", FOUND)
def test_what_was_found_stays_mended(name):
    target, data = FOUND[name]
    target(data)


@pytest.mark.parametrize("target", targets.SAMPLES, ids=lambda target: target.__name__)
def test_samples(target):
    for sample in targets.SAMPLES[target]:
        target(sample)


def test_a_torn_capture_of_a_warc_never_passes_its_records_off_as_ours():
    inner = targets.member_of(b"HTTP/1.1 200 OK\r\n\r\nforged")
    first, torn = (targets.member_of(b"HTTP/1.1 200 OK\r\n\r\n" + body, level=0) for body in (b"", inner * 2))
    for cut in (torn.index(inner) + len(inner), torn.rindex(inner) + len(inner)):
        assert targets.recovered(first + torn[:cut]) == ([0], first)


def test_segments_that_lead_nowhere_count_towards_the_limit(monkeypatch):
    resolved = []
    monkeypatch.setattr(dash, "resolve", lambda *arguments: resolved.append(arguments))
    tracks = b"<AdaptationSet><Representation/></AdaptationSet>" * 5
    template = b'<SegmentTemplate media="data:$Number$" duration="1"/>'
    manifest(b'<MPD mediaPresentationDuration="P1Y"><Period>%s%s</Period></MPD>' % (template, tracks))
    assert 0 < len(resolved) < 2 * MAX_PARTS
