"""Seeds of which a reader would see much less than on the live site, and seeds that only look like that."""

from tests.shared.curation.reports.test_alerts import hook  # noqa: F401
from tests.support.in_process import InProcess
from tests.support.waiting import eventually
from tests.support.web import links, response

BROKEN, REFUSED, GONE = (response("", status=status) for status in (500, 403, 404))
LOGIN = "<form method=POST><input name=user><input type=password name=pw></form>"
SHELL = "<!doctype html><title>App</title><div id=app></div><script>%s</script>"


def numbered(count, pattern):
    return [pattern.format(n) for n in range(count)]


def images(urls):
    return "".join(f'<img src="{url}">' for url in urls)


def assets(host, *paths):
    return "".join(
        f'<link rel=stylesheet href="{host.url(path)}">'
        if ".css" in path
        else f'<script src="{host.url(path)}"></script>'
        for path in paths
    )


def host_answering(web, reply):
    host = web.site()
    host.fallback = lambda hit: reply
    return host


class Cases:
    """Seeds by name, each with the causes that it deserves."""

    def __init__(self, web):
        self.web, self.seeds, self.causes = web, {}, {}

    def add(self, name, *causes, path="/", **settings):
        site = self.web.site()
        self.seeds[name], self.causes[name] = {"url": site.url(path), **settings}, list(causes)
        return site

    def check(self, hirsel):
        by_url = {seed["url"]: seed for seed in hirsel.report()["seeds"]}
        found = {name: by_url[seed["url"]] for name, seed in self.seeds.items()}
        assert {name: (seed["outcome"], seed.get("causes", [])) for name, seed in found.items()} == {
            name: ("partial" if causes else "complete", causes) for name, causes in self.causes.items()
        }
        return {name: seed["reason"] for name, seed in found.items()}


def add_embeds(cases, web):
    pictures = numbered(6, "/{}.png")
    site = cases.add("images fail", "embeds_lost")
    site.page("/", images(pictures))
    site.routes |= dict.fromkeys(pictures, BROKEN)
    site = cases.add("images forbidden", "embeds_lost")
    site.page("/", images(site.images(*numbered(6, "/media/{}.png"))))
    site.file("/robots.txt", "User-agent: *\nDisallow: /media/\n", "text/plain")
    cases.add("CDN refuses", "embeds_lost").page("/", assets(host_answering(web, REFUSED), "/a.css", "/a.js"))
    cases.add("no library", "embeds_lost").page("/", assets(host_answering(web, REFUSED), "/vue.min.js"))
    cases.add("hotlinks", "embeds_lost").page("/", images(map(host_answering(web, REFUSED).url, pictures)))

    site = cases.add("a few dead")
    good = images(site.images(*numbered(8, "/good{}.png"))) + links(*site.pages("/a", "/b"))
    site.page("/", good + images(pictures[:4]) + links("/dead", "http://[bad") + assets(site, "/old.css"))
    site.routes |= dict.fromkeys(pictures[:2], BROKEN)
    one, other = host_answering(web, REFUSED), host_answering(web, REFUSED)
    beacons = [
        *map(one.url, numbered(6, "/p.gif?page={}")),
        *map(one.url, numbered(6, "/b?n={}")),
        other.url("/1.png"),
    ]
    scripts = assets(one, "/analytics.js", "/t.js") + assets(other, "/gtag/js?id=1", "/widget.js")
    cases.add("trackers").page("/", images(beacons) + scripts)
    site = cases.add("images blocked by the job", scope={"blocks": [{"substring": ".png"}]})
    site.page("/", images(pictures))


def add_redirects(cases, web):
    stories = numbered(8, "/story/{}")
    for name, cause, target in [
        ("login", "login_required", "/login"),
        ("login with a way back", "login_required", "/account/sign-in?next={}"),
        ("wall", "one_wall_page", "/subscribe?return_to={}"),
        ("sign-on elsewhere", "login_required", host_answering(web, response(LOGIN)).url("/sso?service={}")),
    ]:
        site = cases.add(name, cause)
        site.fallback = lambda hit: GONE if hit.target.endswith((".txt", ".xml")) else response(LOGIN)
        site.page("/", links(*stories))
        for path in stories:
            site.redirect(path, target.format(path))
    site = cases.add("login by refresh", "login_required")
    site.page("/", links(*stories))
    for path in stories:
        site.page(path, f'<meta http-equiv=refresh content="0; url=/login?next={path}">')
        site.page(f"/login?next={path}", LOGIN)
    site = cases.add("seed behind a login", "login_required")
    site.redirect("/", "/login?next=/")
    site.page("/login?next=/", LOGIN)

    site = cases.add("login in place", "login_required")
    site.page("/", links(*stories, *site.pages("/about")))
    for path in stories:
        site.routes[path] = response(f"Log in to see {path} {LOGIN}<input type=hidden value={path}>")
    site = cases.add("a login box on every page, and buttons that need it")
    buttons = numbered(12, "/reply?to={}")
    site.page("/", links(*stories, *buttons))
    site.routes |= {path: response(f"<img src=/{n}.png>{LOGIN}") for n, path in enumerate(stories)}
    site.images(*numbered(8, "/{}.png"))
    site.routes |= dict.fromkeys(buttons, response(LOGIN))

    site = cases.add("an outdated sitemap")
    site.page("/", links(*site.pages("/a", "/b")))
    site.file("/sitemap.xml", "\n".join(map(site.url, stories)), "text/plain")
    for path in stories:
        site.redirect(path, "/", 301)
    site = cases.add("every link moves")
    site.page("/", links(*stories))
    for n, path in enumerate(stories):
        site.redirect(path, *site.pages(f"/index.php?p={n}"))
    site = cases.add("members' section and buttons")
    closed = [*numbered(5, "/members/{}"), *numbered(9, "/reply?to={}")]
    site.page("/", links(*site.pages(*stories), *closed))
    site.page("/login", LOGIN)
    for path in closed:
        site.redirect(path, "/login")


