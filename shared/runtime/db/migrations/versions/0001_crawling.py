"""Jobs, the frontier, leases, captures and the index. Times are seconds since the epoch."""

from hirsel.shared.runtime.db.migrations.columns import (
    blob,
    flag,
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0001"
down_revision = None


def upgrade() -> None:
    _jobs()
    _frontier()
    _politeness()
    _archive()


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
    )
    index("seeds_by_launch", "seeds (launch_id, id)")
    index("seeds_by_url", "seeds (launch_id, url_key)")
    index("seeds_by_deadline", "seeds (deadline)", "deadline IS NOT NULL AND stopped_by IS NULL")
    index("seeds_claimed", "seeds (launch_id)", "claimed_until IS NOT NULL")
    # With no launch, a block binds the whole installation.
    numbered_table("blocks", integer("launch_id", None), text("rule"), text("reason"), real("added_at"))


def _frontier() -> None:
    numbered_table(
        "origins",
        integer("launch_id"),
        text("origin"),
        text("host"),
        text("token"),
        text("address", None),  # empty where a proxy looks the host up
        text("state", "idle"),  # see shared.state.origins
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
    )
    index("origins_by_name", "origins (launch_id, origin)", unique=True)
    index("origins_ready", "origins (token, priority DESC, served_at)", "state = 'ready'")
    index("origins_busy", "origins (launch_id)", "state <> 'idle'")
    index("origins_snoozed", "origins (snoozed_until)", "state = 'snoozed'")
    index("origins_crowded", "origins (address, priority DESC, served_at)", "state = 'crowded'")
    numbered_table(
        "urls",
        integer("launch_id"),
        integer("seed_id"),
        integer("origin_id"),
        integer("key"),
        text("url"),
        text("state"),  # see shared.state.urls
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
    )
    index("warcs_by_name", "warcs (name)", unique=True)
    index("warcs_by_launch", "warcs (launch_id)")
    index("warcs_open", "warcs (launch_id)", "state = 'open'")
    index("warcs_unsealed", "warcs (id)", "state <> 'sealed'")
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
    )
    index("captures_by_launch", "captures (launch_id, id)")
    index("captures_by_url", "captures (url_key, id)", "warc_id IS NOT NULL")
    index("captures_by_place", "captures (warc_id, start)", "warc_id IS NOT NULL", unique=True)
    index("captures_by_original", "captures (original_id)", "original_id IS NOT NULL")
    index("captures_to_extract", "captures (launch_id)", "to_extract")
    index("captures_to_index", "captures (launch_id)", "to_index")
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
