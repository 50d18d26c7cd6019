"""What a crawl's requests carry, and where they go."""

from tests.support.web import response


def test_a_redirected_embed_has_a_referrer_and_a_rooted_name_is_resolved(laptop, web):
    site, store, staged = web.site(), web.site(), web.site()
    site.page("/", "<img src=/picture>")
    site.redirect("/picture", store.url("/kept"))
    store.routes["/kept"] = lambda hit: response(
        "x", "image/png", 200 if hit.headers.get("referer") == site.url() else 403
    )
    staged.page("/")
    rooted = {"url": f"http://staged.test.:{staged.port}/", "resolve": {"staged.test": staged.host}}
    archive = laptop.crawl([site.url(), rooted])
    assert [record.status for record in archive.of(store.url("/kept"))] == [200]
    assert staged.asked("/") == 1
