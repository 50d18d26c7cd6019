"""Rows that were keyed by 64 bits are found by today's keys."""

import json
from contextlib import closing
from struct import pack

from hirsel.shared.frontier.urls import hash64, wide_hash
from hirsel.shared.frontier.videos import keys_in
from hirsel.shared.runtime.db.database import Database, driver_for, open_database
from hirsel.shared.runtime.db.migrations import upgrade
from hirsel.shared.runtime.secrets import Keyring

SITE = "http://a.test"
MOVED = json.dumps({"robots_for": 1, "chain": [f"{SITE}/robots.txt"]})
# A URL, the form that was hashed, and its row's `extra`.
ROWS = [
    (f"{SITE}/", f"{SITE}/", None),
    (f"{SITE}/?b=1&a=%7e&PHPSESSID=9", f"{SITE}/?a=~&b=1", None),
    (f"{SITE}/own?sid=1&c=2", f"{SITE}/own?c=2", None),
    (f"{SITE}/raw?z=1&a=2", f"{SITE}/raw?z=1&a=2", None),
    (f"{SITE}/sitemap.xml", f"guess at {SITE}/sitemap.xml", None),
    (f"{SITE}/slow", f"undecided {SITE}/slow", None),
    ("https://b.test/elsewhere", f"robots.txt of {SITE}", MOVED),
    *((f"{SITE}/{n}", f"{SITE}/{n}", None) for n in range(1100)),  # more than one batch
]


def store_old_rows(tx):
    rules = [{"url_normalization": {"strip_parameters": [name]}} for name in ("PHPSESSID", "sid")]
    tx.insert("profiles", [{"launch_id": 1, "settings": json.dumps({"policy": each})} for each in rules])
    ones = dict.fromkeys(("launch_id", "seed_id", "origin_id", "tier", "priority", "rank", "cost", "hops"), 1)
    row = ones | {"hops_off": 0, "path": "L", "state": "queued"}
    keyed = [(url, hash64(form), extra) for url, form, extra in ROWS]
    keyed += [(f"{SITE}/", hash64(f"page at {hash64(f'{SITE}/')}"), None), (f"{SITE}/unexplained", -7, None)]
    tx.insert("urls", [row | {"url": url, "key": key, "extra": extra} for url, key, extra in keyed])

    (url, key, _), parts = keyed[1], [keyed[2][1], 5]
    tx.insert_new("videos", [{"launch_id": 1, "key": key, "url": url, "parts": pack(">2q", *parts)}])
    outside = json.dumps({"links": 9, "example": url, "keys": parts})
    seed = {"launch_id": 1, "profile_id": 1, "url": url, "url_key": 1, "given": url, "outside": outside}
    tx.insert("seeds", [seed])
    texts = dict.fromkeys(("job_id", "name", "folder", "state", "settings", "metadata", "fingerprint"), "x")
    [launch] = tx.insert("launches", [texts | {"number": 1, "started_at": 0}])
    logged = {
        "launch_id": launch,
        "url_key": 0,
        "url": url,
        "path": "",
        "logged_at": 0,
        "status": 200,
        "notes": "",
    }
    tx.insert("captures", [logged])
    tx.insert_new("pruned_urls", [{"launch_id": launch, "key": key, "digest": "sha1:A"}])
    about = json.dumps({"url": f"{SITE}/a.pdf"})
    tx.insert(
        "documents", [{"key": hash64("a.test/a.pdf"), "sighting": about, "state": "waiting", "found_at": 0}]
    )
    page = {
        "launch_id": 1,
        "run_id": 1,
        "url_key": hash64(f"{SITE}/a.pdf"),
        "result": about,
        "screenshot": b"",
    }
    tx.insert("qa_pages", [page])


def test_every_kind_of_key_is_widened(settings):
    driver, keyring = driver_for(settings), Keyring(settings)
    upgrade(driver, keyring, "0036")
    with closing(Database(driver, keyring)) as old, old.write() as tx:
        store_old_rows(tx)

    keys = [wide_hash(form) for _, form, _ in ROWS]
    with closing(open_database(settings)) as db, db.read() as tx:
        assert tx.column("SELECT key FROM urls ORDER BY id") == [*keys, wide_hash(f"page at {keys[0]}"), "-7"]
        assert tx.value("SELECT sum(urls) FROM url_tallies") == len(keys) + 2
        video = tx.one("SELECT key, parts FROM videos")
        assert (video.key, keys_in(video.parts)) == (keys[1], [keys[2], "5"])
        assert json.loads(tx.value("SELECT outside FROM seeds"))["keys"] == [keys[2], "5"]
        assert tx.all("SELECT key, digest FROM pruned_urls") == [(keys[1], "sha1:A")]
        assert tx.value("SELECT key FROM documents") == wide_hash("a.test/a.pdf")
        assert tx.value("SELECT url_key FROM qa_pages") == wide_hash(f"{SITE}/a.pdf")
