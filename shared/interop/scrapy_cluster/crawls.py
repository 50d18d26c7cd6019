"""Admitting crawl requests. A crawl id is a job with one launch, which each later request reopens."""

from collections import Counter

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.frontier import cookies, login_sites, seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.domain_pages import within_limits
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.frontier.pruned import require_frontier
from hirsel.shared.frontier.seeds import SeedRow, to_json
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.interop.scrapy_cluster.expiry import expire_requests
from hirsel.shared.interop.scrapy_cluster.translation import seed_for
from hirsel.shared.rules.job_model import JobSettings, JobSpec
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import CRAWLED_ITEMS
from hirsel.shared.runtime.scrapy_messages import CrawlRequest
from hirsel.shared.web.http import Jar
from hirsel.shared.web.urls import split

TAG = "crawl-request"


def submit(tx: Tx, request: CrawlRequest, opens: tuple[str, ...] | None = None) -> list[int]:
    """Adds a request to its crawl as a seed. Returns the captures that must be extracted again."""
    given = msgspec.structs.replace(seed_for(request), opens=opens)
    key = hash64(msgspec.json.encode(request, order="sorted").decode())
    last = launches.find_latest(tx, request.crawlid)
    if last and tx.value(
        """SELECT 1 FROM crawl_requests r JOIN seeds s ON s.id = r.seed_id
           WHERE r.launch_id = :launch AND r.key = :key AND (s.url = :url OR s.userinfo IS NOT NULL)""",
        launch=last.id,
        key=key,
        url=given.url,
    ):
        return []
    _check_not_stopped(tx, request)
    launch = _reopened(tx, last) if last else _started(tx, request.crawlid)
    (seed,) = seeds.create(tx, launch.id, [given], request.appid)
    _record(tx, request, seed, key)
    headers = {}
    if request.cookie:
        login_sites.note(tx, launch.id, [split(seed.url).host])
        _keep_cookies(tx, seed, request.cookie)
        # A later request may change the jar before this URL is fetched.
        headers["Cookie"] = tx.keyring.encrypt(request.cookie)
    candidates = [Candidate.of(seed, seed.url, LinkPath(), headers=headers)]
    if request.domain_max_pages:
        candidates = within_limits(tx, launch.id, candidates, {seed.id: request.domain_max_pages}, Counter())
    again = admit(tx, launch.id, candidates).to_extract
    if request.expires:
        expire_requests(tx)  # a request that has already expired must never be leased
    return again


def _check_not_stopped(tx: Tx, request: CrawlRequest) -> None:
    if tx.value(
        "SELECT 1 FROM stopped_crawls WHERE appid = :appid AND crawlid = :crawlid",
        appid=request.appid,
        crawlid=request.crawlid,
    ):
        raise InputError(f"{request.appid} has stopped the crawl {request.crawlid!r}. Use another crawlid.")


def _started(tx: Tx, crawlid: str) -> Launch:
    job = JobSpec(
        id=crawlid, name=crawlid, seeds=(), tags=(TAG,), settings=JobSettings(results_queue=CRAWLED_ITEMS)
    )
    return start_or_join(tx, job)[0]


def _reopened(tx: Tx, launch: Launch) -> Launch:
    if not tx.value("SELECT 1 FROM crawl_requests WHERE launch_id = :id LIMIT 1", id=launch.id):
        raise InputError(f"{launch.job_id!r} is a job that no crawl request began. Use another crawlid.")
    require_frontier(tx, launch.id, "it can take no more requests. Use another crawlid")
    if not launches.reopen(tx, launch.id):
        raise InputError(f"The crawl {launch.job_id!r} has been cancelled. Use another crawlid.")
    return launch


def _record(tx: Tx, request: CrawlRequest, seed: SeedRow, key: int) -> None:
    tx.run(
        """INSERT INTO crawl_requests
                  (seed_id, launch_id, key, appid, crawlid, spider, attrs, domain_max_pages, expires)
           VALUES (:seed, :launch, :key, :appid, :crawlid, :spider, :attrs, :most, :expires)""",
        seed=seed.id,
        launch=seed.launch_id,
        key=key,
        appid=request.appid,
        crawlid=request.crawlid,
        spider=request.spiderid,
        attrs=None if request.attrs is None else to_json(request.attrs),
        most=request.domain_max_pages,
        expires=request.expires or None,
    )


def _keep_cookies(tx: Tx, seed: SeedRow, header: str) -> None:
    """Stores a request's cookies as if its host had set them, so that they go to that host's pages only."""
    lines = [("set-cookie", f"{pair}; Path=/") for pair in header.split(";")]
    given = Jar().store(seed.url, lines, tx.now, private=True, secure=seed.url.startswith("https:"))
    cookies.save(tx, [(seed.launch_id, cookie) for cookie in given])
