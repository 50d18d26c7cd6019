"""The labels under which texts are indexed, so that a filter need not look at every match."""

from functools import lru_cache

_MOST_LABELS = 10


def job_tag(job_id: str) -> str:
    return f"job {job_id}"


def seed_tag(job_id: str, seed_key: int) -> str:
    return f"seed {seed_key} {job_id}"


def type_tag(page_type: str) -> str:
    return f"type {page_type}"


def site_tag(cdx_key: str) -> str:
    return site_tags(cdx_key.partition(")")[0])[-1]


@lru_cache(maxsize=4096)
def site_tags(cdx_host: str) -> tuple[str, ...]:
    """For `org,example,news:8080`: org, then example.org, then news.example.org."""
    labels = cdx_host.partition(":")[0].split(",")[:_MOST_LABELS]
    return tuple(f"site {','.join(labels[:count])}" for count in range(1, len(labels) + 1))
