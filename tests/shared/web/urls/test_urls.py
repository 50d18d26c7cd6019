import json
import re
import socket

import pytest
import surt
import urlcanon
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.web.urls import (
    canonical,
    cdx_key,
    is_public_suffix,
    registered_domain,
    resolve,
    seen_key,
    split,
)

PIECES = [*"aZ/.?&=;-~:@+(1", "//", "..", "%41", "%2f", "sid=" + "a" * 32]
ROOTS = [
    "http://a.org",
    "https://www2.a.org:443",
    "http://127.0.0.1:8000",
    "http://a..b.",
    "http://u:p@[::1]",
]
URLS = st.builds(lambda r, p: f"{r}/{''.join(p)}", st.sampled_from(ROOTS), st.lists(st.sampled_from(PIECES)))


@settings(derandomize=True, max_examples=600, deadline=None)
@given(URLS)
def test_fast_paths_equal_the_libraries(url):
    parsed = urlcanon.semantic(url)
    assert canonical(url) == (
        str(parsed),
        parsed.host.decode(),
        parsed.ssurt().decode(),
        parsed.surt().decode(),
    )
    assert cdx_key(url) == surt.surt(url)


def test_cdx_key_asks_no_resolver(monkeypatch):
    monkeypatch.setattr(socket, "gethostbyname_ex", lambda host: pytest.fail("looked up"))
    assert cdx_key("http://999.1.1.1/%41") == "1,1,1,999)/a"
    assert cdx_key("http://0177.1/") == "1,0,0,127)/"
    assert " " not in cdx_key("http://a:port/ \ud800")


@pytest.mark.parametrize(
    ("reference", "encoding", "expected"),
    [
        ("é?q=é☃#f", "windows-1252", "http://h/%C3%A9?q=%E9%26%239731%3B"),
        ("?q=é", "utf-16le", "http://h/?q=%C3%A9"),
        ("a\0\ud800", "utf-8", "http://h/a%00%EF%BF%BD"),
        ("mailto:a@b", "utf-8", None),
        ("http://[mail=a@b.test]/", "utf-8", None),
        pytest.param("a" * 9000, "utf-8", None, id="too long"),
    ],
)
def test_resolve(reference, encoding, expected):
    assert resolve(reference, "http://h/", encoding) == expected


def test_split():
    assert split("https://u:p@[::1]/a?b") == ("https", "::1", 443, "https://[::1]", "[::1]", "/a?b", "u:p")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("?b=1&a=2", "?a=2&b=1", True),
        ("%7e%c3%a9", "~%C3%A9", True),
        ("p;jsessionid=1?JSessionId=2", "p", True),
        ("?a=1&a=2", "?a=2&a=1", False),
        ("a%2Fb", "a/b", False),
        ("?a=%26b", "?a=&b", False),
        ("%%32F", "%2F", False),
        ("a//b?x", "a/b?x", False),
        ("A?x", "a?x", False),
    ],
)
def test_seen_key(one, other, same):
    keys = {seen_key(f"http://h/{target}", True, ("JSESSIONID",)) for target in (one, other)}
    assert (len(keys) == 1) is same


def test_domains():
    hosts = ["www.a.co.uk", "127.0.0.1", "::1", "localhost"]
    assert [registered_domain(host) for host in hosts] == ["a.co.uk", *hosts[1:]]
    assert is_public_suffix("co.uk")
    assert not any(map(is_public_suffix, hosts))


def cases(path):
    return [case for case in json.loads(path.read_text("utf-8")) if isinstance(case, dict)]


def test_web_platform_urls(data):
    """Deliberate: no fragment, and nothing but HTTP(S)."""
    for case in cases(data / "urls/wpt/urltestdata.json"):
        expected = case["href"].partition("#")[0] if case.get("protocol") in ("http:", "https:") else None
        assert resolve(case["input"], case["base"]) == expected, case


def test_web_platform_hosts(data):
    """Deliberate: a host too long for DNS is refused."""
    for case in cases(data / "urls/wpt/toascii.json"):
        url = resolve(f"https://{case['input']}/x")
        expected = case["output"] if len(case["output"] or "") <= 254 else None
        assert (url and split(url).host) == expected, case


def test_urlcanon_forms(data):
    """Deliberate: no fragment, and URLs are text, so inputs that are not UTF-8 cannot occur."""
    forms = json.loads((data / "urls/urlcanon/semantic_precise.json").read_text("latin-1"))
    for written, expected in forms.items():
        url, form = (text.encode("latin-1").decode("utf-8", "replace") for text in (written, expected))
        if "\ufffd" not in url:
            assert canonical(url).url == form.partition("#")[0], written


def urlcanon_data(data, name):
    return json.loads((data / "urls/urlcanon" / name).read_text("latin-1"))


def as_text(written):
    return written.encode("latin-1").decode("utf-8", "replace")


def test_urlcanon_cdx_keys(data):
    for url, key in urlcanon_data(data, "surt.json")["defaultIASurt"].items():
        assert cdx_key(as_text(url)) == key, url


@pytest.mark.parametrize("form", ["ssurt", "surt"])
def test_urlcanon_sorted_forms(data, form):
    """Deliberate: the URL is made canonical first, so it has a path, and no credentials or fragment."""
    for url, written in urlcanon_data(data, "ssurt.json")[form].items():
        expected = re.sub(r"@user(:pass)?|#frag", "", written)
        assert getattr(canonical(url), form) == re.sub(r"\)(?!/)", ")/", expected), url


def test_urlcanon_dot_segments(data):
    """Deliberate: backslashes become slashes in the same step."""
    for path, expected in urlcanon_data(data, "path_dots.json")["special"].items():
        assert resolve(f"http://h{path}") == "http://h" + expected.replace("\\", "/"), path


def test_urlcanon_numeric_hosts(data):
    for host, address in urlcanon_data(data, "funky_ipv4.json").items():
        allowed = (f"http://{address}/",) if address else (None, f"http://{host}/")
        assert resolve(f"http://{host}/") in allowed, host


def test_urlcanon_whatwg_forms(data):
    """Deliberate: the newer standard refuses three of these hosts, and takes no host of dots for a number."""
    refused = ("http://09/", "http://%/", "http://info@merseburger.de%20/")
    for written, form in urlcanon_data(data, "supplemental_whatwg.json").items():
        url = resolve(as_text(written))
        if form in refused or not form.startswith(("http://", "https://")):
            assert url is None, written
        else:
            assert re.sub(r"^http://\.+/", "http://0.0.0.0/", url) == as_text(form).partition("#")[0], written
