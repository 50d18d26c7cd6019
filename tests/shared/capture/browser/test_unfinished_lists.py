"""A list that exploring could not finish makes its seed partial. A calendar and a like button do not."""

import json

from tests.shared.curation.reports.test_partial import Cases
from tests.support.web import prose, response

BUTTON = """<div id=out></div><button id=go>%s</button><script>let n = 0;
go.onclick = async () => { out.innerHTML = await (await fetch(%s)).text() }</script>"""
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def month(hit):
    year, number = divmod(int(hit.target.partition("=")[2] or 0), 12)
    return response(
        f"<h2>{MONTHS[number]} {2027 + year}</h2>" + "".join(f"<i>{day}</i>" for day in range(1, 29))
    )


def test_only_content_left_behind_is_a_loss(chromium, laptop, web):
    cases, posts = Cases(web), json.dumps({"method": "POST", "body": "x"})
    endless = cases.add("an endless list", "explore_bound", policy={"limits": {"max_items": 8}})
    endless.page("/", BUTTON % ("Next", "`/rows?page=${++n}`"))
    endless.fallback = lambda hit: response(prose(hit.target), "text/plain")
    site = cases.add("a list that loads itself", "timed_out", render_timeout=6)
    loop = "for (let n = 0; ; n++) document.body.append(await (await fetch(`/rows?page=${n}`)).text())"
    site.page("/", f"<script>(async () => {{ {loop} }})()</script>")
    site.fallback, site.latency = endless.fallback, 0.2
    site = cases.add("a calendar")
    site.page("/", BUTTON % ("Next", "`/month?n=${++n}`"))
    site.fallback = month
    asks = cases.add("a list by POST", "post_refused")
    asks.page("/", BUTTON % ("Load more", f"'/rpc', {posts}"))
    cases.add("a like").page("/", BUTTON % ("Bravo", f"'/rpc', {posts}"))

    laptop.run("crawl", laptop.job(list(cases.seeds.values()), render="auto"))

    reasons = cases.check(laptop)
    assert '"Next" was still giving more' in reasons["an endless list"]
    assert f'"Load more" needs a POST to {asks.url("/rpc")}' in reasons["a list by POST"]
    assert not asks.asked("/rpc")
