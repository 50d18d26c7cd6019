"""Reduces a page to hashes of its blocks of text and its links, which stay the same when it is sorted or filtered."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from hirsel.shared.web.http.headers import parse_date
from hirsel.shared.web.links import Hop
from hirsel.shared.web.links.headers import Headers, header_values
from hirsel.shared.web.traps.addresses import (
    UrlAndQuery,
    added_pairs,
    address,
    is_description,
    is_other_format,
    names_in,
    returns_to,
)
from hirsel.shared.web.traps.parsed_pages import ParsedPage
from hirsel.shared.web.traps.session_ids import without_session
from hirsel.shared.web.traps.shapes import shape
from hirsel.shared.web.traps.sketches import WORD, hash32, without_clock, without_stamps

_BLOCK_END, _ROW, _CELL_END, _CONTROL = map(chr, range(0xE000, 0xE004))  # private-use characters, as marks
_BLOCKS = (
    "address,article,aside,blockquote,caption,dd,div,dl,dt,figcaption,footer,form,h1,h2,h3,h4,h5,h6,header,li,"
    "main,nav,ol,p,pre,section,table,title,tr,ul"
)
_UNSEEN = ["script", "style", "noscript", "select", "datalist", "button"]
_LONGEST_LABEL = 60
_PANEL_CONTROLS, _WORDS_A_CONTROL = 8, 4  # a block that is mostly controls, whose words change with them
_SHORT = 16  # words in a block that may be a heading or a count
_SCRIPT_PHRASE = re.compile(r"""[^\W\d_]{2} [^\W\d_]{1,30} [^\W\d_]{2}[^"'`\n]*""")
_TIME = re.compile(r"\d[\d.,]{0,20} ?ms\b|\d\d?:\d\d(?::\d\d)?|\d\d? (?:second|minute)s? ago")
_TIMESTAMP = re.compile(r"\d{4}\D.{0,30}\d:\d\d|\d:\d\d\D.{0,30}\d{4}")
_AGE = re.compile(r"\D{0,12}\d\d?\D{1,20}")
_LINE_NUMBERS = re.compile(f"{_ROW}[\\s{_CELL_END}]*+(?:\\d+\\s*{_CELL_END}[\\s{_CELL_END}]*+)+")
_NOINDEX = re.compile(r"\b(?:noindex|none)\b", re.IGNORECASE)


class Novelty(Enum):
    NEW = "new"
    REARRANGED = "rearranged"  # held blocks, in a new order or selection
    COPY = "copy"


class ContentBlock(NamedTuple):
    exact: int
    loose: int  # without the words that only repeat the page's address or its controls
    numberless: int  # likewise, and without whole numbers
    is_caption: bool = False  # it is short, and names a value in the page's query
    cells: tuple[int, ...] = ()  # of a table's row, each with the first, since a view may hide a column
    is_echo: bool = False  # an embed that is given a value of the page's query, as a counter's pixel is
    paragraph: Sequence[str] = ()  # its words, if it is one
    line: Sequence[str] = ()  # its words, if it is a row after a line number, as in a diff

    @classmethod
    def of(cls, text: str) -> "ContentBlock":
        exact = hash32(text)
        return cls(exact, exact, exact)


class PageOutline(NamedTuple):
    url: str
    blocks: list[ContentBlock]  # in page order. A link, an embed or a drawing is a block too
    is_noindex: bool
    canonical: str | None  # if it is another page, and not just another page of the same list
    is_login: bool
    has_text_box: bool
    text: str
    links: Mapping[str, Hop]
    is_missing: bool = False  # the server says that there is no such page


def outline(url: str, headers: Headers, page: ParsedPage, links: Mapping[str, Hop]) -> PageOutline:
    """Takes `page` apart, so call it last."""
    own = address(url)
    robots = [node.attributes.get("content") or "" for node in page.select("meta[name=robots i]")]
    is_noindex = any(map(_NOINDEX.search, [*robots, *header_values(headers, "x-robots-tag")]))
    canonical = next(iter(page.targets("link[rel~=canonical i]")), None)
    if canonical and (address(canonical).subject, address(canonical).pairs) == (own.subject, own.pairs):
        canonical = None
    is_login, has_text_box = (bool(page.select(each)) for each in ("[type=password i]", "textarea"))
    if is_noindex or canonical:
        # An edit form holds the source of its page, and links to the page's other views.
        page.remove(["textarea"])
        names = names_in(own) - {own.path.rpartition("/")[2]}
        links = {
            link: hop
            for link, hop in links.items()
            if hop is Hop.EMBED or shape(link).is_file or names.isdisjoint(names_in(address(link)))
        }
    served_at = next(map(parse_date, header_values(headers, "date")), None)
    others = [each.attributes.get("d") or "" for each in page.select("svg [d]")]
    others += (phrase for script in page.select("script") for phrase in _SCRIPT_PHRASE.findall(script.text()))
    _drop_ages(page)
    text, echoes = _marked_text(own, page)
    blocks = [*_text_blocks(own, text, echoes), *_link_blocks(own, links, served_at)]
    blocks += map(ContentBlock.of, others)
    return PageOutline(url, blocks, is_noindex, canonical, is_login, has_text_box, text, links)


