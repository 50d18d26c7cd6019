"""The WARCs under a folder, as warcio reads them: a reader that shares no code with our writer."""

import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader


@dataclass
class Record:
    fields: dict[str, str]  # by lower-case name
    block: bytes
    path: Path
    offset: int
    length: int

    @property
    def type(self):
        return self.fields["warc-type"]

    @property
    def url(self):
        return self.fields.get("warc-target-uri", "")

    @property
    def status(self):
        line = re.match(rb"HTTP/\S+ +(\d+)", self.block)
        return int(line[1]) if line else 0

    @property
    def payload(self):
        """The body without its chunk framing, but still in its content coding."""
        head, *rest = re.split(rb"\r?\n\r?\n", self.block, maxsplit=1)
        body = b"".join(rest)
        chunked = re.search(rb"(?im)^transfer-encoding:.*chunked", head)
        return ChunkedDataReader(BytesIO(body)).read() if chunked else body


def read_warc(path):
    with path.open("rb") as stream:
        reader = ArchiveIterator(stream, no_record_parse=True)
        for record in reader:
            fields = {name.lower(): value for name, value in record.rec_headers.headers}
            block = record.raw_stream.read()
            assert len(block) == int(fields["content-length"]), f"a record in {path.name} is cut off"
            yield Record(fields, block, path, reader.get_record_offset(), reader.get_record_length())


class Archive:
    def __init__(self, folder):
        assert not list(folder.rglob("*.warc.gz.open")), "a WARC was left open"
        self.records = [record for path in sorted(folder.rglob("*.warc.gz")) for record in read_warc(path)]

    def of(self, url, *types):
        """A URL's records of the given types; by default, its responses and revisits."""
        wanted = types or ("response", "revisit")
        return [record for record in self.records if record.url == url and record.type in wanted]

    def holds(self, site, *paths):
        """Assert that each path was captured with status 200."""
        missing = [path for path in paths if all(each.status != 200 for each in self.of(site.url(path)))]
        assert not missing, f"not archived: {missing}"
        return True
