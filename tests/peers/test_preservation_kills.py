"""The chain's agents, killed at each of their steps over PostgreSQL. It is too slow for `make test`."""

import pytest

from hirsel.shared.preservation import requests
from hirsel.shared.runtime.services import open_services
from tests.shared.preservation.support import check_store, local_warcs, sha512, statuses
from tests.shared.preservation.test_faults import run_through_every_death, with_holdings
from tests.support.in_process import InProcess
from tests.support.web import links

pytestmark = [pytest.mark.peers, pytest.mark.timeout(900)]


def test_nothing_is_lost_or_doubled_on_a_cluster(cluster_settings, web, tmp_path):
    hirsel, site, store = InProcess(cluster_settings, tmp_path), web.site(), tmp_path / "store"
    site.page("/", links(*site.pages("/a")))
    hirsel.crawl([site.url()])
    written = local_warcs(hirsel)
    with_holdings(hirsel)
    with open_services(hirsel.settings) as services, services.db.write() as tx:
        requests.checkpoint_job(tx, "job", str(store), delete_local=True)
    run_through_every_death(hirsel.settings, tmp_path / "deaths")
    assert [each["state"] for each in statuses(hirsel)] == ["done"]
    assert {path.name: sha512(path) for path in store.glob("warcs/*/*")} == written
    assert not local_warcs(hirsel)
    check_store(store, hirsel.settings.dir / "repository")
    hirsel.run("audit", "--store", store)
