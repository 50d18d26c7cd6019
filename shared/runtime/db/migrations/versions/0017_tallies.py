"""The sums that reports are made from, so that none needs a pass over a launch's URLs."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, integer, keyed_table, text
from hirsel.shared.runtime.db.migrations.tallies import Tally, keep

revision = "0017"
down_revision = "0016"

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
_URLS = Tally(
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

_ANSWERS = Tally(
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
_LAST_ANSWERS = Tally(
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
    index("renders_done", "renders (launch_id, seed_id)", "state = 'rendered'")
    op.add_column("seeds", flag("found"))  # by a domain crawl, and not given
    keep(_URLS, _ANSWERS, _LAST_ANSWERS)
