"""The first released schema. Times are seconds since the epoch."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    blob,
    flag,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    numbered_table,
    real,
    text,
)
from hirsel.shared.runtime.db.migrations.tallies import TallyTrigger, follow

revision = "0019"
down_revision = None

_URL_KEYS = {
    "seed_id": "{row}.seed_id",
    "origin_id": "{row}.origin_id",
    # Leases come and go at no cost. They are few, and have an index.
    "state": "CASE {row}.state WHEN 'leased' THEN 'queued' ELSE {row}.state END",
    "status": "COALESCE({row}.status, 0)",
    "is_page": "substr(rtrim({row}.path, 'R'), length(rtrim({row}.path, 'R'))) IN ('L', 'I')",
    "sort": """CASE WHEN {row}.reason IS NULL THEN ''
        WHEN substr({row}.reason, 1, 16) = 'a challenge page' THEN 'challenge'
        WHEN substr({row}.reason, 1, 6) = 'cut at' THEN 'cut'
        WHEN {row}.state = 'skipped' AND substr({row}.reason, length({row}.reason) - 12) = 'recrawl_after' THEN 'fresh'
        WHEN {row}.state = 'failed' AND substr({row}.reason, length({row}.reason) - 11) = 'answered 429' THEN '429'
        ELSE '' END""",
    "launch_id": "{row}.launch_id",
}
_URLS = TallyTrigger(
    "url_tallies",
    "urls",
    _URL_KEYS,
    sums={"urls": "1"},
    least={"reason": "{row}.reason"},
    where="{row}.tier > 0",
    events=("INSERT", "UPDATE", "DELETE"),
    columns="seed_id, origin_id, state, status, path, reason, tier",
    changed="""old.state <> new.state AND NOT (old.state IN ('queued', 'leased') AND new.state IN ('queued', 'leased'))
        OR (old.seed_id, old.origin_id, old.status, old.path, old.reason, old.tier)
           IS NOT (new.seed_id, new.origin_id, new.status, new.path, new.reason, new.tier)""",
)

_ANSWERS = TallyTrigger(
    "answer_tallies",
    "captures",
    keys={
        "launch_id": "{row}.launch_id",
        "origin_id": "COALESCE((SELECT origin_id FROM urls WHERE id = {row}.url_id), 0)",
        "status": "{row}.status",
        "mime": "COALESCE(substr({row}.mime, 1, 200), '')",
        "is_content": "COALESCE((SELECT tier > 0 FROM urls WHERE id = {row}.url_id), TRUE)",
    },
    sums={
        "answers": "1",
        "bytes": "COALESCE({row}.size, 0)",
        "revisited_bytes": "CASE WHEN {row}.original_id IS NULL THEN 0 ELSE COALESCE({row}.size, 0) END",
        "milliseconds": "COALESCE({row}.milliseconds, 0)",
        "unscanned": "CASE WHEN replace({row}.notes, 'tooLarge', '') = {row}.notes THEN 0 ELSE 1 END",
    },
    where="{row}.warc_id IS NOT NULL",
)
_OF_CAPTURE = "(SELECT {} FROM captures WHERE id = {{row}}.capture_id)"
# Each URL counts once, by its last answer. These outlast the pruning of the frontier.
_LAST_ANSWERS = TallyTrigger(
    "answer_tallies",
    "urls",
    keys={
        "launch_id": "{row}.launch_id",
        "origin_id": "{row}.origin_id",
        "status": _OF_CAPTURE.format("status"),
        "mime": _OF_CAPTURE.format("COALESCE(substr(mime, 1, 200), '')"),
        "is_content": "TRUE",
    },
    sums={"urls": "1"},
    where="{row}.capture_id IS NOT NULL AND {row}.tier > 0 AND " + _OF_CAPTURE.format("warc_id IS NOT NULL"),
    events=("UPDATE",),
    columns="capture_id, origin_id, tier",
    changed="(old.capture_id, old.origin_id, old.tier) IS NOT (new.capture_id, new.origin_id, new.tier)",
)


def upgrade() -> None:
    _jobs()
    _frontier()
    _politeness()
    _archive()
    _traps()
    _domain_crawls()
    _spiders()
    _browser()
    _logins()
    _documents()
    _checks()
    _schedules()
    _preservation()
    _api()
    _monitoring()
    _tallies()
    keep_no_statistics("seeds", "origins", "tokens", "leases", "urls", "captures", "renders", "parses")
    keep_no_statistics("families", "cookies", "hosts", "domains", "url_tallies", "answer_tallies")


def _jobs() -> None:
    keyed_table("jobs", "id", text("id"), text("name"), text("tags"), real("created_at"))
    numbered_table(
        "launches",
        text("job_id"),
        integer("number"),
        text("name"),
        text("folder"),  # under the data folder
        text("state"),  # running, paused, interrupted, finished or cancelled
        text("settings"),  # JobSettings
        text("metadata"),
        text("fingerprint"),  # of the job as it was given, to notice that its file has changed
        integer("defaults_id", None),  # the profile of seeds that join later
        real("started_at"),
        real("ended_at", None),
        real("paused_at", None),
        real("deadline", None),
        real("attended_until", None),  # set while a `crawl` command owns the launch
        text("stopped_by", None),
        flag("sealing"),
        flag("logged"),  # the crawl log is whole
        integer("items", 0),
        integer("bytes", 0),
        *(integer(f"last_sent_{kind}", 0) for kind in ("seed", "capture", "document")),  # to Shepherd
        real("checkpointed_at", None),
    )
    index("launches_by_number", "launches (job_id, number)", unique=True)
    index(
        "launches_unfinished",
        "launches (job_id)",
        "state IN ('running', 'paused', 'interrupted')",
        unique=True,
    )
    index("launches_open", "launches (id)", "ended_at IS NULL")
    index("launches_unlogged", "launches (id)", "NOT logged")
    keyed_table("inputs", "launch_id, name", integer("launch_id"), text("name"), blob("content"))
    # SeedSettings, never changed once written, so agents may cache them.
    numbered_table("profiles", integer("launch_id"), text("settings"))
    index("profiles_by_launch", "profiles (launch_id)")
    numbered_table(
        "seeds",
        integer("launch_id"),
        integer("profile_id"),
        text("url"),
        integer("url_key"),
        text("given"),
        text("userinfo", None),  # kept out of the URL, which goes into WARCs and logs
        text("metadata", None),
        text("source", None),  # the crawl log's source tag, where it is not the URL
        text("landings", None),  # where its redirects ended
        text("opened", None),  # the private ranges that its own address opens; null until that is known
        integer("front_id", None),  # its own URL, or the furthest that this has redirected to
        integer("front_depth", 0),
        real("started_at", None),  # moved on by pauses
        real("deadline", None),
        real("claimed_until", None),
        text("stopped_by", None),
        integer("items", 0),
        integer("bytes", 0),
        real("ran_for", None),  # seconds on its clock when it was stopped
        flag("render_asked"),  # it came on uris-to-render
        text("report", None),  # it counts only once its launch is pruned
        flag("found"),  # by a domain crawl, and not given
    )
    index("seeds_by_launch", "seeds (launch_id, id)")
    index("seeds_by_url", "seeds (launch_id, url_key)")
    index("seeds_by_deadline", "seeds (deadline)", "deadline IS NOT NULL AND stopped_by IS NULL")
    index("seeds_claimed", "seeds (launch_id)", "claimed_until IS NOT NULL")
    # With no launch, a block binds the whole installation.
    numbered_table("blocks", integer("launch_id", None), text("rule"), text("reason"), real("added_at"))
    numbered_table(
        "changes",
        integer("launch_id"),
        real("made_at"),
        text("action"),
        text("detail"),
        text("holder", None),
    )
    index("changes_by_launch", "changes (launch_id, id)")
    keyed_table(
        "target_seeds",
        "url_key",
        integer("url_key"),
        text("covers"),
        integer("max_bytes", None),
        flag("ignore_robots"),
    )


def _frontier() -> None:
    numbered_table(
        "origins",
        integer("launch_id"),
        text("origin"),
        text("host"),
        text("token"),
        text("address", None),  # empty where a proxy looks the host up
        text("state", "idle"),  # see frontier/origins.py
        integer("priority", 0),
        real("served_at", 0.0),
        real("snoozed_until", None),
        flag("robots_asked"),
        real("robots_at", None),
        text("robots", None),
        text("robots_error", None),
        real("crawl_delay", None),
        integer("failures", 0),
        real("failing_since", None),
        text("trouble", None),
        real("waited", 0.0),  # seconds of back-off
        flag("to_render"),
    )
    index("origins_by_name", "origins (launch_id, origin)", unique=True)
    index("origins_ready", "origins (token, priority DESC, served_at)", "state = 'ready'")
    index("origins_busy", "origins (launch_id)", "state <> 'idle'")
    index("origins_snoozed", "origins (snoozed_until)", "state = 'snoozed'")
    index("origins_crowded", "origins (address, priority DESC, served_at)", "state = 'crowded'")
    index("origins_to_render", "origins (id)", "to_render")
    index("origins_in_turn", "origins (launch_id, priority, served_at)", "state = 'ready'")
    index("origins_unclaimed", "origins (launch_id, served_at, id)", "state = 'unclaimed'")
    numbered_table(
        "urls",
        integer("launch_id"),
        integer("seed_id"),
        integer("origin_id"),
        integer("key"),
        text("url"),
        text("state"),  # see frontier/urls.py
        integer("tier"),
        integer("priority"),
        integer("rank"),
        real("cost"),
        integer("links", 1),
        integer("hops"),
        integer("hops_off"),
        text("path"),
        text("via", None),
        text("extra", None),
        integer("revision", 0),  # counts changes to the ways that it was reached
        integer("tries", 0),
        integer("expiries", 0),
        real("not_before", None),
        integer("lease_id", None),
        integer("capture_id", None),
        integer("status", None),
        text("reason", None),
    )
    index("urls_seen", "urls (launch_id, key)", unique=True)
    index("urls_by_seed", "urls (seed_id)")
    index(
        "urls_queued", "urls (origin_id, tier, priority DESC, rank, cost, links DESC, id)", "state = 'queued'"
    )
    index("urls_leased", "urls (lease_id)", "state = 'leased'")
    index("urls_reserved", "urls (launch_id, seed_id)", "state = 'leased'")
    index("urls_deferred", "urls (launch_id, not_before)", "state = 'deferred'")
    index("urls_shared", "urls (launch_id, state)", "extra IS NOT NULL")
    keyed_table("refusals", "seed_id, rule", integer("seed_id"), text("rule"), integer("links"))
    keyed_table(
        "cookies",
        "launch_id, domain, key",
        integer("launch_id"),
        text("domain"),
        integer("key"),
        text("cookie"),
        real("set_at"),
    )
    keyed_table(
        "prunings",
        "launch_id",
        integer("launch_id"),
        real("pruned_at"),
        text("summary"),  # the parts of its report that came from the frontier
        flag("done"),
    )
    # What the job's next launch is compared with.
    keyed_table("pruned_urls", "launch_id, key", integer("launch_id"), integer("key"), text("digest", None))


def _politeness() -> None:
    keyed_table(
        "tokens",
        "name",
        text("name"),
        integer("wanted", None),  # the best priority among its ready origins
        integer("lent", 0),
        real("answered_at", 0.0),
        real("next_at", 0.0),
        real("slowed_at", 0.0),  # when the host last made us back off
    )
    index("tokens_wanted", "tokens (wanted DESC, next_at)", "wanted IS NOT NULL")
    keyed_table("rate_limits", "token", text("token"), real("delay", None), integer("connections", 1))
    keyed_table("host_groups", "host", text("host"), text("token"))
    numbered_table(
        "leases",
        integer("launch_id"),
        integer("origin_id"),
        text("token"),
        text("address", None),
        integer("priority"),
        real("delay"),
        real("offered_at"),
        text("worker", None),  # null while it is only an offer
        real("expires_at", None),
    )
    index("leases_by_launch", "leases (launch_id)")
    index("leases_by_address", "leases (address)")


def _archive() -> None:
    numbered_table(
        "warcs",
        integer("launch_id"),
        text("name"),
        text("node"),
        text("root"),  # the node's data folder when the file was written
        text("folder"),
        integer("size", 0),  # up to the last committed record
        text("state", "open"),  # open, sealed or lost
        real("seen_at"),
        text("store", None),  # its address, once the copy has been read back
        text("store_key", None),
        text("scanner", None),  # set only if every payload in it was scanned whole
        flag("viral"),
    )
    index("warcs_by_name", "warcs (name)", unique=True)
    index("warcs_by_launch", "warcs (launch_id)")
    index("warcs_open", "warcs (launch_id)", "state = 'open'")
    index("warcs_unsealed", "warcs (id)", "state <> 'sealed'")
    index("warcs_by_store", "warcs (store)", "store IS NOT NULL")
    # One row for each line of the crawl log. Those with no WARC are failures and refusals.
    numbered_table(
        "captures",
        integer("launch_id"),
        integer("seed_id", None),
        integer("url_id", None),
        integer("url_key"),
        text("url"),
        text("path"),
        text("via", None),
        real("logged_at"),
        integer("status"),
        text("notes"),
        integer("warc_id", None),
        integer("start", None),
        integer("length", None),
        text("record_id", None),
        text("date", None),  # WARC-Date
        integer("milliseconds", None),
        text("mime", None),
        text("digest", None),
        integer("payload_size", None),
        integer("size", None),
        text("truncated", None),
        text("redirect", None),
        text("etag", None),
        text("last_modified", None),
        integer("original_id", None),  # of a revisit
        flag("reusable"),  # may be the original of a revisit
        text("kind", None),  # what the extractor found it to be
        text("title", None),
        flag("to_extract"),
        flag("to_index"),
        real("issued_at", None),
        text("request_key", None),  # its key in the index, unless it was a GET
        integer("cookie_key", None),  # stands for the cookies that were sent, if any
        text("virus", None),  # the signature that it matched
        integer("fresh_id", None),  # the earlier capture that stands for a URL that recrawl_after passed over
    )
    index("captures_by_launch", "captures (launch_id, id)")
    index("captures_by_url", "captures (url_key, id)", "warc_id IS NOT NULL")
    index("captures_by_place", "captures (warc_id, start)", "warc_id IS NOT NULL", unique=True)
    index("captures_by_original", "captures (original_id)", "original_id IS NOT NULL")
    index("captures_to_extract", "captures (launch_id)", "to_extract")
    index("captures_to_index", "captures (launch_id)", "to_index")
    index("captures_infected", "captures (launch_id, id)", "virus IS NOT NULL")
    index("captures_by_fresh", "captures (fresh_id)", "fresh_id IS NOT NULL")
    keyed_table(
        "cdx",
        "filename, start",
        text("key"),
        text("timestamp"),
        text("url"),
        text("mime", None),
        integer("status", None),
        text("digest", None),
        text("redirect", None),
        integer("length", None),
        integer("start"),
        text("filename"),
    )
    index("cdx_by_key", "cdx (key, timestamp)")
    keyed_table(
        "videos",
        "launch_id, key",
        integer("launch_id"),
        integer("key"),
        text("url"),
        text("page", None),
        blob("parts"),  # the keys of the URLs that its manifest names
        text("problem", None),
        text("note", None),
    )
    numbered_table(
        "access_rules",
        text("url"),
        text("match_type"),  # exact, prefix, host or domain
        text("earliest"),  # capture times, as 14 digits
        text("latest"),
        real("lapses_at", None),
        text("reason"),
        real("added_at"),
    )
    keyed_table("read_keys", "name", text("name"), text("digest"), real("added_at"))
    index("read_keys_by_digest", "read_keys (digest)", unique=True)
    keyed_table("nodes", "name", text("name"), text("url"), text("key"), real("started_at"))


def _traps() -> None:
    keyed_table(
        "families",
        "launch_id, family, seed_id",
        integer("launch_id"),
        integer("seed_id"),
        text("family"),
        blob("state"),
    )
    keyed_table(
        "branches",
        "launch_id, seed_id, family",
        integer("launch_id"),
        integer("seed_id"),
        text("family"),
        text("reason"),
        text("examples"),
        integer("links"),
        flag("reopened"),
    )
    keyed_table(
        "stopped_pages",
        "launch_id, url_id",
        integer("launch_id"),
        integer("url_id"),
        integer("seed_id"),
        text("family"),
        blob("links"),  # the numbers of the URLs that were not followed
    )


def _domain_crawls() -> None:
    keyed_table(
        "domains",
        "launch_id, domain",
        integer("launch_id"),
        text("domain"),
        integer("seed_id"),
        integer("subdomains", 0),
    )
    keyed_table(
        "hosts",
        "launch_id, host",
        integer("launch_id"),
        text("host"),  # less any www
        text("url"),
        text("via", None),
        text("refused_by", None),
    )
    keyed_table(
        "host_counts", "launch_id", integer("launch_id"), integer("admitted", 0), integer("refused", 0)
    )


def _spiders() -> None:
    """Scrapy Cluster's requests, and the pages that go through a spider."""
    keyed_table(
        "crawl_requests",
        "seed_id",
        integer("seed_id"),
        integer("launch_id"),
        integer("key"),  # of the whole message, to know it again
        text("appid"),
        text("crawlid"),
        text("spider"),
        text("attrs", None),
        integer("domain_max_pages", None),
        integer("expires", None),  # null again once it has expired or been stopped
        integer("expired", 0),  # URLs that were waiting then
        flag("to_announce"),
    )
    index("crawl_requests_by_key", "crawl_requests (launch_id, key)", unique=True)
    index("crawl_requests_by_sender", "crawl_requests (appid, crawlid)")
    index("crawl_requests_expiring", "crawl_requests (expires)", "expires IS NOT NULL")
    index("crawl_requests_to_announce", "crawl_requests (seed_id)", "to_announce")
    keyed_table(
        "stopped_crawls", "appid, crawlid", text("appid"), text("crawlid"), text("uuid"), integer("purged")
    )
    keyed_table("domain_pages", "launch_id, domain", integer("launch_id"), text("domain"), integer("pages"))
    keyed_table(
        "parses",
        "capture_id",
        integer("capture_id"),
        integer("launch_id"),
        text("spider"),
        text("state"),  # see frontier/parses.py
        real("issued_at"),
        text("reason", None),
        text("items", None),  # one JSON object a line
        text("links", None),  # one URL a line
    )
    index("parses_by_launch", "parses (launch_id)")
    index("parses_pending", "parses (launch_id)", "state = 'pending'")