def add_scopes(cases):
    for name, causes, settings in [
        ("narrow", ["narrow_scope"], {}),
        ("one page", [], {"scope": "page"}),
        ("no hops", [], {"scope": {"max_hops": 0}}),
        ("taken by another seed", [], {}),
    ]:
        site = cases.add(name, *causes, path="/news/2020/story", **settings)
        others = site.pages(*numbered(8, "/topics/{}"))
        site.page("/news/2020/story", links("/news/2020/story", *others))
    site.page("/", links(*others))
    cases.seeds["its root"], cases.causes["its root"] = {"url": site.url()}, []
    site = cases.add("section", path="/blog/")
    site.page("/blog/", links(*numbered(8, "/shop/{}"), *site.pages("/blog/post")))


def add_limits(cases):
    site = cases.add("cut", "files_cut", max_size=5000)
    site.file("/big.pdf", "x" * 9000, "application/pdf")
    site.page("/", links("/big.pdf"))
    site = cases.add("nested", "links_missed")
    site.page("/", "<template>" * 12 + links("/deep") + "</template>" * 12)


def test_what_is_partial_and_what_is_not(hirsel, web):
    cases = Cases(web)
    add_embeds(cases, web)
    add_redirects(cases, web)
    add_scopes(cases)
    add_limits(cases)

    hirsel.run("crawl", hirsel.job(list(cases.seeds.values()), retry_delay=0.02))

    reasons = cases.check(hirsel)
    assert "it lacks 6 of 6 images" in reasons["images fail"]
    assert "answered 500): run `hirsel job retry`" in reasons["images fail"]
    assert "set ignore_robots" in reasons["images forbidden"]
    assert "8 of 8 inner pages redirect to a login page" in reasons["login with a way back"]
    assert "8 of 9 inner pages show the same login form" in reasons["login in place"]
    assert "none of its 8 links" in reasons["narrow"]


def test_it_shows_wherever_an_outcome_does_until_it_is_mended(laptop, web, hook):  # noqa: F811
    site, pictures = web.site(), numbered(3, "/{}.png")
    site.page("/", images(pictures))
    site.routes |= dict.fromkeys(pictures, REFUSED)
    job = laptop.job([site.url()])
    laptop.env["HIRSEL_WEBHOOK_URL"] = hook.url()

    summary = laptop.run("crawl", job, "--strict", status=3).stdout

    assert f"partial   {site.url()}  (it lacks 3 of 3 images" in summary
    quickly = InProcess(laptop.settings, laptop.folder)
    assert '"partial","it lacks 3 of 3 images' in quickly.run("report", "job", "--csv").stdout
    assert "it lacks 3 of 3 images" in quickly.run("report", "--since", "1h").stdout
    assert quickly.run("report", "job", "--seeds", "partial").stdout.split() == [site.url()]
    eventually(lambda: hook.events)
    assert [(each["event"], each["seeds"][0]["causes"]) for each in hook.events] == [
        ("partial_seeds", ["embeds_lost"])
    ]

    site.images(*pictures)
    quickly.run("job", "retry", "job")
    laptop.run("crawl", job, "--strict")

    max(laptop.settings.dir.rglob("*.warc.gz"), key=lambda path: path.stat().st_mtime).write_bytes(b"")
    [seed] = quickly.report()["seeds"]
    assert (seed["outcome"], seed["causes"]) == ("partial", ["data_lost"])


def test_a_block_that_the_job_did_not_ask_for(laptop, web):
    cases, quickly = Cases(web), InProcess(laptop.settings, laptop.folder)
    half = [*numbered(6, "/shop/{}"), *numbered(6, "/news/{}")]
    queued = cases.add("pruned from the queue", "blocked_in_crawl", policy={"limits": {"max_items": 1}})
    later = cases.add("refused when found", "blocked_in_crawl")
    asked = cases.add("the job's own", scope={"blocks": [{"substring": "/cart/"}]})
    few = cases.add("one page, linked from all")
    queued.page("/", links(*queued.pages(*half)))
    later.page("/", links(*later.pages(*(path.replace("shop", "ads") for path in half))))
    asked.page("/", links(*asked.pages(*(path.replace("shop", "cart") for path in half))))
    for path in ("/", *half[6:]):
        few.page(path, links("/ads/1", *half[6:], *numbered(9, later.url("/ads/{}"))))
    job = laptop.job(list(cases.seeds.values()))

    quickly.run("block", "add", "--substring", "/ads/", "--reason", "asked to")
    laptop.run("crawl", job)
    quickly.run("job", "block", "job", queued.url("/news/"))
    quickly.run("job", "raise", "job", "--items", "none")
    laptop.run("crawl", job)

    reasons = cases.check(quickly)
    assert "kept out 6 of 12 inner pages" in reasons["refused when found"]


def test_pages_that_scripts_build_and_no_browser_rendered(laptop, web):
    cases = Cases(web)
    cases.add("shell", "not_rendered").routes["/"] = response(SHELL % "start()")
    cases.add("never", render="never").routes["/"] = response(SHELL % "start()")
    cases.add("always", "not_rendered", render="always").routes["/"] = response(SHELL % "start()")
    cases.add("prose").page("/", "<script>count()</script>")
    laptop.env["HIRSEL_CHROMIUM"] = str(laptop.folder / "missing")

    laptop.run("crawl", laptop.job(list(cases.seeds.values()), render="auto"))

    assert "no browser was found" in cases.check(laptop)["shell"]
