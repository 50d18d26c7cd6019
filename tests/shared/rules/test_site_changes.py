"""Which controls are left alone, and which requests the proxy passes, while a page is explored."""

import json
from urllib.parse import urlencode

import pytest

from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.change_links import is_change_link
from hirsel.shared.rules.controls import ControlFacts, reason_to_leave
from hirsel.shared.rules.page_requests import PageRequest, objection_to, precedents_from

SITE = "https://site.test"
PAGE = f"{SITE}/buy/houses"
ROWS = b'{"rows": [1, 2]}'


def control(label="", tag="button", **facts):
    return ControlFacts(tag=tag, labels=(label,), **facts)


LABELS = """Delete|Add to basket|Yes, I would like to subscribe to the newsletter|Like (12)|Sign out|SAVE|Vote!|🗑
    |Beitrag löschen|In den Warenkorb|J’aime|Se déconnecter|Añadir al carrito|Iscriviti|Usuń|Satın al|Dileu
    |Удалить запись|Διαγραφή|حذف|加入购物车|カートに入れる|구독하기|लॉग आउट|Delete this?"""


@pytest.mark.parametrize("label", [each.strip() for each in LABELS.split("|")])
def test_a_label_that_orders_a_change_is_left_alone(label):
    assert reason_to_leave(control(label), PAGE) == "label"


@pytest.mark.parametrize(
    "harmless",
    [
        *map(
            control,
            ("Load more", "More like this", "Order by date", "Next post", "Votes", "Weiter", "次へ", "›"),
        ),
        *map(
            control, ("Mehr laden", "Voir plus", "Показать ещё", "加载更多", "더 보기", "Book reviews", "2")
        ),
        control("How do I delete my account?"),
        control("How to subscribe to the parish magazine", attributes={"aria-expanded": "false"}),
        control("Councillors vote to close the old library in May", "div"),
        control("STEM", attributes={"role": "tab"}),
        control("More", attributes={"class": "remove-margin", "onclick": "this.classList.remove('shut')"}),
        control("More", attributes={"hx-post": "/rows?page=2"}),
        control("Search", form_method="get", target=f"{SITE}/search"),
    ],
    ids=lambda each: each.labels[0],
)
def test_other_controls_may_be_used(harmless):
    assert reason_to_leave(harmless, PAGE) is None


@pytest.mark.parametrize(
    ("facts", "hazard"),
    [
        ({"form_method": "POST"}, "post_form"),
        ({"attributes": {"hx-delete": "/7"}}, "method"),
        ({"tag": "a", "attributes": {"data-turbo-method": "post"}}, "method"),
        ({"attributes": {"onclick": "return confirm('Sure?')"}}, "confirmation"),
        ({"target": f"{SITE}/?add-to-cart=7"}, "address"),
        ({"attributes": {"onclick": "fetch('/posts/7/remove')"}}, "address"),
        ({"attributes": {"href": "#/posts/7/delete"}}, "address"),
        ({"attributes": {"onclick": "deletePost(7)"}}, "name"),
        ({"inside": "fa fa-trash"}, "name"),
    ],
)
def test_markup_gives_away_a_control_with_a_harmless_label(facts, hazard):
    assert reason_to_leave(control("More", **facts), PAGE) == hazard


@pytest.mark.parametrize(
    ("used", "hazard"),
    [
        (control("Staff", attributes={"role": "tab"}), None),
        (control("Details", "summary"), None),
        (control("2", around="nav pagination"), None),
        (control("Older", "a", attributes={"rel": "next"}), None),
        (control("Show"), "login"),
        (control("Alerts", attributes={"aria-expanded": "false", "aria-pressed": "true"}), "login"),
        (control("Delete", around="pagination"), "label"),
    ],
)
def test_with_a_login_a_control_must_declare_itself(used, hazard):
    assert reason_to_leave(used, PAGE, is_logged_in=True) == hazard


CHANGES = """/posts/7/remove /delete.php?id=7 /?delete=7 /x.php?action=delete_post&id=7 /cart/add.js?id=7 /logout
    /poll/3/vote/up /api/voteUp?id=1 /like/7 /news/unsubscribe?u=3 /?wc-ajax=add_to_cart /7?_method=PUT
    /beitrag/7/l%C3%B6schen /?tx_shop[action]=update /pixel.gif?do=vote"""