def _browser() -> None:
    """The pages that get a browser, what is known of their templates, and the agents that have one."""
    numbered_table(
        "renders",
        integer("launch_id"),
        integer("seed_id"),
        integer("url_id"),
        integer("origin_id"),
        integer("capture_id"),  # of the page
        text("url"),
        integer("template", None),
        integer("lot"),  # the order in which a template's pages are sampled
        integer("priority"),
        text("state"),  # see frontier/renders.py
        text("why", None),
        integer("tries", 0),
        integer("lease_id", None),
        text("reason", None),
        text("links", None),  # those that parsing did not find, with their hops
        integer("found", 0),
        text("title", None),
        real("seconds", None),
        text("screen", None),  # consent or paywall, if that is all that it shows
        integer("text_key", None),
        *(integer(f"{name}_id", None) for name in ("screenshot", "thumbnail", "dom", "text")),
    )
    index("renders_by_capture", "renders (capture_id)", unique=True)
    index("renders_by_launch", "renders (launch_id, id)")
    index("renders_queued", "renders (origin_id, priority DESC, id)", "state = 'queued'")
    index("renders_held", "renders (launch_id, template, lot)", "state = 'held'")
    index("renders_open", "renders (launch_id, template)", "state IN ('queued', 'leased')")
    index("renders_leased", "renders (lease_id)", "state = 'leased'")
    index("renders_done", "renders (launch_id, seed_id)", "state = 'rendered'")
    keyed_table(
        "templates",
        "launch_id, key",
        integer("launch_id"),
        integer("key"),
        integer("origin_id"),
        text("example"),
        text("lessons"),
    )
    index("templates_by_origin", "templates (origin_id)")
    keyed_table(
        "renderers", "worker", text("worker"), integer("tabs"), text("trouble", None), real("seen_at")
    )


