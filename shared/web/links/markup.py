"""Links, title and text of HTML, XHTML and SVG."""

import html
import re
import time
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from hirsel.shared.web.links.charset import PageSource
from hirsel.shared.web.links.css import MAX_CSS_LENGTH
from hirsel.shared.web.links.elements import URL_ATTRIBUTES, add_css, add_element
from hirsel.shared.web.links.entities import expand_entities
from hirsel.shared.web.links.found import MAX_LINKS, Found, Hop, References
from hirsel.shared.web.links.guesses.pages import add_page_guesses
from hirsel.shared.web.links.plain import read_plainly
from hirsel.shared.web.links.relations import notice_target, parse_refresh
from hirsel.shared.web.links.slices import slices
from hirsel.shared.web.links.tag_filter import RUN, Token, for_parser, sift
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video.players import video_references

MAX_NESTED_DOCUMENTS = 8
MAX_PARSE_SECONDS = 10
MAX_TITLE_LENGTH = 1000
MAX_TEXT_LENGTH = 2**19  # split into words, text takes some thirty times its size

_ALWAYS = (
    "[href],[src],[style*='('],[srcset],[imagesrcset],[background],[poster],[srcdoc],"
    "meta,style,title,template,object,param"
)
# Each selector is tried on every element, so rare or costly ones are added only if their name is in the markup.
_LAZY_ATTRIBUTE = re.compile(
    b"data-(?:%s)(?![a-z-])"
    % "|".join(name[5:] for name in URL_ATTRIBUTES if name.startswith("data-")).encode()
)
_UNSEEN = ["script", "style", "template", "noscript", "title", "iframe", "noembed", "noframes"]
_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,dd,div,dt,figcaption,footer,h1,h2,h3,h4,h5,h6,header,"
    "hr,label,li,main,nav,option,p,pre,section,td,th,tr"
)

_STYLESHEET_INSTRUCTION = re.compile(r"""<\?xml-stylesheet\s[^<>]*?\bhref\s*=\s*(?:"([^"]*)|'([^']*))""")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ELEMENT_PREFIX = re.compile(r"<(/?)[\w.-]++:")
_HREF_PREFIX = re.compile(r"\s[\w.-]++:href(?=\s*=)")
_EMPTY_RAW_TEXT = re.compile(r"<(script|style|title|textarea|iframe|template)\b([^<>]*)/>")
_STYLE = re.compile(r"<style\b(.*?)(?:</style|\Z)", re.DOTALL | re.IGNORECASE)
_QUOTES = re.compile(r"""["'`{};=\n]""")
_PHRASE = re.compile(r"[^\W\d_]{2} [^\W\d_]{1,30} [^\W\d_]{2}")
_MOST_OUTLINES = 1000
_NULS = re.compile("\0+")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


def read_markup(
    found: Found, url: str, page: PageSource, *, is_xml: bool, want_text: bool, want_guesses: bool
) -> None:
    if is_xml:
        add_stylesheet_instructions(found, url, page.text)
        text, is_expanded = expand_entities(page.text)
        page = PageSource(as_html(text).encode(errors="replace"), page.encoding)
        if not is_expanded:
            found.note("entity-limit")
    tokens = None if is_xml or want_text else sift(page.utf8)
    if (
        tokens is None
        and len(page.text) > MAX_CSS_LENGTH
        and any(map(_loads_past_the_limit, _STYLE.findall(page.text)))
    ):
        found.note("size-limit")
    if tokens is not None and (plain := read_plainly(tokens)):
        references, title = plain
        references.resolve_into(found, url, encoding=page.encoding)
        found.title = _as_title(title)
        if want_guesses:
            add_page_guesses(found, url, None, page, tokens)
        return
    document = _Document(found, url, page.encoding, time.thread_time() + MAX_PARSE_SECONDS, depth=0)
    texts, room = [], MAX_TEXT_LENGTH if want_text else 0
    for tree in document.trees(document.sifted(tokens) if tokens else page.text):
        document.read(tree, depth=0)
        if room > 0:
            _note_unseen(found, tree)
            texts.append(_visible_text(tree, room))
            room -= len(texts[-1])
    document.finish()
    if want_guesses:
        add_page_guesses(found, url, document.base, page, tokens)
    found.title = document.title
    found.text = " ".join(filter(None, texts))


def _loads_past_the_limit(css: str) -> bool:
    return re.search(r"""url\((?!["']?data:)""", css[MAX_CSS_LENGTH:]) is not None


def add_stylesheet_instructions(found: Found, url: str, xml: str) -> None:
    references = References()
    for double_quoted, single_quoted in _STYLESHEET_INSTRUCTION.findall(_XML_COMMENT.sub("", xml[:16384])):
        references.add(html.unescape(double_quoted or single_quoted), Hop.EMBED)
    references.resolve_into(found, url)


