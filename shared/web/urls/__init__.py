"""URLs: resolved as a browser resolves them, and the keys under which they are compared."""

from hirsel.shared.web.urls.canonical_form import Canonical, canonical
from hirsel.shared.web.urls.cdx_keys import cdx_key
from hirsel.shared.web.urls.domains import is_public_suffix, registered_domain, site_host
from hirsel.shared.web.urls.references import MAX_URL_LENGTH, UrlParts, resolve, split
from hirsel.shared.web.urls.seen_keys import seen_key