def _logins() -> None:
    keyed_table("domain_logins", "domain", text("domain"), text("login_url"), text("login_test", None))
    keyed_table(
        "domain_users",
        "domain, username",
        text("domain"),
        text("username"),
        text("password"),  # encrypted
        flag("working", True),
    )
    keyed_table("captcha_solvers", "id", text("id"), text("name"), text("options"), text("api_key"))
    keyed_table(
        "sessions",
        "launch_id, site",
        integer("launch_id"),
        text("site"),
        text("session"),
        integer("held_by", None),  # the lease whose worker is logging in
    )


def _documents() -> None:
    numbered_table(
        "documents",
        integer("key"),  # of its URL less the scheme
        text("sighting"),  # see frontier/documents.py, for the states too
        text("job_id", None),
        text("state"),
        text("reason", None),
        text("facts", None),
        integer("target_id", None),
        real("found_at"),
        real("due_at", None),  # null once nothing is left to do
        real("issued_at", None),
    )
    index("documents_by_key", "documents (key)", unique=True)
    index("documents_by_job", "documents (job_id, found_at)")
    index("documents_due", "documents (due_at)", "due_at IS NOT NULL")


def _checks() -> None:
    """Checks of the index and of replay, runs of refusals on seeds' own sites, and events for the webhook."""
    keyed_table(
        "launch_checks",
        "launch_id",
        integer("launch_id"),
        real("due_at", None),  # null once every seed has its verdict
        real("issued_at", None),
        real("checked_at", 0.0),
    )
    index("launch_checks_due", "launch_checks (due_at)", "due_at IS NOT NULL")
    keyed_table(
        "seed_checks", "launch_id, seed_id", integer("launch_id"), integer("seed_id"), flag("arrived")
    )
    numbered_table(
        "qa_runs",
        integer("launch_id"),
        text("state"),  # running, finished, failed or cancelled
        text("options"),
        text("tally"),
        real("started_at"),
        real("seen_at"),
        real("ended_at", None),
    )
    index("qa_runs_by_launch", "qa_runs (launch_id)")
    numbered_table(
        "qa_pages",
        integer("launch_id"),
        integer("run_id"),
        integer("url_key"),
        text("result"),
        blob("screenshot"),  # empty if there is none
    )
    index("qa_pages_by_run", "qa_pages (run_id, url_key)", unique=True)
    index("qa_pages_by_launch", "qa_pages (launch_id)")
    keyed_table("refusal_runs", "seed_id", integer("seed_id"), text("run"))  # see rules/walls.py
    keyed_table("judged_launches", "launch_id", integer("launch_id"), real("ended_at"))
    numbered_table(
        "alerts",
        text("key", None),  # null once the trouble has passed, so that its return is a new event
        text("body"),
        real("raised_at"),
        real("due_at", None),  # null once it has been delivered
        integer("attempts", 0),
    )
    index("alerts_by_key", "alerts (key)", unique=True)
    index("alerts_due", "alerts (due_at)", "due_at IS NOT NULL")


