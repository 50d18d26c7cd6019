"""Which of the requests that steps make in replay count against the archive."""

from collections.abc import Collection, Iterator, Sequence

from hirsel.qa.replay_requests import ReplayRequest
from hirsel.qa.steps import identity_of
from hirsel.shared.rules.roles import is_tracker, role_of
from hirsel.shared.rules.step_omissions import promises_content
from hirsel.shared.rules.steps import Step
from hirsel.shared.web.urls import cdx_key, resolve, split


def is_for_content(request: ReplayRequest, page_url: str, wanted: Collection[str] = ()) -> bool:
    """False for what a control sends that a crawl would not, or that no reader sees.

    `wanted` has the identities of the URLs that are known to have brought content at capture.
    """
    if request.control is None or identity_of(request.url) in wanted:
        return True
    host = split(request.url).host
    if role_of(request.url) == "unseen" or (host != split(page_url).host and is_tracker(host)):
        return False
    if request.objection == "unproven":  # a render may prove it, by the page's earlier requests
        return request.is_probe and promises_content(request.control, request.url.partition("?")[0])
    return request.objection is None


def is_doubtful(request: ReplayRequest, recorded: Collection[str]) -> bool:
    """Whether a control's request failed that the capture never made. It may be an accident of timing."""
    return bool(request.control and not request.was_served and identity_of(request.url) not in recorded)


def identities_in(steps: Sequence[Step]) -> set[str]:
    return {identity_of(url) for step in steps for url in step.gain.requests}


def not_asked(
    steps: Sequence[Step], asked: Sequence[ReplayRequest], page_url: str
) -> Iterator[ReplayRequest]:
    """What the capture's steps requested and this replay did not, to be looked up in the index."""
    known = {identity_of(request.url) for request in asked}
    for step in steps:
        for url in filter(None, map(resolve, step.gain.requests)):
            if (identity := identity_of(url)) not in known:
                known.add(identity)
                kind = "image" if url in step.gain.pictures else "fetch"
                request = ReplayRequest(
                    url=url, key=cdx_key(url), type=kind, status=200, control=step.control
                )
                if is_for_content(request, page_url):
                    yield request
