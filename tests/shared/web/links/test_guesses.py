"""Addresses that are not links are guessed, and strings that are no addresses are not."""

import pytest

from hirsel.shared.web.links import Hop, find_links

SITE = "http://site.test"


def guessed(body, type="text/html", url=f"{SITE}/a/page", **options):
    found = find_links(url, 200, [("content-type", f"{type}; charset=utf-8")], [body.encode()], **options)
    marks = {Hop.GUESSED_EMBED: "", Hop.GUESSED_LINK: "page "}
    return [marks[hop] + link.removeprefix(SITE) for link, hop in found.guesses.items()]


def script(code):
    return f"<script>{code}</script>"


PAGES = {
    "a list": (script("all = ['/1.jpg', \"b/2.PNG?v=3\", `3.webp`]"), ["/1.jpg", "/a/b/2.PNG?v=3", "/a/3.webp"]),
    "a name with spaces": (script("x = 'fotos/Mi casa (1).jpg'"), ["/a/fotos/Mi%20casa%20(1).jpg"]),
    "escaped JSON": (
        r'<script type="application/ld+json">{"image": "https:\/\/cdn.test\/\u00e9.jpg?a=1\u0026b=2"}</script>',
        ["https://cdn.test/%C3%A9.jpg?a=1&b=2"],
    ),
    "HTML in JSON in a string": (
        script(r'push("{\"h\":\"\\u003ca href=\\\"more\\\"\\u003e\\u003cimg src=\\\"/i.png\\\"\\u003e\"}")'),
        ["/i.png", "page /a/more"],
    ),
    "a source set": (script('x = {set: "/s.jpg 300w, /m.jpg 600w,/l.jpg 2x"}'), ["/s.jpg", "/m.jpg", "/l.jpg"]),
    "a style": (script('e.style.background = "#fff url(/bg.gif) repeat"'), ["/bg.gif"]),
    "a script that is loaded": (script("s.src = 'js/late.js'; name = 'Chart.js'"), ["/a/js/late.js"]),
    "keys": (
        script('x = {"url": "/story/7", "thumbnail": "/thumb?id=7", "ajaxurl": "/ajax", "path": "/x"}'),
        ["page /story/7", "/thumb?id=7"],
    ),
    "no addresses": (
        script("""a = "text/javascript", b = "Europe/London", c = "click.menu", d = "/users/:id.html",
            e = "/api/" + "items", f = "/files/{name}.pdf", g = "./lib/util", h = "1.2.3", i = ".png",
            j = base + "/x.png", k = `/p/${n}.jpg`, l = "img/%s.png", m = "Please choose a file such as cat.jpg",
            n = "a.selected.json" == x ? 1 : y == "index.html"; location.href = "/item/" + id; xhr.open("GET", u)
            // o = "/old.png"
            p = "http://www.w3.org/1999/xhtml/x.xml", q = "data:image/png;base64,a.png", r = "*.jpg" """),
        [],
    ),
    "data attributes": (
        '<img data-full-src="/f.png" data-zoom="/zoom/7" data-sizes-x="/m.png 600w, /w=9,h=3/l.png 900w">',
        ["/f.png", "/zoom/7", "/m.png", "/w=9,h=3/l.png"],
    ),
    "a list in an attribute": ('<p data-slides="1.jpg, b/2.jpg|3.jpg">', ["/a/1.jpg", "/a/b/2.jpg", "/a/3.jpg"]),
    "commas in one address": ('<p data-big="/c_fill,w_90/x.jpg">', ["/c_fill,w_90/x.jpg"]),
    "a row that is a link": ('<tr data-href="/orders/7"><td data-api="/api/7">', ["page /orders/7"]),
    "JSON in attributes": (
        """<p data-o='{"a":["\\/j.png"]}'><x-y props="{&quot;b&quot;:&quot;/k.mp4&quot;}">""",
        ["/j.png", "/k.mp4"],
    ),
    "HTML in an attribute": ('<p data-tip="&lt;img src=&#39;/tip.png&#39;&gt;">', ["/tip.png"]),
    "attributes that are no addresses": (
        '<p data-format="dd/mm/yyyy" data-ratio="16/9" data-root="../" data-file-name="cat.jpg" data-v="1.2">',
        [],
    ),
    "handlers": (
        """<img onmouseover="this.src='on.gif'" onclick="window.open('/plate?n=1', 'w')">
           <button onclick="location.href='next.php'">Next</button><b onclick="showPopup('/help/7')">""",
        ["/a/on.gif", "page /plate?n=1", "page /a/next.php", "page /help/7"],
    ),
    "javascript links": (
        """<a href="javascript:pop('big.php?n=2',600)">a</a><a href="JavaScript:void(0)">b</a>""",
        ["page /a/big.php?n=2"],
    ),
    "handlers that ask or send": (
        """<b onclick="if (confirm('Sure?')) location='/x/7'"></b><b onclick="$.post('ping.php')"></b>
           <b data-url="/y/7" data-method="put"></b>""",
        [],
    ),
    "conditional comments": (
        '<!--[if lt IE 9]><link rel=stylesheet href="/old.css"><script src=/shim></script><![endif]-->'
        '<!-- <img src="/no.png" data-x="/no.png"> --><textarea><p data-x="/no.png"></textarea>',
        ["/old.css", "/shim"],
    ),
    "parameters": (
        '<param name="flashvars" value="file=%2Fv.flv&amp;w=3"><param name="x" value="b.mp3"><param value="high">',
        ["/v.flv", "/a/b.mp3"],
    ),
    "a menu": (
        """<form action="/read?old"><input type="hidden" name="in" value="é b"><select name="id">
           <option value="">Choose<option value="1">A<option>B 2</select>
           <button name="go" value="y">Go</button></form>""",
        ["page /read?in=%C3%A9+b&id=1&go=y", "page /read?in=%C3%A9+b&id=B+2&go=y"],
    ),
    "a menu that repeats a link": (
        """<a href="/w?id=a:b&do=x">X</a><form action="/w"><input type="hidden" name="id" value="a:b">
           <select name="do"><option>x<option>y</select></form>""",
        ["page /w?id=a%3Ab&do=y"],
    ),
    "a menu of addresses": (
        '<select onchange="go(this)"><option value="#">Go<option value="/2024/">a<option value="b.html">b</select>',
        ["page /2024/", "page /a/b.html"],
    ),
    "forms that are more than a menu": (
        """<form method="post"><select name="a"><option>1</select></form>
           <form><select name="b"><option>1</select><input name="q"></form>
           <form><select name="c"><option>1</select><select name="d"><option>1</select></form>
           <form><select name="orderby"><option>price</select></form>""",
        [],
    ),
    "a base": ('<base href="/b/"><p data-big="x.png">', ["/b/x.png"]),
    "what is linked anyway": ('<img src="/x.png" data-big="/x.png">', []),
}  # fmt: skip


