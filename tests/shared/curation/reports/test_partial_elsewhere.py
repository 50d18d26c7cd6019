"""`partial` as programs get it."""

import hirsel as library
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import TOKEN, serving
from tests.support.in_process import InProcess
from tests.support.web import response


def test_the_api_and_its_client_say_partial(embedded_settings, tmp_path, web):
    hirsel, short, whole = InProcess(embedded_settings, tmp_path), web.site(), web.site()
    short.page("/", "<img src=/1.png><img src=/2.png>")
    short.routes |= dict.fromkeys(("/1.png", "/2.png"), response("", status=500))
    whole.page("/")
    hirsel.crawl([short.url(), whole.url()], retry_delay=0.01)

    def verdicts():
        with (
            open_services(embedded_settings) as services,
            serving(services) as served,
            library.Client(served.url, TOKEN) as client,
        ):
            seeds = client.report("job")["seeds"]
            mistake = served.owner.post("/api/check", json={"seeds": [whole.url()], "delay": "x"})
            with services.db.write() as tx:
                tx.run("DELETE FROM read_keys")
        [fault] = mistake.json()["errors"]
        assert fault["message"] == f"delay: {fault['brief']}"
        return {seed["url"]: (seed["outcome"], seed["causes"]) for seed in seeds}

    assert verdicts() == {short.url(): ("partial", ["embeds_lost"]), whole.url(): ("complete", [])}
    for path in embedded_settings.dir.rglob("*.warc.gz"):
        path.unlink()
    assert verdicts()[whole.url()] == ("partial", ["data_lost"])
