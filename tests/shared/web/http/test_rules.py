import pytest

from hirsel.shared.web.http import Jar, domains_of, range_of, refusal, retry_after

URL = "http://www.example.co.uk/a/b"


@pytest.mark.parametrize(
    "address",
    [
        "127.9.9.9",
        "::1",
        "10.1.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "::",
        "224.0.0.1",
        "fd00::1",
        "fe80::1%eth0",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:c0a8:101::",
    ],
)
def test_guarded_address_is_refused_until_its_range_is_opened(address):
    assert "may not reach" in refusal(address, [])
    assert refusal(address, range_of(address)) is None


def test_a_seed_opens_only_its_own_range():
    assert range_of("203.0.113.5") == () and refusal("203.0.113.5", []) is None
    assert refusal("::1", range_of("127.0.0.1")) is None
    assert refusal("192.168.0.1", range_of("10.0.0.1"))


@pytest.mark.parametrize(
    ("line", "url", "sent"),
    [
        ("a=1", "http://www.example.co.uk/a/c", "a=1"),
        ("a=1", "http://www.example.co.uk/ab", None),
        ("a=1", "http://x.www.example.co.uk/a/", None),
        ("a=1; Domain=.Example.co.uk; Path=/", "http://x.example.co.uk/", "a=1"),
        ("a=1; Domain=co.uk", URL, None),
        ("a=1; Domain=other.co.uk", "http://other.co.uk/a/", None),
        ("a=1; Secure", URL, None),
        ("a=1; Max-Age=0", URL, None),
        ("a=1; Expires=Thu, 01-Jan-70 00:00:01 GMT", URL, None),
        ("a=1; Max-Age=9; Expires=Thu, 01-Jan-70 00:00:01 GMT", URL, "a=1"),
        ("a=\0", URL, None),
        pytest.param("a=" + "x" * 5000, URL, None, id="too large"),
    ],
)
def test_cookie(line, url, sent):
    assert Jar(Jar().store(URL, [("set-cookie", line)], 100)).header(url, 101) == sent


def test_jar_reports_changes_and_evictions():
    jar, full = Jar(), [("set-cookie", f"c{n}=1") for n in range(180)]
    assert len(jar.store(URL, full, 100)) == 180
    assert jar.store(URL, full, 100) == []
    changed = jar.store(URL, [("set-cookie", "new=1")], 100)
    assert [(cookie.name, cookie.expires) for cookie in changed] == [("new", None), ("c0", 0)]
    assert domains_of("10.0.0.1") == ["10.0.0.1"]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "120"}, 120),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "Thu, 01 Jan 1970 00:02:00 GMT"}, 20),
        ({"retry-after": "Sun Nov  6 08:49:37 1994", "date": "Sunday, 06-Nov-94 08:49:30 GMT"}, 7),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(list(headers.items()), 100) == seconds
