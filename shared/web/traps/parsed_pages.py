"""A parsed page, and where its elements lead."""

from collections.abc import Callable
from functools import cache, partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from hirsel.shared.web.links.slices import slices
from hirsel.shared.web.urls import resolve


class ParsedPage:
    def __init__(self, url: str, markup: str, encoding: str) -> None:
        pieces = slices(markup.replace("\0", "").encode(errors="replace"))
        self._trees = [LexborHTMLParser(piece) for piece in pieces]
        self._resolve: Callable[[str], str | None] = partial(resolve, base=url, encoding=encoding)
        base = next(iter(self.targets("base[href]")), url)
        self._resolve = cache(partial(resolve, base=base, encoding=encoding))  # a page repeats its links

    def select(self, selector: str) -> list[LexborNode]:
        return [node for tree in self._trees for node in tree.css(selector)]

    def links(self, selector: str) -> list[tuple[LexborNode, str]]:
        """The elements that match a CSS selector, each with the URL in its `href`."""
        named = ((node, node.attributes.get("href") or "") for node in self.select(selector))
        return [
            (node, url) for node, reference in named if (url := self._resolve(reference.partition("#")[0]))
        ]

    def targets(self, selector: str) -> list[str]:
        return [url for _, url in self.links(selector)]

    def remove(self, tags: list[str]) -> None:
        for tree in self._trees:
            tree.strip_tags(tags)

    def text(self) -> str:
        return "".join(tree.root.text() for tree in self._trees if tree.root)
