"""Telling gaps from other misses, and patching only the gaps."""

import json
import time
from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from hirsel.qa import sample, store
from hirsel.qa.background import start
from hirsel.qa.likeness import screenshot_match, text_match
from hirsel.qa.model import Options
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.services import open_services
from tests.support.in_process import InProcess
from tests.support.running import Hirsel
from tests.support.waiting import eventually
from tests.support.web import links, response

SCRIPT = """<img src="/gone.png"><img src="/private.png"><img src="/list.json?page=1"><script>
for (const path of atob("%s").split(" ")) fetch(path.replace("NOW", Date.now()));
fetch("/query", {method: "POST", body: '{"a": 1}', headers: {"Content-Type": "application/json"}});
</script>"""


def kinds_in(page):
    return {miss["url"].split("/", 3)[3].split("?_=")[0]: miss["kind"] for miss in page["missing"]}


def test_each_miss_has_its_cause_and_only_gaps_are_fetched(cluster_settings, tmp_path, web, pywb):
    hirsel = Hirsel(cluster_settings, tmp_path)
    site, other = web.site(), web.site()
    paths = f"/forbidden /advert /list.json?page=2 /late.json?_=NOW {other.url('/far.json')}"
    site.page(
        "/", SCRIPT % b64encode(paths.encode()).decode()
    )  # encoded, so that the crawl cannot guess them
    site.file("/robots.txt", "User-agent: *\nDisallow: /forbidden", "text/plain")
    site.images("/private.png")
    site.fallback = lambda hit: response(
        json.dumps(hit.target), "application/json", 404 if hit.target == "/gone.png" else 200
    )
    other.file("/far.json", "1", "application/json", ["Access-Control-Allow-Origin: *"])
    hirsel.crawl([site.url()], scope={"blocks": [{"substring": "advert"}]})
    quick = InProcess(hirsel.settings, hirsel.folder)
    quick.run("access", "withhold", site.url("/private.png"))

    run = json.loads(hirsel.run("qa", "job", "--patch", "--json", timeout=280).stdout)

    assert (run["gaps_before"], run["patched"], run["gaps"], run["rounds"]) == (4, 4, 0, 1)
    others = {"gone.png": "origin", "private.png": "withheld", "forbidden": "robots", "advert": "blocked"}
    assert kinds_in(run["pages"][0]) == others
    # Patching the POST rendered the page, so there is now something to compare with.
    assert run["pages"][0]["text_match"] == 1
    assert run["pages"][0]["screenshot_match"] > 0.9
    assert not site.asked("/forbidden") + site.asked("/advert")
    assert [hit.body for hit in site.hits if hit.method == "POST"] == [b'{"a": 1}']
    assert other.hits[0].target == "/robots.txt"
    assert other.asked("/far.json")
    assert hirsel.archive().holds(site, "/list.json?page=2", "/query")
    assert [change["action"] for change in quick.report()["changes"]] == ["patch"]
    shown = quick.run("qa", "job", "--last").stdout
    assert f"robots    {site.url('/forbidden')}" in shown
    assert "Patched 4 gaps in 1 round.\nNo gaps on 1 page." in shown


def test_in_the_background_patching_stops_at_its_bound_and_results_are_stored(laptop, web, pywb):
    site = web.site()
    chain = "<script>(async () => { for (let n = 0; (await fetch(`/${n}/part`)).ok; n++); })()</script>"
    site.page("/", chain + links(*site.pages("/about", *(f"/news/{n}" for n in range(12)))))
    site.fallback = lambda hit: response("more", "text/plain")
    laptop.crawl([site.url()])
    quick = InProcess(laptop.settings, laptop.folder)
    for words, cause in [(["--last"], "not been checked"), (["--url", site.url("/no")], "not a page")]:
        assert cause in quick.run("qa", "job", *words, status=2).stderr

    with open_services(laptop.settings) as services:

        def read(query, *arguments):
            with services.db.read() as tx:
                return query(tx, *arguments)

        launch = read(launches.latest, "job")
        three = read(sample.choose, launch, Options(pages=3))
        assert {page.url.split("/")[3] for page in three.pages} == {"", "about", "news"}
        assert "3 from 14 pages" in three.described

        begun = start(services, launch, Options(patch=True, pages=1, rounds=1))
        with pytest.raises(store.AlreadyRunning):
            start(services, launch, Options())
        eventually(lambda: time.sleep(0.2) or read(store.get, begun.id).state != "running", 280)

        run = read(store.get, begun.id)
        assert (run.state, run.patched, run.gaps) == ("finished", 1, 1)
        assert "still appearing after 1 round" in run.note
        [page] = read(store.pages_of, run.id)
        assert [miss.url for miss in page.missing] == [site.url("/1/part")]
        assert Image.open(BytesIO(read(store.screenshot, page.id))).size == (1280, 800)
        quick.run("access", "withhold", site.url())
        assert read(store.screenshot, page.id) is None


def picture(*boxes, quality=70):
    image = Image.new("RGB", (1280, 800), "white")
    for left in boxes:
        ImageDraw.Draw(image).rectangle((left, 10, left + 100, 60), "navy")
    image.save(saved := BytesIO(), "JPEG", quality=quality)
    return saved.getvalue()


def test_likeness_is_not_flattered_by_an_empty_background():
    assert screenshot_match(picture(0, 400), picture(0, 400, quality=60)) > 0.97
    assert screenshot_match(picture(0, 400), picture(0)) == pytest.approx(0.5, abs=0.05)
    assert screenshot_match(picture(0, 400), picture()) < 0.05
    assert text_match("one two\nthree four", "one  two") == pytest.approx(2 / 3, abs=0.001)
    assert text_match("羊が一匹", "羊が二匹") == 0.75
    assert (text_match("", ""), text_match("words", "")) == (1, 0)
