"""The pages that get a browser, what is known of their templates, and the agents that have one."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    flag,
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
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
        text("state"),  # see shared.browser.ledger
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
    op.add_column("origins", flag("to_render"))
    index("origins_to_render", "origins (id)", "to_render")
    op.add_column("seeds", flag("render_asked"))  # it came on uris-to-render
    op.add_column("captures", text("request_key", None))  # its key in the index, unless it was a GET
    op.add_column("captures", integer("cookie_key", None))  # stands for the cookies that were sent, if any