class _Document:
    """One page, or the srcdoc of a frame, which has a base of its own."""

    def __init__(self, found: Found, url: str, encoding: str, deadline: float, depth: int) -> None:
        self.title: str | None = None
        self._found = found
        self._url = url
        self._encoding = encoding
        self._deadline = deadline
        self._depth = depth
        self.base: str | None = None
        self._references = References()
        self._videos: dict[str, None] = {}
        self._inline_frames: list[str] = []
        self._has_refreshed = False
        self._runs: dict[str | None, list[str]] = {}

    def sifted(self, tokens: list[Token]) -> str:
        markup, self._runs = for_parser(tokens)
        return markup

    def trees(self, text: str) -> Iterator[LexborHTMLParser]:
        if "\0" in text:  # the parser would store an error for each NUL
            text = _NULS.sub("\ufffd", text)
        for markup in slices(text.encode("utf-8", "replace")):
            if time.thread_time() > self._deadline:
                self._found.note("parse-time-limit")
                return
            if len(self._references.hops) > MAX_LINKS:
                self._found.note("link-limit")
                return
            yield LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)

    def read(self, tree: LexborHTMLParser, depth: int) -> None:
        """Collects the references in a tree. `depth` is the number of <template> elements around it."""
        references = self._references
        add, link = references.add, Hop.LINK
        for node in tree.css(_selector(tree.raw_html)):
            tag, attributes = node.tag or "", node.attributes
            if tag == "a" and URL_ATTRIBUTES.intersection(attributes) == {"href"}:
                add(attributes["href"], link)
                continue
            if tag == RUN and self._runs:
                references.add_links(self._runs.get(attributes.get("href"), []))
                continue
            add_element(references, tag.lower(), attributes)
            if tag == "style":
                add_css(references, node.text())
            elif tag == "template":
                self._read_template(node, depth + 1)
            elif tag == "iframe" and (inline := attributes.get("srcdoc")):
                self._inline_frames.append(inline)
            elif tag == "meta" and (attributes.get("http-equiv") or "").strip().lower() == "refresh":
                self._add_refresh(node, in_template=depth > 0)
            elif depth == 0 and tag == "base" and self.base is None and "href" in attributes:
                self.base = resolve(attributes["href"] or "", self._url, self._encoding) or self._url
            elif depth == 0 and tag == "title" and self.title is None and self._is_page_title(node):
                self.title = _as_title(node.text())
        for reference in video_references(tree):
            add(reference, Hop.EMBED)
            self._videos[reference] = None

    def finish(self) -> None:
        self._references.resolve_into(self._found, self._url, self.base, self._encoding)
        base = self.base or self._url
        videos = (resolve(each, base, self._encoding) for each in self._videos if each.strip())
        self._found.videos += (url for url in videos if url in self._found.links and url != self._url)
        for text in self._inline_frames:
            if self._is_too_deep(self._depth + 1):
                return
            frame = _Document(self._found, self.base or self._url, "utf-8", self._deadline, self._depth + 1)
            for tree in frame.trees(text):
                frame.read(tree, depth=0)
            frame.finish()

    def _read_template(self, node: LexborNode, depth: int) -> None:
        if self._is_too_deep(depth):
            return
        content = (node.html or "").partition(">")[2].removesuffix("</template>")
        for tree in self.trees(content):
            self.read(tree, depth)

    def _is_too_deep(self, depth: int) -> bool:
        if depth > MAX_NESTED_DOCUMENTS:
            self._found.note("nesting-limit")
        return depth > MAX_NESTED_DOCUMENTS

    def _add_refresh(self, node: LexborNode, in_template: bool) -> None:
        content = node.attributes.get("content") or ""
        if refresh := parse_refresh(content):
            reference, hop = refresh
            # A browser stays on the page in these cases, so they are no redirect and must not widen scope.
            is_idle = in_template or self._depth > 0 or self._has_refreshed or _parent_tag(node) == "noscript"
            self._references.add(reference, Hop.LINK if is_idle else hop)
            if not is_idle:
                self._has_refreshed, self._found.refresh = True, notice_target(content)

    def _is_page_title(self, node: LexborNode) -> bool:
        parent = _parent_tag(node)
        return parent == "svg" if self._found.kind == "svg" else parent in ("head", "body")


def _as_title(text: str) -> str | None:
    return " ".join(text.split())[:MAX_TITLE_LENGTH] or None


def _selector(markup: bytes) -> str:
    lowered = markup.lower()
    selectors = [_ALWAYS, *(f"[{name.decode()}]" for name in set(_LAZY_ATTRIBUTE.findall(lowered)))]
    has_xlinks = b"xlink:href" in lowered
    if has_xlinks:
        selectors.append("use,image,a")
    if b"<svg" in lowered and (has_xlinks or b"url(" in lowered):
        selectors.append("svg *")
    return f":is({','.join(selectors)})"


def _parent_tag(node: LexborNode) -> str | None:
    return node.parent.tag if node.parent else None


def as_html(xml: str) -> str:
    """Rewrites XML so that the HTML parser reads it correctly. Unlike an XML parser, that survives broken markup."""
    xml = _CDATA.sub(lambda section: section[1].replace("<", "&lt;"), xml)
    xml = _HREF_PREFIX.sub(" xlink:href", _ELEMENT_PREFIX.sub(r"<\1", xml))
    return _EMPTY_RAW_TEXT.sub(r"<\1\2></\1>", xml)


def _note_unseen(found: Found, tree: LexborHTMLParser) -> None:
    """Records script text and SVG paths for trap detection. Only phrases count: lone words may vary by request."""
    for script in tree.css("script"):
        if (room := MAX_TEXT_LENGTH - len(found.script_text)) > 0:
            strings = _QUOTES.split(script.text()[:room])
            found.script_text += "".join(f" {each}" for each in strings if _PHRASE.search(each))
    for part in tree.css("svg [d], svg [points]")[: _MOST_OUTLINES - len(found.drawings)]:
        found.drawings.append(part.attributes.get("d") or part.attributes.get("points") or "")


def _visible_text(tree: LexborHTMLParser, limit: int) -> str:
    tree.strip_tags(_UNSEEN)
    for block in tree.css(_BLOCKS):
        block.insert_before(" ")
        block.insert_after(" ")
    return " ".join(tree.text()[:limit].split())
