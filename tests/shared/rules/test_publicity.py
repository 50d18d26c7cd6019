import pytest

from hirsel.shared.rules.credential_signs import (
    headers_have_credentials,
    settings_have_credentials,
    url_has_credentials,
)
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.publicity import CaptureFacts, Publicity, RevisitFacts, publicity_of

OPEN = CaptureFacts(is_published=True, is_available=True, with_login=False, is_withheld=False)
PRIVATE, WITHHELD = OPEN._replace(is_published=False), OPEN._replace(is_withheld=True)
MEMBERS = PRIVATE._replace(with_login=True)


@pytest.mark.parametrize(
    ("capture", "revisit", "expected"),
    [
        (OPEN, None, Publicity.PUBLIC),
        (WITHHELD, None, Publicity.WITHHELD),
        (WITHHELD._replace(is_published=False), None, Publicity.UNPUBLISHED),
        (WITHHELD._replace(with_login=True), None, Publicity.WITH_LOGIN),
        (WITHHELD._replace(is_available=False), None, Publicity.UNAVAILABLE),
        (OPEN, RevisitFacts(MEMBERS, has_same_bytes=True), Publicity.PUBLIC),
        (OPEN, RevisitFacts(MEMBERS, has_same_bytes=False), Publicity.WITH_LOGIN),
        (OPEN, RevisitFacts(PRIVATE, has_same_bytes=False), Publicity.PUBLIC),
        (OPEN, RevisitFacts(WITHHELD, has_same_bytes=True), Publicity.WITHHELD),
        (PRIVATE, RevisitFacts(OPEN, has_same_bytes=True), Publicity.UNPUBLISHED),
    ],
)
def test_publicity(capture, revisit, expected):
    assert publicity_of(capture, revisit) is expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"behavior_parameters": {"user": {"apiKey": "k"}}}, True),
        ({"behavior": "document.querySelector('[type=password]').value = 'x'"}, True),
        ({"behavior": "document.cookie = 'sid=1'"}, True),
        ({"behavior": "scrollBy(0, 900)", "behavior_parameters": {"steps": 3}}, False),
        ({"proxy": "http://user:secret@proxy.test:3128"}, False),
    ],
)
def test_credentials_in_settings(settings, expected):
    assert settings_have_credentials(SeedSettings(**settings)) is expected


def test_credentials_in_urls_and_headers():
    urls = ("http://u@a.test/", "http://a.test/?p=1&api_key=k", "http://a.test/token?author=@me&token=")
    assert list(map(url_has_credentials, urls)) == [True, True, False]
    assert not headers_have_credentials(["Accept-Language", "user-agent", "Sec-Fetch-Mode"])
    assert all(
        headers_have_credentials(["Accept", name]) for name in ("cookie", "Authorization", "Remote-User")
    )