def _schedules() -> None:
    """These rows outlive a deleted job, whose file would otherwise launch a slot twice."""
    keyed_table(
        "schedules",
        "job_id",
        text("job_id"),
        text("place"),  # the folder, the feed or the named file
        text("source"),  # the file, or the feed's target
        text("schedule"),  # Schedule
        real("known_since"),
        real("changed_at"),
        real("next_due", None),
        real("checked_at"),
        flag("retired"),  # its place no longer schedules it
    )
    keyed_table(
        "slots",
        "job_id, at",
        text("job_id"),
        real("at"),
        text("trouble", None),  # why nothing was launched for it
        real("noticed_at"),
    )
    index("slots_in_trouble", "slots (noticed_at)", "trouble IS NOT NULL")
    keyed_table(
        "launcher_errors",
        "place, source",
        text("place"),
        text("source"),
        text("error"),
        real("since"),
        real("seen_at"),
    )


def _preservation() -> None:
    """Neither packages nor their files are deleted with their job."""
    numbered_table(
        "packages",
        text("name"),
        text("stream"),
        integer("number"),
        text("job_id"),
        integer("launch_id", None),  # null for Heritrix's
        integer("launch_number", None),
        text("folder"),
        text("store"),
        text("stores", ""),  # once there are several, one a line: the first is the one that its files name
        text("stage"),  # see preservation/stages.py
        integer("log_after", 0),  # these two bound its log's lines that are in no WARC, by capture
        integer("log_until", 0),
        real("started_at"),
        real("created_at"),
        real("updated_at"),
        real("dropped_at", None),  # since when a valid bag has been in the repository's hands
        real("merged_at", None),
        real("due_at", 0.0),
        real("issued_at", None),
        text("holder", None),
        real("held_until", 0.0),
        text("node", None),  # the machine that has its Heritrix job, or later its local repository
        text("access_nodes", ""),
        text("waiting", None),
        flag("awaited"),
        text("stopped", None),
        flag("parked"),
        text("notes", ""),
        flag("delete_local"),
        flag("accept_losses"),
    )
    index("packages_by_name", "packages (name)", unique=True)
    index("packages_by_job", "packages (job_id, id)")
    index("packages_by_launch", "packages (launch_id)")
    index("packages_going", "packages (id)", "stage <> 'done'")
    numbered_table(
        "package_files",
        integer("package_id"),
        text("name"),
        text("kind"),
        text("path"),
        integer("warc_id", None),
        text("source", None),
        text("ark", None),
        integer("size", None),
        text("sha512", None),
        flag("stored"),
        flag("cleared"),
        text("scanner", None),
        real("scanned_at", None),
    )
    index("package_files_by_package", "package_files (package_id, name)", unique=True)
    index("package_files_by_name", "package_files (name)", "kind IN ('warc', 'viral')", unique=True)
    index("package_files_by_warc", "package_files (warc_id)", "warc_id IS NOT NULL", unique=True)
    index("package_files_by_ark", "package_files (ark)", "ark IS NOT NULL", unique=True)
    index("package_files_local", "package_files (package_id)", "kind IN ('warc', 'viral') AND NOT cleared")


