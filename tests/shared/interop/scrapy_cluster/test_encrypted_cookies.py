from hirsel.shared.runtime.services import open_services
from tests.shared.interop.scrapy_cluster.test_receiver import crawl, send


def test_a_requests_cookie_is_not_stored_in_clear(laptop):
    with open_services(laptop.settings) as services:
        send(services, crawl("http://farm.test/", cookie="session=open-sesame"))
        with services.db.read() as tx:
            (extra,) = tx.column("SELECT extra FROM urls WHERE url = 'http://farm.test/'")
    assert "Cookie" in extra
    assert "open-sesame" not in extra
