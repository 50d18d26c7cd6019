"""W3ACT's HTTP API."""

import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import msgspec

from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.jobs.w3act.feed import FREQUENCIES, frequencies_named
from hirsel.shared.runtime.settings import Settings

DEFAULT_URL = "http://localhost:9000/act/"
CONNECT_TIMEOUT = 5.0
LOGIN_TIMEOUT = 10.0
REPLY_TIMEOUT = 300.0  # a feed is built whole before its first byte is sent
MAX_REPLY = 256 * 2**20
PAGE_LENGTH = 1000
# The fields of a watch that may be sent back. W3ACT answers 500 to its computed fields, such as `name`.
WRITABLE = (
    "id",
    "documentUrlScheme",
    "archivistNotesWT",
    "waybackTimestamp",
    "loginPageUrl",
    "logoutUrl",
    "secretId",
)
_FED = ("loginPageUrl", "logoutUrl", "secretId")  # the watch fields in a feed, besides the prefix


class LoginRefused(InputError):
    """W3ACT does not accept the account."""


class W3actUnanswered(TransientError):
    """A request was sent and no answer came, so W3ACT may still be acting on it."""


class W3actReply(NamedTuple):
    status: int
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


class W3actRefused(HirselError):
    def __init__(self, what: str, reply: W3actReply) -> None:
        super().__init__(f"W3ACT answered {reply.status} to {what}: {reply.text[:200]!r}")
        self.reply = reply


