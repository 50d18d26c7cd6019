"""The text of HTML, as the lexbor parser gives it."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from hirsel.shared.web.links.elements import add_element
from hirsel.shared.web.links.found import Found, Hop, References
from hirsel.shared.web.links.relations import parse_refresh
from hirsel.shared.web.text.page_text import MAX_CHARACTERS, PageText, TextFlaw, as_title, blocks_of
from hirsel.shared.web.text.surroundings import (
    CANDIDATES,
    is_plainly_surrounding,
    is_surrounding,
    may_be_missing,
)
from hirsel.shared.web.urls import resolve

MAX_PICTURES = 1000
MAX_LINK_TEXTS = 20_000
_HARDLY_ANY = 30  # words of content

_BLOCKS = (
    "p|d(?:iv|[dtl]|etails|ialog)|l(?:i|abel|egend)|t(?:[dhr]|able|ext)|h(?:[1-6r]|eader)|b(?:r|lockquote|utton)|ul"
    "|pre|o(?:l|ption)|s(?:ection|ummary)|a(?:rticle|side|ddress)|main|nav|f(?:ooter|orm|ieldset|igure|igcaption)"
    "|c(?:aption|enter)"
)
# Where a block starts or ends. Links side by side, and such spans as "Price" and "12", are set apart by style sheets.
_BOUNDARY = re.compile(
    rb"<(?=/?+(?:%s|(?=[A-Z])(?i:%s))[\s/>]|/a><a\s|/span>(?<=[a-z0-9>]</span>)<span[^<>]{0,200}>[A-Z0-9])"
    % (_BLOCKS.encode(), _BLOCKS.encode())
)
# Ruby text would split the word that it explains.
_UNSEEN = ("script", "style", "title", "iframe", "noembed", "noframes", "datalist", "annotation", "rt", "rp")
# The first part only saves time, by passing over most elements at once.
_OF_NOTE = (
    f":not(span,a,code,li,em,dt,dd,tr,strong,b,i,br):is({','.join(_UNSEEN)},noscript,img[alt],{CANDIDATES})"
)
_TEMPLATE_TAG = re.compile(rb"<(/?)template\b([^<>]*)>", re.IGNORECASE)
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|tiff?)(?:[?#]|$)", re.IGNORECASE)


def text_of_markup(url: str, html: str, *, with_pictures: bool = False) -> PageText:
    # A form feed is white space to the parser, so it changes no tree, and survives in the text to mark the blocks.
    # That is several times as fast as visiting each element.
    markup = _BOUNDARY.sub(b"\f<", _with_shadow_roots_opened(html.encode(errors="replace")))
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    head, body = tree.head, tree.body
    named = head.css_first("title") if head else None
    if body is None:
        return PageText(as_title(named.text() if named else None))
    named = named or body.css_first("title:not(svg *)")
    title = as_title(named.text() if named else None)
    link_texts = _link_texts(body) if with_pictures else ()
    surroundings, without_scripts = _take_all_but_content(body, is_surrounding)
    content = _text(body)
    if may_be_missing(body, content, surroundings):
        tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
        head, body = tree.head, tree.body or body
        surroundings, without_scripts = _take_all_but_content(body, is_plainly_surrounding)
        content = _text(body)
    if not title and (heading := body.css_first("h1")):
        title = as_title(heading.text())
    is_redirect = False
    if len(content.split(maxsplit=_HARDLY_ANY)) < _HARDLY_ANY:
        is_redirect = head is not None and _is_redirect(head, url)
        if len(without_scripts.split(maxsplit=_HARDLY_ANY)) > _HARDLY_ANY:  # an application's whole text
            content = f"{content}\n{without_scripts}".strip()
    if not content:  # then its menus are what it is about
        content, surroundings = surroundings, ""
    pictures = _pictures(tree, body, url) if with_pictures else ()
    flaw: TextFlaw | None = "cut" if len(content) > MAX_CHARACTERS else None
    return PageText(
        title,
        content[:MAX_CHARACTERS],
        surroundings[:MAX_CHARACTERS],
        pictures,
        is_redirect,
        flaw,
        link_texts,
    )


def _text(node: LexborNode) -> str:
    return node.text().replace("\n", " ").replace("\f", "\n").strip()


def _take_all_but_content(body: LexborNode, is_around: Callable[[LexborNode], bool]) -> tuple[str, str]:
    """Leaves only the content. Returns the text of the surroundings, and that of the <noscript> elements."""
    candidates, alternatives = [], []
    for element in body.css(_OF_NOTE):
        tag = element.tag
        if tag == "img":
            element.insert_before(f" {element.attrs.get('alt') or ''} ")
        elif tag == "noscript":
            alternatives.append(element)
        elif tag in _UNSEEN:
            element.decompose()
        else:
            candidates.append(element)
    without_scripts = "\n".join(map(_take, alternatives))
    # What was inside an element that has been taken has no parent.
    around = [_take(each) for each in candidates if each.parent is not None and is_around(each)]
    return "\n".join(around).strip(), without_scripts


def _take(element: LexborNode) -> str:
    text = _text(element)
    element.decompose()
    return text


def _with_shadow_roots_opened(html: bytes) -> bytes:
    """A browser shows what is in <template shadowrootmode>, and that is how a rendered page records its components."""
    if b"shadowrootmode" not in html:
        return html
    are_roots: list[bool] = []

    def renamed(tag: re.Match[bytes]) -> bytes:
        if tag[1]:
            return b"\f</shadow-root>" if are_roots and are_roots.pop() else tag[0]
        are_roots.append(b"shadowrootmode" in tag[2])
        return b"<shadow-root>\f" if are_roots[-1] else tag[0]

    return _TEMPLATE_TAG.sub(renamed, html)


def _is_redirect(head: LexborNode, url: str) -> bool:
    meta = head.css_first("head > meta[http-equiv=refresh i]")
    refresh = parse_refresh(meta.attributes.get("content") or "") if meta else None
    return refresh is not None and refresh[1] is Hop.REDIRECT and resolve(refresh[0], url) != url


def _link_texts(body: LexborNode) -> tuple[str, ...]:
    texts = (_text(link) for link in body.css("a[href]")[:MAX_LINK_TEXTS])
    return tuple({block for text in texts for block in blocks_of(text[:1000])})


def _pictures(tree: LexborHTMLParser, body: LexborNode, url: str) -> tuple[str, ...]:
    """Each picture in every size, with the larger file that it may link to."""
    references, found = References(), Found()
    for element in body.css(":is(img,picture > source,a[href])"):
        if element.tag != "a":
            add_element(references, element.tag or "", element.attributes)
        elif _PICTURE_FILE.search(href := element.attributes["href"] or ""):
            references.add(href, Hop.EMBED)
    base = tree.css_first("base[href]")
    references.resolve_into(found, url, resolve(base.attributes["href"] or "", url) if base else None)
    return tuple(link for link, hop in found.links.items() if hop is Hop.EMBED)[:MAX_PICTURES]
