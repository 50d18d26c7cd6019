"""The ready rules, on the marks and links that each application writes."""

import pytest

from hirsel.shared.web.links import find_links
from hirsel.shared.web.traps.applications import applications, main_page
from hirsel.shared.web.traps.surveys import survey
from tests.support.web import links

ROOT = "http://site.test"
HEADERS = [("content-type", "text/html; charset=utf-8")]
SHA = "0123456789abcdef0123456789abcdef01234567"

# Each with its mark, the links that are left out, and the links that are followed.
CASES = {
    "MediaWiki": (
        '<meta name="generator" content="MediaWiki 1.43.0"><input type="hidden" value="特別:検索" name="title">',
        "/wiki/特別:最近の更新 /w/index.php?title=A&action=edit /w/index.php?title=A&oldid=5 /w/api.php?action=rsd"
        " /w/index.php?title=A&action=history&limit=500",
        "/wiki/A /wiki/Category:B?pagefrom=C /w/index.php?title=A&action=history&offset=2020&limit=50",
    ),
    "WordPress": (
        '<meta name="generator" content="WordPress 6.1">',
        "/a/?replytocom=7 /wp-login.php?redirect_to=/a/ /a/?share=email",
        "/?p=7 /?page_id=2 /page/2/ /a/comment-page-1/ /feed/ /wp-json/data/v1/table /wp-admin/admin-ajax.php?f=1",
    ),
    "Drupal": (
        '<meta name="Generator" content="Drupal 10 (https://www.drupal.org)">',
        "/user/login?destination=/node/7 /de/comment/reply/node/7/comment /?q=user/login&destination=node/7",
        "/node/7 /news?page=2 /user/7 /?q=node/7",
    ),
    "DokuWiki": (
        '<meta name="generator" content="DokuWiki"/>',
        "/doku.php?id=a&do=edit /a?do=media&ns=b /a?rev=1700000000 /_export/raw/a /a?do=backlink /a?do=",
        "/doku.php?id=a /a?do=index /a?idx=b /a?do=revisions /_export/code/a?codeblock=0 /_media/a.pdf",
    ),
    "phpBB": (
        '<body id="phpbb" class="section-viewtopic">',
        "/posting.php?mode=reply&t=7 /ucp.php?mode=login&redirect=a /app.php/post/9/report"
        " /viewtopic.php?t=7&view=print",
        "/viewtopic.php?t=7&start=10 /viewtopic.php?p=9 /download/file.php?id=3 /ucp.php?mode=terms"
        " /viewtopic.php?t=8&hilit=moor /ucp.php?i=pm&mode=view&p=4",
    ),
    "cgit": (
        "<meta name='generator' content='cgit v1.2.3'/>",
        f"/r/tree/doc/a?id={SHA} /r/log/?h=b&id={SHA} /r/diff/?id={SHA}&id2={SHA} /r/log/?showmsg=1",
        f"/r/commit/?id={SHA} /r/patch/?id={SHA} /r/tree/doc/a /r/tree/a?h=b /r/log/?ofs=50",
    ),
    "GitLab": (
        '<meta content="GitLab" property="og:site_name">',
        f"/g/r/-/blob/{SHA}/a /g/r/-/blame/main/a /users/sign_in?redirect_to_referer=yes",
        f"/g/r/-/commit/{SHA} /g/r/-/blob/main/a /g/r/-/issues/7",
    ),
    "Gitea": (
        '<meta name="keywords" content="go,git,self-hosted,gitea">',
        f"/g/r/src/commit/{SHA}/a /g/r/blame/branch/main/a /user/login?redirect_to=/g"
        f" /g/r/commit/{SHA}?style=split&whitespace=",
        f"/g/r/commit/{SHA} /g/r/src/branch/main/a /g/r/issues?page=2 /g/r/commit/{SHA}.patch",
    ),
}


def followed(markup, seed="/"):
    body = markup.encode()
    ruled_out = survey(f"{ROOT}/", HEADERS, body, all_links(markup), ROOT + seed, None).ruled_out
    return set(all_links(markup)).difference(*ruled_out.values())


def all_links(markup):
    return find_links(f"{ROOT}/", 200, HEADERS, [markup.encode()]).links


@pytest.mark.parametrize("name", [each.name for each in applications()])
def test_rules_leave_the_noise_of_their_own_application_only(name):
    mark, noise, content = CASES[name]
    markup = links(*noise.split(), *content.split())
    assert followed(mark + markup) == set(all_links(links(*content.split())))
    assert followed(markup) == set(all_links(markup))


@pytest.mark.parametrize(("classes", "kept"), [("mode_show home", 2), ("mode_index", 0), ("", 2)])
def test_a_wikis_index_is_taken_from_its_main_page(classes, kept):
    head = f'{CASES["DokuWiki"][0]}<link rel="alternate" type="application/rss+xml" href="/feed.php">'
    markup = f'{head}<div class="dokuwiki {classes}">{links("/a?do=index", "/a?idx=b")}</div>'
    assert len(followed(markup)) == kept


@pytest.mark.parametrize(
    ("classes", "place", "kept"), [("", "tools", 1), ("notFound", "tools", 0), ("notFound", "page", 1)]
)
def test_only_a_page_that_has_existed_has_its_revisions_listed(classes, place, kept):
    markup = f'<div class="dokuwiki {classes}"><div class="{place}">{links("/a?do=revisions")}</div></div>'
    assert len(followed(CASES["DokuWiki"][0] + markup)) == kept


def test_a_rule_gives_way_to_a_seed_that_it_matches():
    markup = CASES["MediaWiki"][0] + links("/w/index.php?title=A&oldid=4", "/w/index.php?title=A&action=edit")
    assert followed(markup, "/w/index.php?title=A&oldid=5") == {f"{ROOT}/w/index.php?title=A&oldid=4"}


@pytest.mark.parametrize(
    ("page_id", "folder", "homes"),
    [("start", "/wiki/", [f"{ROOT}/wiki/"]), ("other", "/wiki/", None), ("start", "//other.test/", None)],
)
def test_only_a_main_page_covers_its_wiki_and_only_on_its_own_host(page_id, folder, homes):
    markup = f"""{CASES["DokuWiki"][0]}<script>var JSINFO = {{"id":"{page_id}"}}</script>
        <link rel="search" type="application/opensearchdescription+xml" href="{folder}lib/exe/opensearch.php"/>"""
    found = main_page(f"{ROOT}/wiki/{page_id}", markup)
    assert (found and found.homes) == homes
