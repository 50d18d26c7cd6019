"""An HTTP/1.1 client that keeps the exact bytes sent and received, with its parser, cookies and address guard."""

from hirsel.shared.web.http.cookies import Cookie, Jar, domains_of
from hirsel.shared.web.http.exchange import Exchange
from hirsel.shared.web.http.failure import FetchError
from hirsel.shared.web.http.guard import fixed_address, range_of, refusal
from hirsel.shared.web.http.headers import Headers, retry_after
from hirsel.shared.web.http.request import Request
