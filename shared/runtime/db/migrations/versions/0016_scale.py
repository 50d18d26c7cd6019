"""Fair turns between launches, and what is kept of a launch once its frontier is pruned."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, integer, keyed_table, real, text

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    index("origins_in_turn", "origins (launch_id, priority, served_at)", "state = 'ready'")
    index("origins_unclaimed", "origins (launch_id, served_at, id)", "state = 'unclaimed'")

    keyed_table(
        "prunings",
        "launch_id",
        integer("launch_id"),
        real("pruned_at"),
        text("summary"),  # the parts of its report that came from the frontier
        flag("done"),
    )
    op.add_column("seeds", text("report", None))  # it counts only once its launch is pruned
    # What the job's next launch is compared with.
    keyed_table("pruned_urls", "launch_id, key", integer("launch_id"), integer("key"), text("digest", None))