def _api() -> None:
    """Tokens, who changed what, and the policies and schedules that were made through the API."""
    keyed_table("api_tokens", "name", text("name"), text("digest"), flag("may_write"), real("added_at"))
    index("api_tokens_by_digest", "api_tokens (digest)", unique=True)
    numbered_table(
        "api_changes",
        real("made_at"),
        text("holder"),
        text("action"),
        text("method"),
        text("path"),
        text("job_id", None),
        text("detail", None),
    )
    index("api_changes_by_job", "api_changes (job_id, id)")
    index("api_changes_by_holder", "api_changes (holder, id)")
    keyed_table(
        "saved",
        "kind, key",
        text("kind"),  # policy or schedule
        text("key"),
        text("name"),
        text("document"),  # JSON, secrets included
        text("holder"),
        real("changed_at"),
    )


def _monitoring() -> None:
    keyed_table(
        "agents",
        "id",
        text("id"),
        text("name"),
        text("node"),
        integer("pid"),
        real("started_at"),
        real("seen_at"),
        text("report"),  # a Report, of heartbeats/registry.py
    )
    numbered_table("cpu_profiles", text("agent_id"), real("seconds"), real("asked_at"), text("result", None))
    numbered_table("node_samples", text("node"), real("at"), text("resources"))
    index("node_samples_by_node", "node_samples (node, at)")
    index("node_samples_by_age", "node_samples (at)")
    keyed_table(
        "launch_rates",
        "launch_id, step",
        integer("launch_id"),
        integer("step"),  # the time, in steps of fetch_counts.STEP
        integer("items"),
        integer("bytes"),
        integer("errors"),
    )
    keyed_table("fetch_totals", "outcome", text("outcome"), integer("items"), integer("bytes"))
    keyed_table("tallied", "capture_id", integer("capture_id"))  # one row: how far those two have got
    op.execute("INSERT INTO tallied (capture_id) VALUES (0)")


def _tallies() -> None:
    """The sums that reports are made from, so that none needs a pass over a launch's URLs."""
    keyed_table(
        "url_tallies",
        ", ".join(_URL_KEYS),
        *map(integer, ("seed_id", "origin_id", "status", "launch_id", "urls")),
        *map(text, ("state", "sort")),
        flag("is_page"),
        text("reason", None),  # of one of them
    )
    index("url_tallies_by_origin", "url_tallies (launch_id, origin_id)")
    keyed_table(
        "answer_tallies",
        ", ".join(_ANSWERS.keys),
        *map(integer, ("launch_id", "origin_id", "status")),
        text("mime"),
        flag("is_content"),  # and not robots.txt
        *(integer(name, 0) for name in ("urls", *_ANSWERS.sums)),
    )
    follow(_URLS, _ANSWERS, _LAST_ANSWERS)
