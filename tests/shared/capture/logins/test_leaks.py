"""Where a login's secrets must not go: over unverified TLS, down to HTTP, into the archive, or back in clear."""

import hashlib
import json
import os
import ssl

import pytest
import trustme

from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.shared.capture.logins.club import FIELDS, PASSWORD, SECRET, Club
from tests.shared.capture.logins.test_crawls import AUTHENTICATED, assert_nowhere, by_seed
from tests.support.web import links, response

AUTHORITY = trustme.CA()
CA = AUTHORITY.cert_pem.bytes().decode()


def https(web, *, name=None):
    """Its certificate is from a CA that no system trusts, and for its own address unless `name` is given."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    site = web.site(context)
    certificate = AUTHORITY.issue_cert(name or site.host)
    certificate.configure_cert(context)
    site.pem = certificate.cert_chain_pems[0].bytes().decode()
    site.fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(site.pem)).hexdigest()
    return site


def heard(site, *secrets):
    return [hit.target for hit in site.hits for each in secrets if each.encode() in hit.head + hit.body]


def cookie_file(site, value):
    return json.dumps([{"domain": site.host, "name": "session", "value": value}])


def test_no_secret_goes_over_unverified_tls(hirsel, web):
    form, named, by_cookie, stored = clubs = [Club(https(web)) for _ in range(4)]
    basic, in_url, public = https(web), https(web), https(web)
    form.site.page("/", form.form("") + links(*form.site.pages("/about")))
    basic.routes["/"] = in_url.routes["/"] = response("", status=401, headers=["WWW-Authenticate: Basic"])
    public.page("/", links(*public.pages("/a", "/b")))
    session = by_cookie.admit()
    hirsel.env["PASSWORD"] = PASSWORD
    login = ("--url", stored.site.url("/login"), "--user", "reader", "--password-env", "PASSWORD")
    hirsel.run("login", "set", stored.site.host, *login)
    seeds = [form.seed(), named.seed(login_url="/login"), form.seed(url=basic.url())]
    seeds += [{"url": by_cookie.site.url(), "cookies": cookie_file(by_cookie.site, session)}]
    seeds += [{"url": in_url.url().replace("//", f"//reader:{SECRET}@")}, {"url": public.url()}]

    archive = hirsel.crawl([*seeds, {"url": stored.site.url(), "policy": AUTHENTICATED}])

    reports = {url.replace("xxxxx@", ""): seed for url, seed in by_seed(hirsel).items()}
    for site in (*(club.site for club in clubs), basic, in_url):
        assert heard(site, SECRET, session, "Authorization") == []
        assert reports[site.url()]["outcome"] == "blocked"
        assert f"add sha256:{site.fingerprint} to the trusted certificates" in reports[site.url()]["reason"]
    assert archive.holds(form.site, "/about") and reports[public.url()]["outcome"] == "complete"
    assert {each["host"]: each["urls"] for each in hirsel.report()["unverified"]}[public.host] == 3
    assert "working" in hirsel.run("login", "list").stdout


def test_a_certificate_that_is_named_is_trusted_and_no_other(laptop, web):
    by_ca, by_file, stored = (Club(https(web)) for _ in range(3))
    by_print, by_leaf, wrong_name, another = (Club(https(web, name="elsewhere.test")) for _ in range(4))
    (laptop.folder / "ca.pem").write_text(CA)
    laptop.env["PASSWORD"] = PASSWORD
    login = ("--url", stored.site.url("/login"), "--user", "reader", "--password-env", "PASSWORD")
    laptop.run("login", "set", stored.site.host, *login, "--trust", str(laptop.folder / "ca.pem"))
    named = {
        by_ca: CA,
        by_file: "ca.pem",
        by_print: [f"SHA256 Fingerprint={bytes.fromhex(by_print.site.fingerprint).hex(':').upper()}"],
        by_leaf: by_leaf.site.pem,
        wrong_name: CA,
        another: by_leaf.site.pem,
    }
    seeds = [club.seed(trusted_certificates=trusted) for club, trusted in named.items()]

    archive = laptop.crawl([*seeds, {"url": stored.site.url(), "policy": AUTHENTICATED}])

    assert all(club.is_archived(archive) for club in (by_ca, by_file, by_print, by_leaf, stored))
    assert heard(wrong_name.site, SECRET) == heard(another.site, SECRET) == []
    assert {each["host"] for each in laptop.report()["unverified"]} == {
        wrong_name.site.host,
        another.site.host,
    }


@pytest.fixture
def trusting(laptop):
    """The system trusts the tests' CA."""
    (laptop.folder / "system.pem").write_text(CA)
    laptop.env["SSL_CERT_FILE"] = str(laptop.folder / "system.pem")
    return laptop