@pytest.mark.parametrize("whole", [False, True], ids=["filtered", "parsed whole"])
@pytest.mark.parametrize("name", PAGES)
def test_pages(name, whole):
    markup, expected = PAGES[name]
    assert guessed(markup, want_text=whole) == expected


def test_a_script_file_names_things_for_its_page_and_imports_for_itself():
    code = """import a from "./a.js"; import("./b-Xy12abCD.js"); import "chart.js"; require("./c.js");
        x = ["img/1.png", "bare.png", n.p + "static/2.svg", {"./3.png": 7}, "https://cdn.test/4.jpg"];
        y = "https://library.test/docs/guide.html", z = "https://library.test/plugin.js"; location.href = "/thanks" """
    assert guessed(code, "text/javascript", f"{SITE}/js/app.js", loaded_by=f"{SITE}/p/") == [
        *("/js/a.js", "/js/b-Xy12abCD.js", "/p/img/1.png", "/static/2.svg", "https://cdn.test/4.jpg"),
        "page /thanks",
    ]


def test_json_gives_pages_only_if_a_page_loaded_it():
    body = '{"items": [{"photo": "/1.jpg", "url": "/story/1", "paper": "/1.pdf"}]}'
    assert guessed(body, "application/json") == ["/1.jpg", "page /1.pdf"]
    assert guessed(body, "application/vnd.api+json", loaded_by=SITE)[2:] == ["page /story/1"]


def test_plain_xml_is_read_against_itself_and_its_page():
    body = """<?xml version="1.0"?><gallery xmlns="http://ns.test/g.xml"><slide big="/1.jpg"/>
        <file> <![CDATA[2.mp3]]> </file><link>/about</link><note>See 3.jpg</note></gallery>"""
    found = guessed(body, "text/xml", f"{SITE}/data/g.xml", loaded_by=f"{SITE}/")
    assert found == ["/1.jpg", "/2.mp3", "/data/2.mp3", "page /about"]


def test_guesses_are_bounded():
    assert len(guessed(script(",".join(f'"/{n}.png"' for n in range(10_500))))) == 10_000
