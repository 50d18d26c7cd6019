"""Chooses a video stream's rendition, so that the manifest's record and the browser agree on it."""

import logging
from math import inf

from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.video import manifests
from hirsel.shared.web.video.manifests import Manifest
from hirsel.shared.web.video.renditions import Cap
from hirsel.shared.web.video.stream import MAX_MANIFEST_BYTES, Form

log = logging.getLogger(__name__)


def cap_on(exchange: Exchange, settings: Settings, launch: Launch, seed: SeedRow) -> Cap | None:
    """The limit that picks a rendition. None unless the response is a manifest with several."""
    if exchange.status != 200 or exchange.truncated:
        return None
    media_type = (exchange.header("content-type") or "").partition(";")[0].strip().lower()
    if not (form := manifests.form_by_name(media_type, exchange.url)):
        return None
    data = decoded_body(exchange.headers, exchange.payload(), MAX_MANIFEST_BYTES)
    settled = _settle(form, data, settings, launch, seed)
    return settled[1] if settled else None


def for_browser(form: Form, data: bytes, settings: Settings, launch: Launch, seed: SeedRow) -> bytes:
    """The manifest, cut down to the chosen rendition."""
    settled = _settle(form, data, settings, launch, seed)
    return settled[0].narrowed(settled[1]) if settled else data


def _settle(
    form: Form, data: bytes, settings: Settings, launch: Launch, seed: SeedRow
) -> tuple[Manifest, Cap] | None:
    if form == "hls" and b"#EXT-X-STREAM-INF" not in data:
        return None
    # Use the whole budget: the remainder changes, so each call could choose a different rendition.
    budget = min(each.max_bytes or inf for each in (seed.settings.policy.limits, launch.settings.job_limits))
    try:
        manifest = manifests.parse(form, data)
        cap = manifests.cap_for(form, manifest, settings.media.video_height, budget)
    except Exception as error:  # the extractor will meet it too, and report it
        log.debug("Cannot read a manifest: %s", error)
        return None
    return (manifest, cap) if cap else None