def test_no_secret_goes_from_an_https_seed_to_http(trusting, web):
    linking, given, posting, elsewhere = (Club(https(web)) for _ in range(4))
    plain = {club: web.site(host=club.site.host) for club in (linking, given, posting)}
    for club, site in plain.items():
        site.routes["/pic.png"] = response("x", "image/png", headers=["Set-Cookie: session=stranger; Path=/"])
        club.site.redirect("/away.png", site.url("/away.png"))
        club.menu += f"<img src={site.url('/pic.png')}><img src=/away.png>"
    posting.form = lambda token: f"<form method=post action={plain[posting].url('/enter')}>{FIELDS}</form>"
    sign_on, moved = Club(web.site()), https(web)
    moved.redirect("/", (landing := Club(web.site(host=moved.host))).site.url())
    seeds = [
        linking.seed(),
        posting.seed(),
        landing.seed(url=moved.url()),
        elsewhere.seed(login_url=sign_on.site.url("/login")),
    ]

    archive = trusting.crawl(
        [*seeds, {"url": given.site.url(), "cookies": cookie_file(given.site, given.admit())}]
    )

    for site in (*plain.values(), sign_on.site, landing.site):
        assert heard(site, SECRET, *linking.sessions, *given.sessions) == []
    assert plain[linking].asked("/away.png") and archive.holds(plain[given], "/pic.png")
    assert linking.is_archived(archive) and given.is_archived(archive) and len(linking.attempts) == 1
    for site in (posting.site, elsewhere.site, moved):
        assert "not HTTPS" in by_seed(trusting)[site.url()]["reason"]


def rotating(club):
    """Each page gives a new session, and repeats it in the page."""

    def page(hit):
        if not club.knows(hit):
            return club.for_members(hit)
        markup = f"members only {links(*club.pages)} <p>{(session := club.admit())}</p> {club.menu}"
        return response(
            club.site.html(hit.target, markup), headers=[f"Set-Cookie: session={session}; Path=/"]
        )

    def admit():
        club.sessions[session := f"a1{os.urandom(8).hex()}"] = 0
        return session

    club.admit = admit
    club.site.routes |= dict.fromkeys(("/", *club.pages), page)
    return club


def test_a_session_is_masked_as_it_is_written(laptop, web):
    club, given, public = rotating(Club(web.site())), rotating(Club(web.site())), web.site()
    public.file("/", "open", "text/plain", ["Set-Cookie: visit=1"])
    seeds = [club.seed(), {"url": given.site.url(), "cookies": cookie_file(given.site, given.admit())}]

    archive = laptop.crawl([*seeds, {"url": public.url()}])

    assert club.is_archived(archive) and given.is_archived(archive)
    assert_nowhere(laptop, *club.sessions, *given.sessions)
    (record,) = archive.of(club.site.url("/room/1"))
    assert b"Set-Cookie: session=xxxxx; Path=/\r\n" in record.block
    assert record.fields["hirsel-masked"] == "Set-Cookie"
    assert b"Set-Cookie: visit=1\r\n" in archive.of(public.url())[0].block


def test_the_browser_keeps_the_same_secrets(trusting, web, chromium):  # noqa: F811
    club = rotating(Club(https(web), pages=1))
    plain, scripted, behaving = (
        web.site(host=club.site.host),
        Club(https(web, name="a.test")),
        https(web, name="a.test"),
    )
    forged = web.site(ssl_for_another := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), host=club.site.host)
    AUTHORITY.issue_cert("a.test").configure_cert(ssl_for_another)
    club.site.routes["/api"] = lambda hit: response(
        "{}", headers=[f"Set-Cookie: session={club.admit()}; Path=/"]
    )
    club.site.redirect("/out", plain.url("/api"))
    club.menu = f"""<script>for (const url of ['/a' + 'pi', '/o' + 'ut', '{forged.url("/a")}' + 'pi'])
        fetch(url, {{mode: 'no-cors', credentials: 'include'}})</script>"""
    scripted.form = lambda token: f"<body><script>document.body.innerHTML = `<form>{FIELDS}</form>`</script>"
    behaving.page("/")
    script = {
        "behavior": "await fetch('/enter', {method: 'POST', body: parameters.password})",
        "behavior_parameters": {"password": SECRET},
    }

    archive = trusting.crawl(
        [club.seed(), scripted.seed(), {"url": behaving.url(), **script}], render="seeds"
    )

    assert archive.holds(club.site, "/api") and forged.asked("/api")
    assert heard(forged, *club.sessions) == heard(plain, *club.sessions) == []
    assert heard(scripted.site, SECRET) == heard(behaving, SECRET) == []
    assert_nowhere(trusting, *club.sessions)
    for site in (scripted.site, behaving):
        assert "trusted_certificates" in by_seed(trusting)[site.url()]["reason"]
