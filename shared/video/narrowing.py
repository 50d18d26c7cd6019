"""Settling a stream's rendition at the moment that its manifest is archived."""

import logging
from math import inf

from shared.fetch import Exchange
from shared.links import decoded_body
from shared.settings import Settings
from shared.state.launches import Launch
from shared.state.seeds import Seed
from shared.video import manifests
from shared.video.renditions import Cap
from shared.video.stream import MAX_MANIFEST_BYTES, Form

log = logging.getLogger(__name__)


def cap_on(exchange: Exchange, settings: Settings, launch: Launch, seed: Seed) -> Cap | None:
    """None unless the reply is a manifest with several renditions."""
    if not (read := _read(exchange)):
        return None
    budgets = (seed.settings.policy.limits, seed.bytes), (launch.settings.job_limits, launch.bytes)
    left = min((limits.max_bytes or inf) - spent for limits, spent in budgets)
    return manifests.cap_for(*read, settings.media.video_height, left)


def for_browser(exchange: Exchange, cap: Cap) -> bytes | None:
    """The manifest with only that rendition, or a player would try several, and each be fetched whole."""
    read = _read(exchange)
    return read[1].narrowed(cap) if read else None


def _read(exchange: Exchange) -> tuple[Form, manifests.Manifest] | None:
    if exchange.status != 200 or exchange.truncated:
        return None
    media_type = (exchange.header("content-type") or "").partition(";")[0].strip().lower()
    if not (form := manifests.form_by_name(media_type, exchange.url)):
        return None
    data = decoded_body(exchange.headers, exchange.payload(), MAX_MANIFEST_BYTES)
    if form == "hls" and b"#EXT-X-STREAM-INF" not in data:
        return None
    try:
        return form, manifests.parse(form, data)
    except Exception as error:  # the extractor will meet it too, and report it
        log.debug("Cannot read %s: %s", exchange.url, error)
        return None
