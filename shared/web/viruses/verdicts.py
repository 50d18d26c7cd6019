"""What a scan says of a capture, which decides the WARC that it goes into."""

from typing import NamedTuple

VIRUS_NOTE = "virus:"
TOO_LARGE_NOTE = "unscanned:tooLarge"
FAILED_NOTE = "unscanned:error"


class VirusVerdict(NamedTuple):
    """With no `scanner`, nothing is claimed."""

    scanner: str | None = None
    virus: str | None = None
    failed: bool = False  # the scanner works, but not on this

    @property
    def notes(self) -> list[str]:
        """For the crawl log and the record of a capture that was put to the scanner."""
        if self.virus:
            return [VIRUS_NOTE + self.virus]
        return [] if self.scanner else [FAILED_NOTE if self.failed else TOO_LARGE_NOTE]


NOT_SCANNED = VirusVerdict()
SCAN_FAILED = VirusVerdict(failed=True)
