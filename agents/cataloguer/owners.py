"""Which of W3ACT's watched targets a document belongs to, and how W3ACT wants it described."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from hirsel.shared.jobs.w3act.feed import Target
from hirsel.shared.rules.conditions import is_under
from hirsel.shared.rules.document_facts import Facts
from hirsel.shared.rules.document_kinds import file_name, is_under_prefix, without_scheme
from hirsel.shared.web.urls import registered_domain, resolve, split

MAX_POSTED_AUTHORS = 3
MAX_POSTED_TEXT = 255  # the width of W3ACT's narrower columns


class OwnerEvidence(NamedTuple):
    url: str
    landing_url: str
    source: str | None = None  # the crawl's source tag, usually a seed
    publisher: str | None = None
    crawled_for: int | None = None  # the target whose job captured it


class Choice(NamedTuple):
    target_id: int | None
    reason: str


def choose_target(targets: Iterable[Target], clues: OwnerEvidence) -> Choice:
    """Picks the target. A tie picks none, since a document under the wrong target is hard to find again."""
    host = _host(clues.landing_url)
    on_host = [target for target in targets if target.watched and _reach(target, host)]
    rivals = [target for target in on_host if is_under_prefix(clues.url, target.document_url_scheme)]
    if not rivals and clues.crawled_for is not None:
        return Choice(clues.crawled_for, "its job captured the document")
    if not rivals:
        outside = f"its URL is outside the document prefix of every watched target on {host}"
        return Choice(None, outside if on_host else f"no watched target has a seed on {host}")
    source, publisher = _plain(clues.source or ""), (clues.publisher or "").casefold()
    merits: dict[str, Callable[[Target], int]] = {
        f"it is the only watched target for {host}": lambda target: 0,
        "its job captured the document": lambda target: target.id == clues.crawled_for,
        "its seed is the source tag": lambda target: source in map(_plain, target.seeds),
        "its title names the publisher": lambda target: _naming(target.title.casefold(), publisher),
        "its seed is nearest to the landing page": lambda target: _nearness(target, clues.landing_url),
        "its seed's host is nearest to the landing page's": lambda target: _reach(target, host),
        "its seed is the whole site": lambda target: any(_is_site(seed) for seed in target.seeds),
        "its document prefix is the longest": lambda target: len(target.document_url_scheme),
    }
    for reason, merit in merits.items():
        best = max(map(merit, rivals))
        rivals = [target for target in rivals if merit(target) == best]
        if len(rivals) == 1:
            return Choice(rivals[0].id, reason)
    return Choice(None, f"targets {', '.join(str(target.id) for target in rivals[:10])} fit equally well")


def submission(
    target_id: int, clues: OwnerEvidence, timestamp: str, size: int, facts: Facts
) -> dict[str, Any]:
    """The body to post. W3ACT refuses the whole document for an empty date or a one-word author."""
    optional = {
        "title": (facts.title or "")[:MAX_POSTED_TEXT],
        "publisher": (facts.publisher or "")[:MAX_POSTED_TEXT],
        "publication_date": facts.date,
        "isbn": facts.isbn,
        "doi": facts.doi,
        "authors": [name[:MAX_POSTED_TEXT] for name in facts.authors if " " in name][:MAX_POSTED_AUTHORS],
    }
    return {
        "target_id": target_id,
        "wayback_timestamp": timestamp,
        "landing_page_url": clues.landing_url,
        "document_url": clues.url,
        "filename": file_name(clues.url),
        "size": size,
    } | {key: value for key, value in optional.items() if value}


def _host(url: str) -> str:
    resolved = resolve(url)
    return split(resolved).host if resolved else ""


def _reach(target: Target, host: str) -> int:
    """The length of the target's longest seed host that is this host or a parent domain; 0 if none is."""
    lengths = [0]
    for own in filter(None, map(_host, target.seeds)):
        # www.gov.uk is a site in itself: without its www it would stand for every council too.
        domain = own if registered_domain(own) == own else own.removeprefix("www.")
        lengths.append(len(domain) if is_under(host, domain) else 0)
    return max(lengths)


def _plain(url: str) -> str:
    return without_scheme(resolve(url) or url).removeprefix("www.")


def _is_site(seed: str) -> bool:
    return _plain(seed).partition("/")[1:] == ("/", "")


def _naming(title: str, publisher: str) -> int:
    return (publisher in title) + (publisher == title) if publisher else 0


def _nearness(target: Target, landing_url: str) -> int:
    landing = _plain(landing_url)
    return max((len(seed) for seed in map(_plain, target.seeds) if landing.startswith(seed)), default=0)
