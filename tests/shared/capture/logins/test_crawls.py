"""Whole crawls of sites with logins. Each holds many seeds, and each seed is one case."""

import base64
import gzip
import html
import json
import os
from urllib.parse import quote

import pytest

from hirsel.shared.capture.browser.executable import find_chromium
from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.shared.capture.logins.club import FIELDS, PASSWORD, SECRET, Club
from tests.support.web import links, response

AUTHENTICATED = {"authentication": {"enabled": True}}


def by_seed(hirsel):
    return {seed["url"]: seed for seed in hirsel.report()["seeds"]}


def assert_nowhere(hirsel, *secrets):
    """In no WARC, log, queue, output or table."""
    files = [*hirsel.settings.dir.rglob("*"), *hirsel.folder.glob("output-*")]
    places = {path: path.read_bytes() for path in files if path.is_file()}
    places |= {path: gzip.decompress(data) for path, data in places.items() if path.suffix == ".gz"}
    for record in hirsel.archive().records:
        if record.payload.startswith(b"\x1f\x8b"):
            places[record.url] = gzip.decompress(record.payload)
    if hirsel.settings.database_url:
        for (table,) in hirsel.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            places[table] = repr(hirsel.query(f"SELECT * FROM {table}")).encode()
    for secret in secrets:
        assert not [place for place, data in places.items() if secret.encode() in data], secret


def test_logging_in_without_a_browser(hirsel, web):
    plain, inline, brief, _, multipart, echoing, named, linked, from_file, stepped, framed = clubs = [
        Club(web.site()),
        Club(web.site(), inline=True),
        Club(web.site(), lasts=2, pages=7),
        Club(web.site(), lasts=2, pages=5, inline=True, way_out=False),
        *(Club(web.site()) for _ in range(7)),
    ]
    multipart.form = lambda token: (
        f"<form method=post enctype=multipart/form-data action=/enter>{FIELDS}{token}"
    )
    coded = base64.b64encode(f"reader:{PASSWORD}".encode()).decode()
    echo = gzip.compress(f"{html.escape(PASSWORD)} {json.dumps(PASSWORD)} {coded}".encode())
    echoing.welcome = lambda cookie: response(
        echo, headers=[cookie, "Content-Encoding: gzip", f"Set-Cookie: pw={quote(PASSWORD)}"]
    )
    echoing.menu += f"<a href='/room/0?pw={quote(PASSWORD)}'>{html.escape(PASSWORD)}</a>"
    named.form = lambda token: f"<form action=/enter><input name=branch>{FIELDS}{token}</form>"
    # Its front is public, and only the second page links to the form.
    linked.site.routes["/"] = lambda hit: (
        linked.for_members(hit) if linked.knows(hit) else response(links("/about"))
    )
    linked.site.page("/about", '<a href="/login">Log in</a>')
    stepped.ask_in_two_steps()
    framed.site.routes["/"] = lambda hit: (
        framed.for_members(hit) if framed.knows(hit) else response("<iframe src=/box></iframe>")
    )
    framed.site.routes["/box"] = lambda hit: framed.login_page()
    basic = web.site()
    basic.routes["/"] = lambda hit: (
        response(f"members only {coded}")
        if hit.headers.get("authorization") == f"Basic {coded}"
        else response("", status=401, headers=['WWW-Authenticate: Basic realm="x"'])
    )
    by_cookie, stranger = Club(web.site()), web.site()
    by_cookie.menu += f"<img src={stranger.url(stranger.images('/like.png')[0])}>"
    session = by_cookie.admit()
    lines = (f"{site.host}\tFALSE\t/\tFALSE\t0\tsession\t{session}\n" for site in (by_cookie.site, stranger))
    (hirsel.folder / "cookies.txt").write_text("".join(lines))
    (hirsel.folder / "password").write_text(f"{PASSWORD}\r\n")
    hirsel.env["CLUB_PASSWORD"] = PASSWORD
    own = {
        named: {"login_url": "/login"},
        from_file: {"password": {"file": "password"}},
        inline: {"password": {"env": "CLUB_PASSWORD"}},
    }
    seeds = [club.seed(**own.get(club, {})) for club in clubs]
    seeds += [plain.seed(url=basic.url()), {"url": by_cookie.site.url(), "cookie_file": "cookies.txt"}]

    archive = hirsel.crawl(seeds)

    reports = by_seed(hirsel)
    assert {url: seed["reason"] for url, seed in reports.items() if seed["outcome"] != "complete"} == {}
    for club in (*clubs, by_cookie):
        assert club is linked or club.is_archived(archive)
    assert all(
        b"members only" in archive.of(linked.site.url(path))[-1].block for path in ("/", *linked.pages)
    )
    assert [len(club.attempts) for club in clubs] == [1, 1, 4, 3, 1, 1, 1, 1, 1, 1, 1]
    assert reports[brief.site.url()]["login"]["logins"] == 4
    assert b"members only" in archive.of(basic.url())[0].block
    assert not [hit for hit in stranger.hits if "cookie" in hit.headers]
    (sent,) = archive.of(plain.site.url("/enter"), "request")
    assert b"user=reader&pw=xxxxx&" in sent.block
    assert "password" in sent.fields["hirsel-masked"]
    assert "logs out" in hirsel.run("why", "job", plain.site.url("/leave?t=81")).stdout
    checked = hirsel.run("check", "job.yaml", "--json").stdout
    assert not [secret for secret in (SECRET, session) if secret in checked + json.dumps(reports)]
    assert_nowhere(hirsel, SECRET, coded[12:28], session)


