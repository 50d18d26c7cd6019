"""Rows from before causes were values get theirs from their sentences, once."""

from contextlib import closing

from hirsel.shared.runtime.db.database import driver_for, open_database
from hirsel.shared.runtime.db.migrations import upgrade
from hirsel.shared.runtime.secrets import Keyring

ROWS = [
    ("fetched", 200, None, None),
    ("fetched", 200, "a challenge page (Cloudflare)", "challenge"),
    ("fetched", 200, "cut at max_size", "cut_at_size"),
    ("fetched", 200, "cut at the time limit", "cut_at_time"),
    ("fetched", 200, "links may be missing: bad-links, link-limit", "links_missed"),
    ("fetched", 200, "links may be missing: bad-links", "bad_links"),
    ("fetched", 200, "its links could not be read: the server answered 429", "links_unread"),
    ("fetched", 200, "the server went silent before the end of the reply", "broken_reply"),
    ("fetched", 500, "the server answered 500", "server_error"),
    ("failed", -8, "the host kept failing: the server answered 429", "too_many_requests"),
    ("failed", -2, "cannot connect to a.test: connection refused", "no_answer"),
    ("skipped", -5002, "it was captured within recrawl_after", "fresh"),
    ("skipped", -5001, "it matches the block (substring: cut at)", "blocked"),
    ("forbidden", -9998, "robots.txt forbids it", "robots"),
    ("left", 0, "a wall of refusals", None),
]


def test_old_sentences_become_values_and_are_counted(settings):
    driver = driver_for(settings)
    upgrade(driver, Keyring(settings), "0019")
    with closing(driver.connect()) as old:
        old.begin(write=True, durable=True)
        ones = dict.fromkeys(("launch_id", "seed_id", "origin_id", "tier", "priority", "rank", "cost"), 1)
        place = ones | {"hops": 1, "hops_off": 0, "path": "L", "url": "http://a.test/"}
        old.insert(
            "urls",
            [
                place | {"key": key, "state": state, "status": status, "reason": reason}
                for key, (state, status, reason, _) in enumerate(ROWS)
            ],
        )
        seed = {"launch_id": 1, "profile_id": 1, "url": "u", "url_key": 1, "given": "u"}
        old.insert("seeds", [seed | {"stopped_by": stop} for stop in ("a wall of refusals", "a lost login")])
        old.commit(set())

    with closing(open_database(settings)) as db, db.read() as tx:
        assert tx.column("SELECT cause FROM urls ORDER BY id") == [row[3] for row in ROWS]
        counted = tx.column("SELECT cause FROM url_tallies WHERE urls = 1")
        assert sorted(counted) == sorted(row[3] or "" for row in ROWS)
        assert tx.column("SELECT stopped_by FROM seeds ORDER BY id") == ["wall", "login_lost"]
