"""The shipped supervisord.conf, over RabbitMQ and PostgreSQL."""

import sys
import tempfile
from pathlib import Path

from tests.support.running import ROOT, Hirsel
from tests.support.waiting import eventually
from tests.support.web import links

CONF = ROOT / "supervisord.conf"


def test_the_agents_run_under_supervisord(cluster_settings, web):
    with tempfile.TemporaryDirectory() as short_enough_for_a_socket:
        hirsel = Hirsel(cluster_settings, Path(short_enough_for_a_socket))
        with hirsel.program("supervisord", "-c", CONF) as supervisord:
            try:
                eventually(lambda: call(hirsel, "supervisorctl", "-c", CONF, "status")[0] == 0, 200)
                assert call(hirsel, "supervisorctl", "-c", CONF, "status")[1].count("crawl-fetcher:") == 2
                injected_urls_are_indexed_once_the_indexer_runs(hirsel, web)
                two_jobs_keep_one_hosts_delay(hirsel, web)
            finally:
                supervisord.terminate()  # its children lead groups of their own, so it must stop them itself
                supervisord.wait(60)


def call(hirsel, *command):
    with hirsel.program(*command) as process:
        return process.wait(60), hirsel.output_of(process)[0]


def injected_urls_are_indexed_once_the_indexer_runs(hirsel, web):
    site = web.site()
    site.page("/page", links("/page/linked") + f'<img src="{site.images("/a.png")[0]}">')
    site.page("/seed/", links(*site.pages("/seed/linked")))
    inject, peek = ((sys.executable, ROOT / "agents" / script) for script in ("inject.py", "mq_peek.py"))

    def indexed(path):
        return hirsel.query("SELECT key FROM cdx WHERE url = :url", url=site.url(path))

    assert call(hirsel, *inject, "-d", "h3", "uris-to-crawl", site.url("/page"))[0] == 0
    eventually(lambda: indexed("/page") and indexed("/a.png"), 200)
    call(hirsel, "supervisorctl", "-c", CONF, "stop", "indexer")
    assert call(hirsel, *inject, "--seed", "uris-to-render", site.url("/seed/"))[0] == 0
    eventually(lambda: site.asked("/seed/linked"), 200)
    eventually(lambda: '"captures"' in call(hirsel, *peek, "heritrix", "uris-to-index")[1], 200)
    assert not indexed("/seed/")
    call(hirsel, "supervisorctl", "-c", CONF, "start", "indexer")
    eventually(lambda: indexed("/seed/") and indexed("/seed/linked"), 200)
    assert not site.asked("/page/linked")


def two_jobs_keep_one_hosts_delay(hirsel, web):
    site = web.site()
    for name in "ab":
        site.page(f"/{name}/", links(*site.pages(*(f"/{name}/{n}" for n in range(15)))))
        hirsel.run("crawl", "--detach", hirsel.job([site.url(f"/{name}/")], name, delay=0.15))
    eventually(lambda: not hirsel.query("SELECT id FROM launches WHERE ended_at IS NULL"), 200)
    assert hirsel.archive().holds(site, *site.routes)
    assert site.shortest_rest() >= 0.15