def test_logins_that_fail_say_so_and_lock_nobody_out(laptop, web):
    wrong, posting_away, sending_on, lost, expired, guarded, by_get = (
        Club(web.site(), pages=6) for _ in range(7)
    )
    thief, open_site = web.site(), web.site()
    wrong.passwords["reader"] = "another"
    wrong.site.page("/", wrong.form("") + links(*wrong.pages))
    posting_away.form = lambda token: f"<form method=post action={thief.url('/enter')}>{FIELDS}</form>"
    sending_on.site.redirect("/enter", thief.url("/enter"), 307)
    guarded.form = lambda token: (
        f"<form method=post>{FIELDS}<img src=/captcha.png><input name=captcha></form>"
    )
    by_get.form = lambda token: f"<form method=get action=/enter>{FIELDS}</form>"
    lost.lasts = expired.lasts = 2
    welcome = lost.welcome
    lost.welcome = lambda cookie: lost.passwords.clear() or welcome(cookie)
    open_site.page("/")
    cookies = json.dumps([{"domain": expired.site.host, "name": "session", "value": expired.admit()}])
    seeds = [club.seed() for club in (wrong, posting_away, sending_on, lost, guarded, by_get)]

    archive = laptop.crawl(
        [*seeds, {"url": expired.site.url(), "cookies": cookies}, wrong.seed(url=open_site.url())]
    )

    reports = by_seed(laptop)
    reasons = {
        wrong: "refused the user reader",
        posting_away: "another site",
        sending_on: "another site",
        lost: "the login was lost",
        expired: "cookies no longer",
        guarded: "has a CAPTCHA",
        by_get: "has no form that Hirsel knows",
    }
    for club, words in reasons.items():
        assert reports[club.site.url()]["outcome"] == "blocked"
        assert words in reports[club.site.url()]["reason"]
    assert "no login form was found" in reports[open_site.url()]["reason"]
    assert (len(wrong.attempts), len(lost.attempts), thief.hits, by_get.attempts) == (1, 2, [], [])
    for club in (lost, expired):
        assert reports[club.site.url()]["left"] == 6  # with the two ways out
        assert [each.status for path in club.pages for each in archive.of(club.site.url(path))] == [200, 200]
    assert "the login was lost" in laptop.run("why", "job", lost.site.url(lost.pages[-1])).stdout

    for club in (lost, wrong):
        club.passwords, club.lasts = {"reader": PASSWORD}, None
    lost.sessions.clear()
    wrong.site.routes["/"] = wrong.for_members
    laptop.run("job", "retry", "job")
    laptop.run("crawl", "job.yaml")
    reports = by_seed(laptop)
    assert [reports[club.site.url()]["outcome"] for club in (lost, wrong)] == ["complete", "complete"]
    assert lost.is_archived(laptop.archive())
    assert laptop.archive().holds(wrong.site, *wrong.pages)
    assert_nowhere(laptop, SECRET)


