"""How long to leave a host alone, and when to stop trying. Times are seconds."""

RETRIES = 3
LONGEST_WAIT = 3600.0  # the most that Retry-After or Crawl-delay can demand
LONGEST_SLEEP = 3.0  # while holding a lease; for a longer delay the lease is given back
LEASE_SLICE = 5.0  # how long one launch uses a host before another launch gets a turn
USUAL_BATCH = 200
LARGEST_BATCH = 1000
QUICK_LEASE = 2.5  # a lease is quick if the host's next offer follows within this time

SLOW_DOWN = frozenset({429, 503})
WORTH_RETRYING = SLOW_DOWN | {408, 500, 502, 504, *range(520, 525)}  # 52x: a CDN's origin failed


def rest(job_delay: float, operator_delay: float, crawl_delay: float | None) -> float:
    return max(job_delay, operator_delay, min(crawl_delay or 0.0, LONGEST_WAIT))


def retry_wait(retry_delay: float, tries: int) -> float:
    """How long to wait before retrying a URL that has been tried `tries` times."""
    return retry_delay * 4.0 ** (tries - 1)


def back_off(retry_delay: float, failures: int, retry_after: float | None) -> float:
    """How long to leave the whole host alone after this many failures in a row."""
    return max(retry_delay * 2.0 ** min(failures - 1, 3), min(retry_after or 0.0, LONGEST_WAIT))


def is_hopeless(retry_delay: float, failures: int, failing_for: float) -> bool:
    """Whether to fail all of a host's URLs. Needs many failures and a long time: one Retry-After is waited out."""
    return failures > RETRIES and failing_for >= 20 * retry_delay


def batch_size(delay: float, since_last_offer: float) -> int:
    """How many URLs fit in LEASE_SLICE. A host idles between leases, so a fast host gets larger batches."""
    most = LARGEST_BATCH if since_last_offer <= QUICK_LEASE else USUAL_BATCH
    return most if delay <= 0 else int(min(most, LEASE_SLICE / delay + 1))
