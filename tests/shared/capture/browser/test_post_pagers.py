"""Pagers that work by POST, with nothing before the press to show that they only read."""

import json
from urllib.parse import parse_qs

from tests.support.web import response

NAMES = {2: "second", 3: "third"}


def wordpress(web, action):
    site = web.site()
    site.routes["/admin-ajax.php"] = lambda hit: response(
        f"<li>The {NAMES[int(parse_qs(hit.body)[b'paged'][0])]} batch of posts"
    )
    site.page(
        "/",
        f"""<ul id=posts><li>The first batch</ul><button id=more>Load more</button><script>let paged = 1;
        more.onclick = async () => {{
            const body = new URLSearchParams({{action: {json.dumps(action)}, paged: paged + 1, nonce: '5f3a'}});
            const reply = await fetch(['/admin-ajax', 'php'].join('.'), {{method: 'POST', body}});
            posts.insertAdjacentHTML('beforeend', await reply.text()); if (++paged == 3) more.remove();
        }}</script>""",
    )
    return site


def web_forms(web):
    site = web.site()
    pages = "".join(f"""<td><a href="javascript:__doPostBack('grid','Page${n}')">{n}</a>""" for n in NAMES)
    site.page(
        "/",
        f"""<form method=post><input type=hidden name=__EVENTARGUMENT id=argument>
        <table><tr class=pager><td><span>1</span>{pages}</table></form>
        <script>function __doPostBack(_, page) {{ argument.value = page; document.forms[0].submit() }}</script>""",
    )
    return site


def test_a_pager_is_used_if_it_plainly_reads_and_else_the_seed_is_partial(chromium, laptop, web):
    sites = [wordpress(web, "load_more_posts"), wordpress(web, "xyz"), web_forms(web)]

    laptop.run("crawl", laptop.job([each.url() for each in sites], render="seeds"))

    assert [sum(hit.method == "POST" for hit in site.hits) for site in sites] == [2, 0, 0]
    outcomes = {seed["url"]: seed["outcome"] for seed in laptop.report()["seeds"]}
    assert [outcomes[site.url()] for site in sites] == ["complete", "partial", "partial"]
