from tests.agents.spider.test_installed_package import waiting_in


def test_a_followed_url_is_parsed_once_though_it_is_an_embed_too(hirsel, web, equip):
    equip(hirsel)
    site = web.site()
    follow, frame = '<a href="/{}">Next</a>'.format, '<iframe src="/{}"></iframe>'.format
    site.page("/", frame("early") + frame("both") + follow("both") + follow("2") + follow("late"))
    site.page("/2", follow("early") + follow("both") + frame("late") + follow("3"))
    site.page("/3", follow("early") + follow("late"))
    for name in ("early", "both", "late"):
        site.page(f"/{name}", f"<li class=sheep>{name}</li>")
    hirsel.crawl([site.url()], spider="sheep", results_queue="flock")
    assert sorted(each["item"]["name"] for each in waiting_in(hirsel, "flock")) == ["both", "early", "late"]
    assert hirsel.report()["seeds"][0]["outcome"] == "complete"
