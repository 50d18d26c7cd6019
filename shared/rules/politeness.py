"""How long to leave a host alone, and when to stop trying. Times are seconds."""

RETRIES = 3
LONGEST_WAIT = 3600.0  # that a site can ask for, by Retry-After or Crawl-delay
LONGEST_SLEEP = 3.0  # inside a lease; a longer rest is spent in the database, holding nothing
LEASE_SLICE = 5.0  # of one launch's requests before another gets its turn on the host
USUAL_BATCH = 200
LARGEST_BATCH = 1000
QUICK_LEASE = 2.5  # or less, from one offer to the next

SLOW_DOWN = frozenset({429, 503})
WORTH_RETRYING = SLOW_DOWN | {408, 500, 502, 504, *range(520, 525)}  # the last are a CDN's, for its origin


def rest(job_delay: float, operator_delay: float, crawl_delay: float | None) -> float:
    return max(job_delay, operator_delay, min(crawl_delay or 0.0, LONGEST_WAIT))


def retry_wait(retry_delay: float, tries: int) -> float:
    """Before a URL that has been tried this many times is tried again."""
    return retry_delay * 4.0 ** (tries - 1)


def back_off(retry_delay: float, failures: int, retry_after: float | None) -> float:
    """For the whole host, after this many failures in a row."""
    return max(retry_delay * 2.0 ** min(failures - 1, 3), min(retry_after or 0.0, LONGEST_WAIT))


def is_hopeless(retry_delay: float, failures: int, failing_for: float) -> bool:
    """Whether a host's URLs should fail together. It takes both, so one long Retry-After is sat out."""
    return failures > RETRIES and failing_for >= 20 * retry_delay


def batch_size(delay: float, since_last_offer: float) -> int:
    """About as many URLs as fit into one slice. A host is idle between leases, so a quick one gets more."""
    most = LARGEST_BATCH if since_last_offer <= QUICK_LEASE else USUAL_BATCH
    return most if delay <= 0 else int(min(most, LEASE_SLICE / delay + 1))
