"""Why a fetch left nothing to archive."""

import errno
import os
from collections.abc import Sequence

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.web.http.certificates import CertificateProblem

# Heritrix's status codes, as the crawl log shows them.
DNS_FAILED = -1
CONNECT_FAILED = -2
CONNECTION_LOST = -3
TIMED_OUT = -4
ILLEGAL_REQUEST = -7
NO_ROOM = -3000  # Heritrix uses it for running out of memory and the like
GUARDED = -5002

_OUR_OWN = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class FetchError(HirselError):
    """A fetch that gave no reply to archive. `status` and `headers` are set if a proxy refused it."""

    def __init__(
        self,
        code: int,
        reason: str,
        retry: bool,
        status: int | None = None,
        headers: Sequence[tuple[str, str]] = (),
    ) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
        self.retry = retry
        self.status = status
        self.headers = list(headers)


class UnverifiedServer(FetchError):
    """A request with credentials was not sent, because the server's certificate could not be verified."""

    def __init__(self, host: str, cert_problem: CertificateProblem) -> None:
        super().__init__(GUARDED, cert_problem.in_words(host), retry=False)
        self.cert_problem = cert_problem


def raise_if_our_own(error: BaseException) -> None:
    """Raises TransientError if we ran out of descriptors or memory, which must not count against a site."""
    if isinstance(error, OSError) and error.errno in _OUR_OWN:
        raise TransientError(
            f"cannot open a connection: {in_words(error)}. Raise the limit on open files (ulimit -n)."
        ) from error


def in_words(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if reason := getattr(error, "verify_message", None) or getattr(error, "reason", None):
        return f"TLS failed ({str(reason).lower().replace('_', ' ')})"
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return os.strerror(error.errno).lower()
    return str(error) or "the connection was closed"
