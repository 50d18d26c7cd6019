"""Counts what each seed's image viewers and maps have led to, and stores how sites spell their tiles' URLs."""

from hirsel.shared.runtime.db.migrations.columns import index, integer, keep_no_statistics, keyed_table, text

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    keyed_table(
        "viewer_parts",
        "launch_id, seed_id, capture_id",
        integer("launch_id"),
        integer("seed_id"),
        integer("capture_id"),
        integer("parts"),
        text("image_server", None),
    )
    index("viewer_parts_by_server", "viewer_parts (launch_id, image_server)")
    keyed_table(
        "tile_spellings",
        "launch_id, origin, spelling",
        integer("launch_id"),
        text("origin"),
        text("spelling"),
    )
    keep_no_statistics("viewer_parts", "tile_spellings")
