"""The interface that h3cc uses for Heritrix and Hirsel alike, and Heritrix's XML format."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from lxml import etree

from hirsel.shared.base.errors import HirselError
from hirsel.shared.frontier.admit.w3act_targets import SeedRule

ACTIONS = ("build", "launch", "pause", "unpause", "checkpoint", "terminate", "teardown")


class Pending(NamedTuple):
    queue: str
    directive: int
    precedence: int
    ordinal: int
    path: str
    url: str

    def __str__(self) -> str:
        return f"{self.queue}{self.directive}.{self.precedence}.{self.ordinal} {self.path} {self.url}"


class Crawler(Protocol):
    def engine_xml(self) -> bytes: ...

    def job_xml(self) -> bytes: ...

    def configuration(self) -> str: ...

    def act(self, action: str, checkpoint: str | None = None) -> None: ...

    def surt_scope(self) -> list[str]: ...

    def decide_rules(self) -> list[str]: ...

    def metadata(self) -> dict[str, Any]: ...

    def pending(self, url: str | None, limit: int) -> list[Pending]:
        """The next URLs in the queue that `url` would join, or with None in all queues."""

    def url_status(self, url: str, limit: int) -> dict[str, Any]: ...

    def sync(self, rules: Sequence[SeedRule]) -> list[str]:
        """Applies W3ACT's settings, and returns lines that describe the result."""


def to_xml(tag: str, content: dict[str, Any]) -> bytes:
    """Writes XML as Heritrix does, with a list as repeated `value` elements."""
    document: bytes = etree.tostring(
        _element(tag, content), encoding="UTF-8", xml_declaration=True, pretty_print=True
    )
    return document


def from_xml(document: bytes) -> dict[str, Any]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        content = _content(etree.fromstring(document, parser))
    except etree.XMLSyntaxError as error:
        raise HirselError(f"The answer is not Heritrix's XML ({error}). Check the host and port.") from None
    return content if isinstance(content, dict) else {}


def _element(tag: str, content: Any) -> Any:
    element = etree.Element(tag)
    if isinstance(content, dict):
        element.extend(_element(name, value) for name, value in content.items())
    elif isinstance(content, list):
        element.extend(_element("value", value) for value in content)
    elif content is not None:
        element.text = "".join(c if c.isprintable() else " " for c in str(content))
    return element


def _content(element: Any) -> Any:
    children = list(element.iterchildren(etree.Element))
    if not children:
        return element.text
    if all(child.tag == "value" for child in children):
        return [_content(child) for child in children]
    return {child.tag: _content(child) for child in children}
