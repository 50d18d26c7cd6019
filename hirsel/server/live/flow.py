"""Which queues each agent reads and writes, in the order of the work."""

from typing import NamedTuple


class Stage(NamedTuple):
    reads: list[str]
    writes: list[str]


FLOW = {
    "receiver": Stage(["uris-to-render", "uris-to-crawl", "crawl-requests"], ["crawl-replies"]),
    "rate-limiter": Stage([], ["leases-to-fetch", "leases-to-render"]),
    "crawl-fetcher": Stage(["leases-to-fetch"], ["captures-to-extract", "uris-to-index"]),
    "render": Stage(["leases-to-render"], ["captures-to-extract", "uris-to-index"]),
    "extractor": Stage(["captures-to-extract"], ["spider-link"]),
    "spider": Stage(["spider-link"], ["crawled-items"]),
    "indexer": Stage(["uris-to-index"], ["documents-to-catalogue"]),
    "cataloguer": Stage(["documents-to-catalogue"], []),
    "checker": Stage(["uris-to-check"], []),
    "packager": Stage(["checkpoints-to-package"], ["package-to-sip"]),
    "sip-generator": Stage(["package-to-sip"], ["sips-to-submit"]),
    "submitter": Stage(["sips-to-submit"], ["generate-cdx-for-sip"]),
    "cdx-generator": Stage(["generate-cdx-for-sip"], ["submission-to-verify"]),
    "verifier": Stage(["submission-to-verify"], ["check-updated-access-cdx-for-sip"]),
    "cdx-merger": Stage([], []),
    "merge-checker": Stage(["check-updated-access-cdx-for-sip"], []),
}