def test_stored_logins_with_a_solver_and_many_workers(hirsel, web):
    club, unused, solver = Club(web.site(), pages=30, lasts=20), Club(web.site()), web.site()
    club.site.latency = 0.02
    club.site.images("/captcha.png")
    captcha = "<img src=/captcha.png><input name=captcha>"
    club.form = lambda token: f"<form method=post action=/enter>{FIELDS}{token}{captcha}</form>"
    results = iter([{"status": "processing"}])
    solver.routes["/createTask"] = response('{"errorId": 0, "taskId": 7}')
    solver.routes["/getTaskResult"] = lambda hit: response(
        json.dumps({"errorId": 0} | next(results, {"solution": {"text": "w0rd"}}))
    )
    hirsel.env |= {
        "CLUB_PASSWORD": PASSWORD,
        "KEY": "solver-key-41",
        "HIRSEL_SECRET_KEY": "a long random text",
    }
    for each in (club, unused):
        login = ("--url", each.site.url("/login"), "--user", "reader", "--password-env", "CLUB_PASSWORD")
        hirsel.run("login", "set", each.site.host, *login)
    hirsel.run(
        "login", "solver", "set", "eyes", "--url", solver.url(), "--key-env", "KEY", "--min-length", "4"
    )
    hirsel.run("limit", "set", club.site.host, "--connections", "4")
    policy = AUTHENTICATED | {"captcha_solver_id": "eyes"}
    seeds = [{"url": club.site.url(path), "policy": policy} for path in ("/", *club.pages[:8])]

    archive = hirsel.crawl([*seeds, unused.site.url()])

    assert club.is_archived(archive)
    assert [each["captcha"] for each in club.attempts] == ["w0rd", "w0rd"]
    assert unused.attempts == []
    asked = json.loads(solver.hits[0].body)
    assert (asked["clientKey"], asked["task"]["minLength"]) == ("solver-key-41", 4)
    assert base64.b64decode(asked["task"]["body"]).startswith(b"\x89PNG")
    hirsel.env["HIRSEL_SECRET_KEY"] = "another"
    hirsel.crawl(seeds[:1])
    reason = hirsel.report()["seeds"][0]["reason"]
    assert "is not the key that it was stored with" in reason and "HIRSEL_SECRET_KEY" in reason
    assert_nowhere(hirsel, SECRET, "solver-key-41")


def test_forms_that_scripts_make_or_send(laptop, web):
    if not find_chromium(laptop.settings):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    made, as_json, leaking, stepped, thief = (
        Club(web.site()),
        Club(web.site(), inline=True),
        Club(web.site()),
        Club(web.site()),
        web.site(),
    )
    stepped.ask_in_two_steps(by_script=True)
    markup = made.form
    made.form = lambda token: f"<div id=a></div><script>a.innerHTML = {json.dumps(markup(token))}</script>"
    script = """<div>{fields}{token}<button onclick="send()">Log in</button></div><script>function send() {{
        const given = Object.fromEntries([...document.querySelectorAll("input")].map(i => [i.name, i.value]));
        fetch("{to}", {{method: "POST", headers: {{"Content-Type": "{type}"}}, body: JSON.stringify(given)}})
            .then(() => location.reload());
    }}</script>"""
    as_json.form = lambda token: script.format(
        fields=FIELDS, token=token, to="/enter", type="application/json"
    )
    as_json.welcome = lambda cookie: response('{"ok": true}', "application/json", headers=[cookie])
    leaking.form = lambda token: script.format(fields=FIELDS, token=token, to=thief.url(), type="text/plain")
    as_json.menu += '<script>fetch("/log" + "out"); fetch("/se" + "en")</script>'
    made.menu = """<script>document.write("<a href=/lea" + "ve>Sign out</a>")</script>"""
    as_json.site.routes["/seen"] = lambda hit: response(f"{as_json.knows(hit)} {PASSWORD}", "text/plain")

    archive = laptop.crawl([club.seed() for club in (made, as_json, leaking, stepped)], render="seeds")

    assert laptop.outcomes() == ["complete", "complete", "blocked", "complete"]
    assert made.is_archived(archive)
    assert stepped.is_archived(archive)
    assert as_json.is_archived(archive)
    assert (len(made.attempts), len(as_json.attempts), thief.hits) == (1, 1, [])
    assert [each.payload for each in archive.of(as_json.site.url("/seen"))] == [b"True xxxxx"]
    assert_nowhere(laptop, SECRET)


@pytest.mark.parametrize(("key", "secret"), [("password", "sunflower"), ("pass", "Zebra-9-cross")])
def test_a_secret_that_a_behaviour_sends_is_kept_nowhere(chromium, laptop, web, key, secret):  # noqa: F811
    site = web.site()
    site.page("/")
    site.routes["/session"] = lambda hit: response(b"hello " + hit.body, "text/plain")
    script = f"""const secret = parameters.{key};
        await fetch('/session', {{method: 'POST', body: new URLSearchParams({{user: 'bob', secret}})}});
        await fetch('/session?secret=' + secret).catch(() => {{}});"""
    archive = laptop.crawl([site.url()], render="always", behavior=script, behavior_parameters={key: secret})
    assert [hit.body for hit in site.hits if "session" in hit.target] == [
        f"user=bob&secret={secret}".encode()
    ]
    assert archive.of(site.url("/session"))[0].payload == b"hello user=bob&secret=xxxxx"
    assert_nowhere(laptop, secret)
