"""Builds the messages that tell agents which database rows to work on, batched to suit each agent."""

from collections.abc import Mapping, Sequence

from more_itertools import chunked

from hirsel.shared.runtime.messages import (
    CAPTURES_TO_EXTRACT,
    DOCUMENTS_TO_CATALOGUE,
    LEASES_TO_FETCH,
    LEASES_TO_RENDER,
    URIS_TO_CHECK,
    URIS_TO_INDEX,
    Captures,
    Documents,
    Launches,
    Offers,
)
from hirsel.shared.runtime.spider_kinds import queue_of
from hirsel.shared.runtime.worker import Output


def for_fetcher(lease_ids: Sequence[int]) -> list[Output]:
    return [Output(LEASES_TO_FETCH, Offers(1, batch)) for batch in chunked(lease_ids, 50)]


def for_renderer(lease_ids: Sequence[int]) -> list[Output]:
    return [Output(LEASES_TO_RENDER, Offers(1, [lease_id])) for lease_id in lease_ids]


def for_extractor(capture_ids: Sequence[int]) -> list[Output]:
    return [Output(CAPTURES_TO_EXTRACT, Captures(1, batch)) for batch in chunked(capture_ids, 50)]


def for_indexer(capture_ids: Sequence[int]) -> list[Output]:
    return [Output(URIS_TO_INDEX, Captures(1, batch)) for batch in chunked(capture_ids, 500)]


def for_cataloguer(document_ids: Sequence[int]) -> list[Output]:
    return [Output(DOCUMENTS_TO_CATALOGUE, Documents(1, batch)) for batch in chunked(document_ids, 20)]


def for_checker(launch_ids: Sequence[int]) -> list[Output]:
    return [Output(URIS_TO_CHECK, Launches(1, batch)) for batch in chunked(launch_ids, 50)]


def for_spiders(capture_ids: Mapping[str, Sequence[int]]) -> list[Output]:
    return [
        Output(queue_of(spider), Captures(1, batch))
        for spider, ids in capture_ids.items()
        for batch in chunked(ids, 20)
    ]
