"""Reads two captures of a page in the same way, so that only what the site changed can differ."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hirsel.shared.curation.changes.answers import LaunchLog, LoggedAnswer
from hirsel.shared.curation.changes.model import ChangeCause
from hirsel.shared.curation.search.text_reader import TextReader, TextReading
from hirsel.shared.curation.search.text_sources import TextSource, text_sources
from hirsel.shared.rules.roles import role_of
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.differences.edits import Edit, Edition, edits_between
from hirsel.shared.web.text.page_text import PageText

_DRAWN_EACH_TIME = re.compile(r"captcha|(?<!en)counter(?![a-z])", re.IGNORECASE)
_LEAST_ADDED = 100  # characters that scripts must add for a page to need a browser


class TextDifference(NamedTuple):
    edits: Sequence[Edit] = ()
    texts: Sequence[PageText] = ()  # before and after
    cause: ChangeCause | None = None  # why there are none, or why they may not be all


def is_stable_picture(url: str) -> bool:
    """Whether other bytes at this URL would mean another picture."""
    return (
        url.startswith("http")
        and role_of(url) not in ("unseen", "query")
        and not _DRAWN_EACH_TIME.search(url)
    )


class VersionReader:
    """For one thread."""

    def __init__(self, services: Services, earlier: LaunchLog, later: LaunchLog) -> None:
        self._db, self._logs = services.db, (earlier, later)
        self._reader = TextReader(services, with_pictures=True)
        self._unreachable: set[str] = set()

    def close(self) -> None:
        self._reader.close()

    def text(self, answer: LoggedAnswer) -> PageText:
        return next((text for _, text in self._reader.texts([answer.capture_id])), PageText())

    def difference(self, before: LoggedAnswer, after: LoggedAnswer) -> TextDifference:
        if any(each.truncated or each.virus for each in (before, after)):
            return TextDifference(cause="unreadable")
        ids = [before.capture_id, after.capture_id]
        with self._db.read() as tx:
            served, rendered = (text_sources(tx, ids, rendered=way) for way in (False, True))
        if not served.keys() >= set(ids):
            return TextDifference(cause=None if before.is_like(after) else "other_file")
        sent, shown = [served[each] for each in ids], [rendered[each] for each in ids]
        forms = {each.form for each in shown}
        if forms == {"dom"}:
            return self._between((before, after), self._read(shown))
        readings = self._read(sent)
        if forms == {"response"} or not self._needs_browser(readings, shown):
            return self._between((before, after), readings)
        if len(forms) == 1:
            return self._between((before, after), self._read(shown))
        found = self._between((before, after), readings)
        return found._replace(cause=found.cause or "rendered_once")

    def _read(self, sources: Sequence[TextSource]) -> list[TextReading | None]:
        return list(self._reader.read(sources, self._unreachable))

    def _needs_browser(self, sent: Sequence[TextReading | None], shown: Sequence[TextSource]) -> bool:
        """Whether most of the text came from scripts."""
        return any(
            _length(rendered.text) > 2 * _length(reading.text) + _LEAST_ADDED
            for reading, source in zip(sent, shown, strict=True)
            if reading and source.form != "response" and (rendered := self._read([source])[0])
        )

    def _between(
        self, answers: Sequence[LoggedAnswer], readings: Sequence[TextReading | None]
    ) -> TextDifference:
        texts = [each.text for each in readings if each]
        flaws = {text.flaw for text in texts} - {None}
        if "unreachable" in flaws:
            return TextDifference(cause="unreachable")
        if flaws or len(texts) < 2:
            is_file = "damaged" not in flaws and all(each is None or each.is_pdf for each in readings)
            return TextDifference(cause="other_file" if is_file else "unreadable")
        editions = map(self._edition, texts, answers, self._logs)
        return TextDifference(edits_between(*editions), texts)

    def _edition(self, text: PageText, answer: LoggedAnswer, log: LaunchLog) -> Edition:
        urls = [url for url in text.pictures if role_of(url) != "unseen"]
        stable = list(filter(is_stable_picture, urls))
        held = self._db.query(log.records, stable) if stable else {}
        digests = {url: each.digest for url, each in held.items() if each.is_held and not each.truncated}
        # A link that ends like a picture may lead to a page about it, as on a wiki.
        pages = {url for url, each in held.items() if each.is_held and each.mime == "text/html"}
        return Edition(text, answer.at, {url: digests.get(url) for url in urls if url not in pages})


def _length(text: PageText) -> int:
    return sum(map(len, f"{text.content} {text.surroundings}".split()))
