import base64
import gzip
import json

import msgspec
import pytest

from hirsel.shared.curation.exports.entries import json_line
from hirsel.shared.curation.exports.items import items_of
from tests.shared.curation.exports.archives import SITE, Filling
from tests.support.web import response


def item_for(services, reply, **options):
    with Filling(services, metadata={"shelf": 7}, attrs={"order": [1, 2]}) as launch:
        capture = launch.add("/a/page", reply)
    (item,) = items_of(services, [capture["id"]], **options)
    return msgspec.to_builtins(item)


def test_an_item_has_scrapy_clusters_fields(services):
    markup = '<base href="/b/"><img src=x.png><a href="ewe#top"><img></a><a href=ewe>A <b>black</b>\n ewe</a>'
    item = item_for(services, response(markup, headers=["Set-Cookie: a=1", "set-cookie: b=2"]))
    assert item == {
        "appid": "hirsel",
        "crawlid": "flock",
        "attrs": {"order": [1, 2]},
        "url": f"{SITE}/a/page",
        "response_url": f"{SITE}/a/page",
        "status_code": 200,
        "status_msg": "OK",
        "request_headers": {"Host": ["flock.test"]},
        "response_headers": {
            "Content-Type": ["text/html"],
            "Set-Cookie": ["a=1", "b=2"],
            "Content-Length": [str(len(markup))],
        },
        "body": markup,
        "encoding": "windows-1252",
        "links": [{"url": f"{SITE}/b/ewe", "text": "A black ewe"}],
        "timestamp": "2026-01-10T12:00:00.123000",
        "body_format": "text",
        "truncated": False,
        "via": None,
        "seed": f"{SITE}/",
        "metadata": {"shelf": 7},
    }


@pytest.mark.parametrize(
    ("reply", "options", "expected"),
    [
        pytest.param(
            response(
                gzip.compress("羊".encode("sjis")), "text/html; charset=sjis", 200, ["Content-Encoding: gzip"]
            ),
            {},
            {"body": "羊", "encoding": "sjis"},
            id="codings and charset are undone",
        ),
        pytest.param(
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\new\r\n1\r\ne\r\n0\r\n\r\n",
            {},
            {"body": "ewe"},
            id="chunks are joined",
        ),
        pytest.param(
            response(b"\x89PNG\0", "image/png"),
            {},
            {"body": base64.b64encode(b"\x89PNG\0").decode(), "body_format": "base64", "encoding": None},
            id="bytes are base64",
        ),
        pytest.param(response("ewe"), {"bodies": "base64"}, {"body": "ZXdl"}, id="or text too, if asked"),
        pytest.param(response("ewe"), {"bodies": "none"}, {"body": None, "body_format": None}, id="no body"),
        pytest.param(
            response("<p>Far down: <a href=/x>x</a>"),
            {"max_body": 3},
            {"body": "<p>", "truncated": True, "links": [{"url": f"{SITE}/x", "text": "x"}]},
            id="a cut body keeps its links",
        ),
        pytest.param(
            response("", status=301, headers=["Location: /x"]),
            {},
            {"status_msg": "Moved Permanently", "links": [{"url": f"{SITE}/x", "text": ""}]},
            id="a redirect links to its target",
        ),
    ],
)
def test_bodies_and_links(services, reply, options, expected):
    item = item_for(services, reply, **options)
    assert {name: item[name] for name in expected} == expected


def test_robots_txt_is_no_result(services):
    with Filling(services) as launch:
        ids = [launch.add(*each)["id"] for each in [("/robots.txt", response(""), "P"), ("/", response(""))]]
    assert [item.url for item in items_of(services, ids)] == [f"{SITE}/"]


def test_an_item_is_one_line_to_any_reader():
    text = "a\n\r\x0b\x1c\x85\u2028\u2029é"
    assert [json.loads(line) for line in json_line(text).decode().splitlines()] == [text]
