"""What an earlier release captured with a login stays out of the reading room."""

from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.curation.collections import publication
from hirsel.shared.curation.public.captures import public_among
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.runtime.services import open_services
from tests.upgrading.site import SITE
from tests.upgrading.test_old_archives import old  # noqa: F401


def test_an_old_login_is_not_public(old):  # noqa: F811
    with open_services(old.settings) as services, services.db.write() as tx:
        collection = memberships.ensure(tx, "All")
        for job in ("done", "unfinished"):
            memberships.add(tx, collection, job)
        publication.publish(tx, collection)
        urls = dict(tx.all("SELECT id, url FROM captures WHERE warc_id IS NOT NULL"))
        public = {urls[each].removeprefix(SITE) for each in public_among(tx, load_rules(tx), urls)}
    assert f"{SITE}/members/a" in urls.values()
    assert "/done/a" in public and not [url for url in public if "members" in url]