def _drop_ages(page: ParsedPage) -> None:
    """An age such as "vor 3 Minuten" changes during a crawl. In any language, its markup gives the exact time."""
    for node in reversed(page.select("[datetime], [title*=':']")):
        moment = node.attributes.get("datetime") or node.attributes.get("title") or ""
        if _TIMESTAMP.search(moment[:_LONGEST_LABEL]) and _AGE.fullmatch(node.text().strip()):
            node.replace_with(" ")


def _marked_text(own: UrlAndQuery, page: ParsedPage) -> tuple[str, set[str]]:
    """The text with its blocks marked, and the words that only repeat the page's address or its controls."""
    spelt = [own.path, *(f"{name} {value}" for name, value in own.pairs)]
    # Innermost first, since a node that has been replaced must not be touched again.
    for node, link in reversed(page.links("a[href]")):
        there = address(link)
        is_control = there.subject == own.subject and len(added_pairs(own, there)) <= 1
        if is_control and len(label := node.text()) < _LONGEST_LABEL:
            spelt.append(label)
            node.replace_with(f" {_CONTROL} ")
    echoes = set(WORD.findall(" ".join(spelt).replace("_", " ").lower()))
    page.remove(_UNSEEN)
    for node in page.select(_BLOCKS):
        node.insert_before(_BLOCK_END + _ROW * (node.tag == "tr"))
        node.insert_after(_BLOCK_END)
    for node in page.select("td,th,br,a,label"):
        node.insert_after(_CELL_END if node.tag in ("td", "th") else " ")
    return _TIME.sub(" ", without_stamps(page.text().replace("_", " ").lower())), echoes


def _text_blocks(own: UrlAndQuery, marked: str, echoes: set[str]) -> Iterator[ContentBlock]:
    values = {word for _, value in own.pairs for word in WORD.findall(value.lower()) if not word.isdecimal()}
    for text in marked.split(_BLOCK_END):
        words = WORD.findall(text)
        is_count = _CONTROL in text and len(words) == 1 and words[0].isdecimal()  # as in "Red (12)"
        controls = text.count(_CONTROL)
        is_panel = controls >= _PANEL_CONTROLS and len(words) <= _WORDS_A_CONTROL * controls
        if not words or is_count or is_panel:
            continue
        whole = ContentBlock.of(" ".join(words))
        if text.startswith(_ROW):
            first, *others = (" ".join(WORD.findall(cell)) for cell in text.split(_CELL_END))
            numbers = _LINE_NUMBERS.match(text)
            line = words[len(WORD.findall(numbers[0])) :] if numbers else ()
            yield whole._replace(cells=tuple(hash32(f"{first}|{cell}") for cell in others if cell), line=line)
        elif len(words) > _SHORT:
            yield whole._replace(paragraph=words)
        elif rest := sorted(set(words) - echoes):
            numberless = hash32("#" + " ".join(word for word in rest if not word.isdecimal()))
            exact = ContentBlock.of(" ".join(sorted(words))).exact  # a view may list its columns in any order
            yield ContentBlock(exact, hash32(" ".join(rest)), numberless, not values.isdisjoint(words))


def _link_blocks(
    own: UrlAndQuery, links: Mapping[str, Hop], served_at: float | None
) -> Iterator[ContentBlock]:
    values = {value for _, value in own.pairs if value}
    for url, hop in links.items():
        is_echo = hop is Hop.EMBED and "?" in url and any(value in values for _, value in address(url).pairs)
        for feature in _link_features(own, url, hop, served_at):
            block = ContentBlock.of(feature)
            yield block._replace(is_echo=True) if is_echo else block


def _link_features(own: UrlAndQuery, url: str, hop: Hop, served_at: float | None) -> Iterator[str]:
    """A link or embed that leads away from the page, without the parameters that it only passes on."""
    if "?" not in url:
        if url.startswith("http") and address(url).subject != own.subject:
            yield url
        return
    link = address(without_session(url))
    if returns_to(own, link):
        return
    if hop is Hop.EMBED:
        yield without_clock(url, served_at)
    elif link.subject != own.subject and not (is_other_format(own, link) or is_description(own, link)):
        # What looks like the page of a list, as ?p=7 does, may name an item.
        if link.pairs.isdisjoint(own.pairs) or (link.is_paged and not own.is_paged):
            yield without_session(url)
        else:
            yield link.subject
            yield from (f"{link.subject}?{pair}" for pair in added_pairs(own, link))
