"""Each launch's cookies, by domain."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from hirsel.shared.frontier import login_sites
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.secrets import WrongKey
from hirsel.shared.web.http import Cookie

_decode = msgspec.json.Decoder(Cookie).decode


def load(tx: Tx, launch_id: int, domains: Collection[str]) -> dict[str, list[Cookie]]:
    found: dict[str, list[Cookie]] = {}
    for domain, stored in tx.all(
        "SELECT domain, cookie FROM cookies WHERE launch_id = :launch AND domain IN :domains ORDER BY set_at",
        launch=launch_id,
        domains=domains,
    ):
        with suppress(WrongKey):  # the seed that it is for cannot be unlocked either, and says so
            found.setdefault(domain, []).append(_decode(tx.keyring.decrypt(stored)))
    return found


def _key(cookie: Cookie) -> int:
    return hash64(f"{cookie.path}\n{cookie.name}" + (f"\n{cookie.jar}" if cookie.jar else ""))


def save(tx: Tx, changes: Sequence[tuple[int, Cookie]]) -> None:
    """Stores changed cookies, given as (launch id, cookie) in the order of change."""
    for launch in {launch for launch, _ in changes}:  # the hosts of a domain share its cookies
        tx.with_launch(launch, partial(_save, tx, launch, [each for its, each in changes if its == launch]))


def _save(tx: Tx, launch: int, changes: Sequence[Cookie]) -> None:
    latest = {(each.domain, _key(each)): each for each in changes}
    # The launch's other seeds will send a private one too.
    login_sites.note(tx, launch, {each.domain for each in changes if each.private})
    kept, gone = [], []
    for order, ((domain, key), cookie) in enumerate(latest.items()):
        row = {"launch": launch, "domain": domain, "key": key}
        if cookie.is_live(tx.now):
            stored = tx.keyring.encrypt(to_json(cookie)) if cookie.private else to_json(cookie)
            kept.append(row | {"cookie": stored, "at": tx.now + order * 1e-6})
        else:
            gone.append(row)
    tx.each(
        """INSERT INTO cookies (launch_id, domain, key, cookie, set_at) VALUES (:launch, :domain, :key, :cookie, :at)
           ON CONFLICT (launch_id, domain, key) DO UPDATE SET cookie = excluded.cookie""",
        kept,
    )
    tx.each("DELETE FROM cookies WHERE launch_id = :launch AND domain = :domain AND key = :key", gone)
