"""Scrapy Cluster's requests, and the pages that go through a spider."""

from hirsel.shared.runtime.db.migrations.columns import flag, index, integer, keyed_table, real, text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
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
        text("state"),  # see shared.spiders.parses
        real("issued_at"),
        text("reason", None),
        text("items", None),  # one JSON object a line
        text("links", None),  # one URL a line
    )
    index("parses_by_launch", "parses (launch_id)")
    index("parses_pending", "parses (launch_id)", "state = 'pending'")
