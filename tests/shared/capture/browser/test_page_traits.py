"""Which pages `render: auto` samples apart, and which controls it goes on using."""

import pytest

from hirsel.agents.extractor.templates import template_of
from hirsel.shared.rules.render_samples import BARREN_USES, ONE_IN, TemplateStats
from tests.support.quickly import querying
from tests.support.web import links, prose


def template(markup):
    return template_of("http://a.test", f"<p>{prose(markup)}</p>{markup}".encode())


def script(code):
    return f"<script>{code}</script>"


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (script('PAGEMODULES=["site"]'), script('PAGEMODULES=["site","jquery.tablesorter"]')),
        (script("page = {hasMap: false}"), script("page = {hasMap: true}")),
        (script("page = {id: 1}"), script("page = {id: 2, album: 7}")),
        (script("require(['menu'])"), script("require(['menu', 'quiz'])")),
        (script("s.src = '/a/menu.js'"), script("s.src = '/a/quiz.js'")),
        (
            '<script type="application/json">{"a": 1}</script>',
            '<script type="application/json">{"b": 1}</script>',
        ),
        ("<script src=/load?m=site></script>", "<script src=/load?m=site,quiz></script>"),
        ("<script src=/menu/index.js></script>", "<script src=/quiz/index.js></script>"),
        ("<table class=wide>", '<table class="wide sortable">'),
        ("<button class=copy>Copy</button>", "<button class=mehr>Mehr</button>"),
        ("<a href=#a>A</a>", "<a href=#a role=tab>A</a>"),
        ("<p>A</p>", "<p hx-get=/more>A</p>"),
        ("<p onclick=fold()>A</p>", "<p onclick=more()>A</p>"),
        ("<p data-module=menu>A</p>", "<p data-module=quiz>A</p>"),
    ],
)
def test_pages_that_may_load_something_else_are_told_apart(usual, other):
    shared = "<script src=site.js></script>"
    assert template(shared + usual) != template(shared + other)


def test_prose_is_not_taken_for_a_control():
    assert template(script("go()") + "<p>The x-axis is up-to-date.</p>") == template(script("go()"))


def test_settings_count_though_a_long_string_after_them_is_cut_off():
    def page(switch):
        return template(script(f'x = {{"hasMap": {switch}, "html": "' + r"<a b=\"c\">" * 9000 + '"}'))

    assert page("true") == page("true") != page("false")


def test_titles_ids_and_versions_do_not_tell_pages_apart():
    def article(title, n):
        settings = f'CONF={{"title":"{title}","id":{n},"categories":["{title}"],"request":"ab{n}"}}'
        return template(
            f'{script(settings)}<script src="/a.js?ver={title[0]}"></script><p class="page-{title}">'
        )

    assert article("Talk:Sheep", 1) == article("Hill", 22) == article("Help:Index", 333)


@pytest.mark.parametrize(
    "markup", ["<p onclick='more(2)'>A</p>", "<a href='javascript:more()'>A</a>", "<photo-wall></photo-wall>"]
)
def test_a_page_with_no_script_element_may_still_need_the_browser(markup):
    assert template(markup) is not None


def test_a_control_that_gives_nothing_is_left_alone_until_all_are_tried_again():
    stats = TemplateStats()
    for paid in ({"theme": False, "more": True}, {"theme": False, "more": False}):
        assert not stats.skipped_controls
        stats.learn([], {})
        stats.learn_controls(paid)
    stats.learn_controls({"more": False, "new": False})
    assert stats.skipped_controls == {"theme"}
    stats.rendered = ONE_IN
    assert not stats.skipped_controls


def test_auto_renders_the_rare_page_and_goes_on_only_with_controls_that_pay(chromium, laptop, web):
    site = web.site()
    site.file(
        "/site.js",
        """if (MODULES[1]) fetch("/bundle-" + MODULES[1]);
        if (window.more) {
          more.onclick = () => fetch("/more" + location.pathname);
          fold.onclick = () => folded.toggleAttribute("hidden");
        }""",
        "text/javascript",
    )
    site.fallback = lambda hit: site.routes["/json"]
    site.file("/json", "[]", "application/json")
    articles, lists = [f"/article{n}" for n in range(12)], [f"/list{n}" for n in range(5)]
    for n, path in enumerate(articles):
        site.page(
            path, script(f"MODULES = {['site', 'sorter'][: 1 + (n == 7)]}") + "<script src=/site.js></script>"
        )
    for path in lists:
        buttons = "<button id=more class=more>More</button> <button id=fold class=fold>Details</button>"
        buttons += "<p id=folded hidden>Text that came with the page</p>"
        site.page(path, f"{buttons}{script('MODULES = []; void(0)')}<script src=/site.js></script>")
    site.page("/", links(*articles, *lists))
    laptop.env |= {"HIRSEL_RENDER_PLAIN_SEEDS": "0", "HIRSEL_RENDER_TABS": "1"}
    laptop.crawl([site.url()], render="auto").holds(
        site, "/bundle-sorter", *(f"/more{path}" for path in lists)
    )
    assert laptop.report()["rendering"]["pages"] == {"rendered": 3 + 1 + 5, "spared": 8}
    with querying(laptop) as query:
        assert len(query("SELECT id FROM renders WHERE steps LIKE :label", label="%Details%")) == BARREN_USES