READS = """/buy/houses?page=2 /api/votes?page=2 /icons/delete.png /js/like.js?v=3 /news/vote-on-the-budget
    /vote/results /?q=delete /?action=get_vote_count /?action=load_more /?order=asc /posts?add=0 /?sort=vote"""


@pytest.mark.parametrize("target", CHANGES.split() + READS.split())
def test_addresses_that_change_a_site(target):
    assert names_a_change(SITE + target, PAGE) == (target in CHANGES.split())


def post(body, target="/api", method="POST", **headers):
    """A dictionary or list goes as JSON, and text as a form."""
    sent = body if isinstance(body, str) else json.dumps(body)
    named = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return PageRequest(method, SITE + target, named, sent.encode())


def multipart(disposition):
    parts = "".join(f"--b\r\nContent-Disposition: form-data; {each}\r\n\r\n2\r\n" for each in disposition)
    return post(f"{parts}--b--", "/search", content_type="multipart/form-data; boundary=b")


def persisted(name, digest, **variables):
    extensions = {"persistedQuery": {"sha256Hash": digest}}
    return post({"operationName": name, "variables": variables, "extensions": extensions})


@pytest.mark.parametrize(
    ("asked", "objection"),
    [
        (post("", "/rows?page=2", "GET"), None),
        (post("", method="OPTIONS"), None),
        *((post("", method=method), "method") for method in ("PUT", "PATCH", "DELETE", "MKCOL")),
        (post("", method="GET", x_http_method_override="DELETE"), "method"),
        (post("page=2&_method=delete", "/search"), "method"),
        (post("", "/posts/7/remove", "GET"), "address"),
        (post("page=2", "/search", upgrade_insecure_requests="1"), "form"),
        (post("page=2", "/search", sec_fetch_mode="no-cors"), "beacon"),
        (post({"name": "click"}, "/api/event"), "beacon"),
        (post("7", "/cart"), "unproven"),
        (post({"page": 2}, "/reading-position"), "unproven"),
        (post({"offset": 20, "limit": 10}), None),
        (post({"q": "sheep", "page": 2}, "/search"), None),
        (post({"q": "sheep", "page": 2, "save": 1}, "/search"), "unproven"),
        (multipart(['name="page"']), None),
        (multipart(['name="page"', 'name="f"; filename="f"']), "unproven"),
        (post("action=load_more_posts&page=2&cat=3&nonce=ab", "/wp-admin/admin-ajax.php"), None),
        (post("action=load_and_mark_read&page=2", "/wp-admin/admin-ajax.php"), "unproven"),
        (post("view_name=news&view_display_id=block_1&page=1", "/views/ajax"), None),
        (post("ajax=1&page=2", "/store/search"), None),
        (post({"page": "/about"}, "/api/list"), "unproven"),
        (post("__EVENTTARGET=DataPager1%24ctl02&__EVENTARGUMENT=", "/a.aspx"), None),
        (post("action=load_more&action=wipe&page=2", "/wp-admin/admin-ajax.php"), "change"),
        (post("action=load_more&action=zap&page=2", "/wp-admin/admin-ajax.php"), "unproven"),
        (post("action=xyz&page=2", "/wp-admin/admin-ajax.php"), "unproven"),
        (post("__EVENTTARGET=grid&__EVENTARGUMENT=Page%242&__VIEWSTATE=x", "/a.aspx"), None),
        (post("__EVENTTARGET=grid&__EVENTARGUMENT=Select%242&page=2", "/list.aspx"), "unproven"),
        (post({"query": '{ rows(q: "mutation {") { id } }'}), None),
        (post({"query": "# query\nmutation { zap }"}), "mutation"),
        (post({"query": "query A { a } mutation B { b }", "operationName": "A"}), None),
        (post({"query": "query A { a } mutation B { b }", "operationName": "B"}), "mutation"),
        (post([{"query": "{ a }"}, {"query": "{ b }"}]), None),
        (post([{"query": "{ a }"}, {"query": "mutation { b }"}]), "mutation"),
        (post("mutation { zap }", content_type="application/graphql"), "mutation"),
        (post("{ rows(first: 2) { id } }", content_type="application/graphql"), None),
        (post("", "/api?" + urlencode({"query": "mutation { zap }"}), "GET"), "mutation"),
        (post("", "/api?operationName=LikePost&id=ab", "GET"), "mutation"),
        (persisted("Thing", "ab", id=7), "unproven"),
        (persisted("AddStar", "ab", id=7), "mutation"),
        (post("[" * 100_000), "unproven"),
    ],
)
def test_a_request_with_no_precedent(asked, objection):
    assert objection_to(asked, PAGE) == objection


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": len(params), "method": method, "params": params}