class W3act(AbstractContextManager["W3act"]):
    """A W3ACT client. Logs in when first used, and again when the session expires. Not thread-safe."""

    def __init__(self, url: str, user: str, password: str) -> None:
        import requests  # slow to import, and most crawls never need it

        self.url = _base(url)
        self._account = {"email": user, "password": password}
        self._logged_in = False
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify = ssl.get_default_verify_paths().cafile or True

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        if not settings.w3act_user or not settings.w3act_password:
            raise InputError(
                "W3ACT needs an account, and there is no default. "
                "Set HIRSEL_W3ACT_USER and HIRSEL_W3ACT_PASSWORD, or give a script -u and -p."
            )
        url = settings.w3act_url or DEFAULT_URL
        return cls(url, settings.w3act_user, settings.w3act_password)

    def close(self) -> None:
        self._session.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def feed(self, frequency: str = "all", kind: str = "ld") -> list[Any]:
        """Entries for `jobs_from_feed`. `kind` is `ld` (legal deposit) or `by` (by permission)."""
        frequencies_named(frequency)
        return self._get(f"/api/crawl/feed/{kind}/{frequency.strip().lower()}", list[Any])  # type: ignore[no-any-return]

    def whole_feed(self, frequency: str = "all") -> Iterator[Any]:
        """The entries of every kind of feed that this W3ACT has. A target may come more than once."""
        yield from self.feed(frequency)
        for kind in ("by", "pw"):
            try:
                yield from self.feed(frequency, kind)
            except W3actRefused as refused:
                if refused.reply.status != 404:
                    raise

    def targets(self) -> list[dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        page = 0
        while True:
            try:
                records = self._get(f"/api/targets?p={page}&l={PAGE_LENGTH}", list[dict[str, Any]])
            except W3actRefused as refused:
                if refused.reply.status != 404 or not (page or self._is_there()):
                    raise
                records = []
            before = len(found)
            found |= {str(record.get("id")): record for record in records}
            if len(found) == before:  # past the last page, or this W3ACT ignores paging
                return list(found.values())
            page += 1

    def target(self, target_id: int) -> dict[str, Any]:
        return self._get(f"/api/targets/{target_id}", dict[str, Any])  # type: ignore[no-any-return]

    def add_target(self, url: str, title: str, frequency: str | None = None) -> W3actReply:
        fields: dict[str, Any] = {
            "title": title,
            "field_urls": [url],
            "selector": 1,
            "field_scope": "root",
            "field_depth": "CAPPED",
            "field_ignore_robots_txt": False,
        }
        if frequency:
            fields |= {"field_crawl_frequency": frequency.upper(), "field_crawl_start_date": int(time.time())}
        return self._call("POST", "/api/targets", fields)

    def update(self, target_id: int, fields: Mapping[str, Any], watched: bool | None = None) -> W3actReply:
        """Changes only these fields. `watched` is used only if W3ACT does not say whether the target is watched."""
        # W3ACT takes a PUT that has no watchedTarget as an order to unwatch, and deletes the documents.
        watch = self._watch_of(target_id, self.target(target_id), watched)
        return self._call("PUT", f"/api/targets/{target_id}", {**fields, "watchedTarget": watch})

    def set_schedule(
        self, target_id: int, frequency: str, start: float, end: float | None, watched: bool | None = None
    ) -> W3actReply:
        fields = {
            "field_crawl_frequency": frequency.upper(),  # W3ACT does not normalize its case
            "field_crawl_start_date": int(start),
            "field_crawl_end_date": int(end or 0),
        }
        return self.update(target_id, fields, watched)

    def watch(self, target_id: int, prefix: str | None = None) -> W3actReply:
        """Watches a target for documents. With no `prefix`, a target that is already watched keeps its prefix."""
        watch = self._watch_of(target_id, self.target(target_id), False) or {"documentUrlScheme": ""}
        if prefix is not None:
            watch = {**watch, "documentUrlScheme": prefix}
        return self._call("PUT", f"/api/targets/{target_id}", {"watchedTarget": watch})

    def unwatch(self, target_id: int) -> W3actReply:
        return self._call("PUT", f"/api/targets/{target_id}", {"watchedTarget": None})

    def add_document(self, document: Mapping[str, Any], timeout: float = REPLY_TIMEOUT) -> W3actReply:
        # One at a time: W3ACT stops at the first bad item of a list, and does not say which it was.
        return self._call("POST", "/documents", [document], timeout)

    def _is_there(self) -> bool:
        """Whether this is really W3ACT. Its target list answers 404 when empty, just as a wrong address does."""
        return self._call("GET", "/api/crawl/feed/ld/daily").ok

    def _watch_of(self, target_id: int, record: Mapping[str, Any], told: bool | None) -> Any:
        if "watchedTarget" in record:
            watch = record["watchedTarget"]
            return {key: watch[key] for key in WRITABLE if key in watch} if isinstance(watch, dict) else watch
        frequency = str(record.get("field_crawl_frequency")).upper()
        for entry in self.whole_feed(frequency if frequency in FREQUENCIES else "all"):
            if isinstance(entry, dict) and entry.get("id") == target_id:
                watch = {"documentUrlScheme": entry.get("documentUrlScheme") or ""}
                watch |= {key: entry[key] for key in _FED if entry.get(key) is not None}
                return watch if entry.get("watched") else None
        # A record without nulls just omits empty fields, so it is unwatched. A record with nulls hides the field.
        if told is None and None in record.values():
            raise InputError(
                f"W3ACT does not say whether target {target_id} is watched, and a wrong guess would delete "
                "its documents. Nothing was changed. Add --watched or --not-watched."
            )
        return {"documentUrlScheme": ""} if told else None

    def _get(self, path: str, shape: Any) -> Any:
        reply = self._call("GET", path)
        if not reply.ok:
            raise W3actRefused(f"GET {path}", reply)
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise HirselError(
                f"{self.url}{path} did not answer as W3ACT does ({error}). Check the address."
            ) from None

    def _call(
        self, method: str, path: str, body: object = None, timeout: float = REPLY_TIMEOUT
    ) -> W3actReply:
        for _ in range(2):
            if not self._logged_in:
                self._log_in()
            reply, location = self._send(method, path, timeout, json=body)
            if reply.status in (429, 502, 503, 504):
                fault = W3actUnanswered if reply.status == 504 else TransientError  # a proxy gave up waiting
                raise fault(f"W3ACT at {self.url} answered {reply.status}.")
            # An expired session gives a redirect. Following it would return the login form with a 200.
            if reply.status != 401 and not _is_login_page(location):
                return reply
            self._logged_in = False
        raise LoginRefused(
            f"W3ACT at {self.url} keeps asking for a login. Check the account's rights, "
            "and that the address has the scheme and host that W3ACT sets its cookie for."
        )

    def _log_in(self) -> None:
        self._session.cookies.clear()
        reply, location = self._send("POST", "/login", LOGIN_TIMEOUT, data=self._account)
        if reply.status >= 500 or reply.status == 429:
            raise TransientError(f"W3ACT at {self.url} answered {reply.status} to a login.")
        if reply.status in (400, 401, 403):
            raise LoginRefused(
                f"W3ACT at {self.url} refused the login of {self._account['email']!r}. "
                "Check the user and the password."
            )
        if reply.status >= 400 or not self._session.cookies:
            moved = f", with a redirect to {location!r}" if location else ""
            raise InputError(
                f"{self.url}/login answered {reply.status}{moved}, and gave no login. "
                "Check W3ACT's address, which usually ends in /act."
            )
        self._logged_in = True

    def _send(self, method: str, path: str, timeout: float, **content: Any) -> tuple[W3actReply, str]:
        """The reply, and where it redirects to."""
        import requests
        from urllib3.exceptions import MaxRetryError

        deadline = time.monotonic() + timeout
        try:
            with self._session.request(
                method,
                self.url + path,
                allow_redirects=False,
                stream=True,
                timeout=(CONNECT_TIMEOUT, timeout),
                **content,
            ) as response:
                body = bytearray()
                for piece in response.iter_content(2**16):
                    body += piece
                    if len(body) > MAX_REPLY:
                        raise HirselError(f"W3ACT's answer to {path} is over {MAX_REPLY // 2**20} MiB.")
                    if time.monotonic() > deadline:
                        raise requests.Timeout
                location = response.headers["Location"] if response.is_redirect else ""
                return W3actReply(response.status_code, bytes(body)), location
        except requests.RequestException as error:
            # Only failures to connect are wrapped in MaxRetryError, so only then is the request surely unsent.
            is_unsent = path == "/login" or any(isinstance(each, MaxRetryError) for each in error.args)
            raise (TransientError if is_unsent else W3actUnanswered)(
                f"Cannot reach W3ACT at {self.url} ({_root_cause(error)}). Check that it is running there."
            ) from None


def _base(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # The URL is not quoted: it may hold a password.
    if not usable or "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(f"W3ACT's address must look like {DEFAULT_URL}, with no account or query in it.")
    return parts.geturl().rstrip("/")


def _is_login_page(location: str) -> bool:
    return location.partition("?")[0].partition("#")[0].rstrip("/").rpartition("/")[2] == "login"


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error) or "it took too long"
