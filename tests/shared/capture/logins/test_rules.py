"""Forms, addresses, masking and verdicts, with no crawl."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.capture.logins.attempts import LoginAttempt
from hirsel.shared.capture.logins.evidence import weigh
from hirsel.shared.capture.logins.pages import PageView, read_markup
from hirsel.shared.rules.login_urls import is_logout, may_receive
from hirsel.shared.web.warc.secret_masks import Scrubber

TWO = "<input name=u><input type=PASSWORD name=p>"
FORM = f"<form method=post>{TWO}</form>"
MENU = "".join(f"<a href=/{n}>page</a>" for n in range(9))


def page(markup, path="/", status=200):
    made = PageView(url=f"https://a.test{path}", status=status, text=markup)
    read_markup(made)
    return made


@pytest.mark.parametrize(
    ("markup", "body"),
    [
        (FORM, b"u=me&p=a+%26"),
        ("<form method=POST><input type=email name=u><input type=password name=p>", b"u=me&p=a+%26"),
        (f"<form method=post id=f></form>{TWO.replace('>', ' form=f>')}", b"u=me&p=a+%26"),
        (f"<table><form method=post><tr><td>{TWO}</td></tr></form></table>", b"u=me&p=a+%26"),
        (
            f"<form method=post>{TWO}<input type=checkbox name=a><input type=radio name=b value=1 checked>"
            "<select name=c><option>x<option selected value=y>z</select><input name=d disabled>"
            "<button name=go value=1>In</button><input type=submit name=forgot></form>",
            b"u=me&p=a+%26&b=1&c=y&go=1",
        ),
        (f"<form>{TWO}</form>", None),
        (f"<form method=post>{TWO}<input name=email></form>", None),
        (f"<form method=post>{TWO}<input type=password name=again></form>", None),
        ("<form method=post><input type=password name=p></form>", None),
    ],
)
def test_brozzlers_rule_finds_the_form_and_defaults_stay(markup, body):
    assert [form.submission("me", "a &").body for form in page(markup).forms] == ([body] if body else [])


def test_credentials_stay_on_their_server_and_never_go_down_from_https():
    def allowed(home, *urls):
        return [may_receive(url, [home]) for url in urls]

    assert all(allowed("http://a.test/x", "http://a.test/", "http://www.a.test/", "https://a.test/"))
    assert not any(
        allowed("http://a.test/", "http://a.test:81/", "http://b.a.test/", "https://a.test.b.test/")
    )
    assert allowed("https://a.test/", "https://a.test/in", "http://a.test/", "https://a.test:8443/") == [
        1,
        0,
        0,
    ]


def test_logout_links_are_told_from_pages_about_logging_out():
    out = "/logout /users/sign_out /Account/LogOff /wp-login.php?action=logout /w?title=Special:UserLogout /log-out.php"
    about = "/blog/how-to-logout /img/logout.png /catalogoutlet /signs /outlog"
    assert [path for path in f"{out} {about}".split() if is_logout(f"http://a.test{path}")] == out.split()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1, max_size=8))
def test_a_secret_is_masked_in_any_encoding(odd):
    secret = f"Zq7k{odd}9Jv"
    scrubber = Scrubber((secret,))
    spellings = [secret, quote(secret), quote_plus(secret), quote(quote_plus(secret)), html.escape(secret)]
    spellings += [
        json.dumps(secret)[1:-1],
        secret.encode("ascii", "xmlcharrefreplace").decode(),
        secret.encode().hex(),
    ]
    assert {scrubber.text(f"<{each}>") for each in spellings} == {"<xxxxx>"}
    for user in ("a:", "ab:", "abc:"):
        assert "xxxxx" in scrubber.text(base64.b64encode((user + secret).encode()).decode())


def test_a_plain_word_is_masked_only_as_a_value_in_a_login():
    text = 'POST /password/new password=password&a=1 {"password": "password"}'
    assert Scrubber(("password",)).text(text) == text
    masked = 'POST /password/new password=xxxxx&a=1 {"password": "xxxxx"}'
    assert Scrubber(("password",), thorough=True).text(text) == masked


@pytest.mark.parametrize(
    ("before", "landing", "after", "cookies", "state"),
    [
        (page(FORM), page("Hello"), page("Hello"), True, "in"),
        (page(FORM, "/login"), page("Hello", "/home"), page(FORM, "/login"), True, "in"),
        (page(FORM + MENU), page(FORM + MENU), page(FORM + MENU + "<a href=/x>Log out</a>"), True, "in"),
        (page(FORM + MENU), page(FORM + MENU), page(FORM + MENU), True, "unconfirmed"),
        (page(FORM + MENU), page(FORM + MENU), page(FORM + MENU), False, "refused"),
        (page(FORM), page(FORM, "/login"), page(FORM), True, "refused"),
        (page(FORM), page("Invalid password"), page(FORM), True, "refused"),
        (page(FORM), page("", status=403), page(FORM), True, "refused"),
    ],
)
def test_whether_a_login_worked_is_read_from_what_changed(before, landing, after, cookies, state):
    attempt = LoginAttempt(method="form", entrance=before, landing=landing, moved=True, got_cookies=cookies)
    assert weigh(attempt, before, after, None).state == state