@pytest.mark.parametrize(
    ("earlier", "later", "objection"),
    [
        (post("draw=1&start=0"), post("draw=2&start=10&order[0][column]=1&order[0][dir]=asc"), None),
        (post({"tab": "history"}), post({"tab": "staff"}), None),
        (post({"x": 1, "cursor": None}), post({"x": 1, "cursor": "delete"}), None),
        (post({"r": [{"params": "blatt=1&q="}]}), post({"r": [{"params": "blatt=2&q="}]}), None),
        (post("<a><rows><n>1</n></rows></a>"), post("<a><rows><n>2</n></rows></a>"), None),
        (post("<a><rows><n>1</n></rows></a>"), post("<a><zap><n>1</n></zap></a>"), "unproven"),
        (post({"tab": "history"}), post({"tab": "staff"}, "/other"), "unproven"),
        (post({"id": 7}), post({"id": 7, "choice": 2}), "unproven"),
        (post({"id": 7, "seen": False}), post({"id": 7, "seen": True}), "unproven"),
        (post({"id": 7, "answer": None}), post({"id": 7, "answer": 2}), "unproven"),
        (post({"item": 1}, "/cart"), post({"item": 2}, "/cart"), "unproven"),
        (post({"id": 1}, "/api/event"), post({"id": 2}, "/api/event"), None),
        (post({"of": "ewes"}, "/a/page/1"), post({"of": "ewes"}, "/a/page/2"), None),
        (post({"id": 7, "qty": 0}), post({"id": 7, "qty": 1}), "unproven"),
        (post("action=rows&n=1"), post("action=archive&n=1"), "unproven"),
        (post("was=list&n=1"), post("was=zap&n=1"), "unproven"),
        (post("n=1", "/api?op=rows"), post("n=1", "/api?op=zap"), "unproven"),
        (post("n=1", soapaction="Rows"), post("n=1", soapaction="Zap"), "unproven"),
        (post("n=1", "/views/increment"), post("n=2", "/views/increment"), "change"),
        (post(rpc("rows", n=1)), post([rpc("rows", n=2), rpc("rows", n=3)]), None),
        (post(rpc("rows", n=1)), post([rpc("rows", n=2), rpc("zap", n=2)]), "unproven"),
        (persisted("Thing", "ab", id=7), persisted("Thing", "ab", id=8), None),
        (persisted("Thing", "ab", id=7), persisted("Thing", "cd", id=7), "unproven"),
    ],
)
def test_a_post_after_one_that_the_page_made_unprompted(earlier, later, objection):
    assert objection_to(later, PAGE, precedents_from(earlier, 200, ROWS)) == objection


def test_a_post_that_was_only_acknowledged_was_no_query():
    precedents = precedents_from(post({"shown": 1}), 200, b'{"ok": true}')
    assert objection_to(post({"shown": 2}), PAGE, precedents) == "beacon"


ORDERS = """/?add-to-cart=7 /posts/7/delete /poll/3/vote/up /delete.php?id=7 /x?id=7&action=remove /like/7
    /cart/add?product_id=7 /?vote=up /beitrag/7/loeschen /posts/7?delete=1 /x?page=0&remove=7
    /tags/delete/2 /help/delete.php?id=7 /shop?action=buy&id=7"""
PAGES = """/donate /subscribe /commands/delete /docs/16/delete /news/2024/vote /vote/2024 /?q=delete /buy/2
    /posts/7/votes /posts/7/delete-your-account /x?action=edit /2024/05/vote /sql-delete.html /docs/api/delete
    /wiki/Vote /news/vote/ /how-to-buy/ /subscribe/ /news/123/follow-up /news/123/voter-id
    /docs/postgresql/16/delete /de/hilfe/12/loeschen /houses?buy=1 /houses?op=buy /?action=subscribe /tag/vote/2
    /log?follow=0"""


@pytest.mark.parametrize("target", ORDERS.split() + PAGES.split())
def test_a_plain_link_is_left_only_if_it_says_what_it_acts_on(target):
    assert is_change_link(SITE + target) == (target in ORDERS.split())
