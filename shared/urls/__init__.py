"""URLs: resolved as a browser resolves them, and the keys under which they are compared."""

from shared.urls.canonical_form import Canonical, canonical
from shared.urls.cdx_keys import cdx_key
from shared.urls.domains import is_public_suffix, registered_domain, site_host
from shared.urls.resolving import MAX_URL_LENGTH, Parts, resolve, split
from shared.urls.seen_keys import seen_key

__all__ = [
    "MAX_URL_LENGTH",
    "Canonical",
    "Parts",
    "canonical",
    "cdx_key",
    "is_public_suffix",
    "registered_domain",
    "resolve",
    "seen_key",
    "site_host",
    "split",
]
