import pytest

from hirsel.shared.capture.visitor.variants import choices_in
from hirsel.shared.web.http.cookie_masks import mask_cookie_lines
from hirsel.shared.web.http.cookie_roles import role_of


@pytest.mark.parametrize(
    ("target", "choices"),
    [
        ("/news/2026/budget?page=2&view=1234", ""),
        ("/language/history-of-welsh", ""),
        ("/index.php?option=com_content&view=article", ""),
        ("/news?lang=cy", "cy"),
        ("/set-language/cy", "cy"),
        ("/cy/newyddion", "cy"),
        ("/en-GB/shop?currency=EUR", "en-gb eur"),
        ("/index.php?id=4&L=1", "l=1"),
        ("/wiki/Sheep?useformat=mobile", "mobile"),
        ("/post?m=1", "m=1"),
        ("/?m=202601", ""),
        ("/toggle-theme", "toggle-theme/"),
    ],
)
def test_what_a_url_chooses(target, choices):
    assert choices_in(f"http://a.test{target}", "a.test") == set(choices.split())


@pytest.mark.parametrize(
    ("cookie", "role"),
    [
        ("pll_language=cy", "preference"),
        ("x=dark", "preference"),
        ("session_language=cy", "preference"),
        ("settings=%7B%22lang%22%3A%22cy%22%7D", "preference"),
        ("cookie_preferences_set=true", "consent"),
        ("OptanonConsent=groups%3DC0001", "consent"),
        ("PHPSESSID=1", "session"),
        ("AWSALB=Zk3x9Qm0pLw82hTn", "session"),
        ("page=3", "other"),
    ],
)
def test_what_a_cookie_is_for(cookie, role):
    assert role_of(*cookie.split("=")) == role


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        (b"set-cookie:a=b=c; Path=/", b"set-cookie:a=xxxxx; Path=/"),
        (b"Set-Cookie: a=b\r\n c; HttpOnly", b"Set-Cookie: a=xxxxx; HttpOnly"),
        (
            b"Set-Cookie: a=1; Expires=Sun, 03 Jan 2027, b=2",
            b"Set-Cookie: a=xxxxx; Expires=Sun, 03 Jan 2027, b=xxxxx",
        ),
        (b"Set-Cookie: nameless", b"Set-Cookie: xxxxx"),
        (b"Cookie: a=1; b=2", b"Cookie: xxxxx"),
    ],
)
def test_cookies_are_masked_however_they_are_written(line, masked):
    assert (
        mask_cookie_lines(b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % line)[0]
        == b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % masked
    )
