"""The sites to which each launch has sent credentials of any kind. The public sees none of its captures of them.

A site is a registered domain, because a launch's seeds share cookies, and a cookie can cover a whole domain.
A site is noted before the credentials are sent, so that no capture is ever ahead of its note.
"""

from collections.abc import Collection, Iterable

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import registered_domain

EVERY_SITE = "*"  # for a launch that used credentials, where it is not known for which sites
WARCINFO_FIELD = "hirsel-login-sites"  # carries a launch's notes through an export and an import


def note(tx: Tx, launch_id: int, hosts: Iterable[str]) -> None:
    sites = set(map(registered_domain, hosts))
    tx.insert_new("login_sites", [{"launch_id": launch_id, "site": site} for site in sites])


def of_launch(tx: Tx, launch_id: int) -> list[str]:
    return tx.column("SELECT site FROM login_sites WHERE launch_id = :id ORDER BY site", id=launch_id)


def among(tx: Tx, launch_ids: Collection[int], hosts: Iterable[str]) -> set[tuple[int, str]]:
    """The notes of these launches that cover any of the hosts, as (launch id, site)."""
    if not tx.value("SELECT 1 FROM login_sites WHERE launch_id IN :ids LIMIT 1", ids=launch_ids):
        return set()  # which spares loading the list of public suffixes
    rows = tx.all(
        "SELECT launch_id, site FROM login_sites WHERE launch_id IN :ids AND site IN :sites",
        ids=launch_ids,
        sites={EVERY_SITE, *map(registered_domain, hosts)},
    )
    return {(launch_id, site) for launch_id, site in rows}


def covers(notes: Collection[tuple[int, str]], launch_id: int, host: str) -> bool:
    return bool(notes) and ((launch_id, EVERY_SITE) in notes or (launch_id, registered_domain(host)) in notes)
