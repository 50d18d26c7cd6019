"""Keeps an HDFS delegation token valid.

A token expires after a day unless it is renewed, and after a week in any case. Renewing or replacing it takes the
user's own login: the NameNode does not accept the token for that.
"""

import base64
import json
import logging
import math
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import requests

from hirsel.shared.runtime.settings import StoresSettings

LONGEST_REST = 3600.0
REST_AFTER_FAILURE = 60.0
_SHORTEST_REST = 0.5
_TIMEOUT = 10

log = logging.getLogger(__name__)


class _Refused(Exception):
    """The NameNode would not renew or issue a token. The message never includes a token."""


class DelegationToken(requests.auth.AuthBase):
    """Signs each request, and first renews or replaces the token if that is due. Safe between threads."""

    def __init__(self, token: str, urls: Sequence[str], user: str | None, settings: StoresSettings) -> None:
        self._token, self._urls, self._user, self._ca = token, urls, user, settings.store_ca
        self._secrets = [token]
        self._expiry = 0.0  # on the NameNode's clock
        self._due_at = self._tried_at = -math.inf
        self._lock = threading.Lock()
        self.trouble = ""  # why the last renewal failed, if it did

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        with self._lock:
            if time.time() >= self._due_at:
                self._tried_at = time.time()
                self._due_at = self._tried_at + self._keep_alive()
        if "delegation=" not in str(request.url).partition("?")[2]:  # a redirect to a DataNode already has it
            request.prepare_url(request.url, {"delegation": self._token})
        return request

    def renew_soon(self) -> None:
        """Call when the server rejects the token. Brings its renewal forward, unless that was just tried."""
        self._due_at = min(self._due_at, self._tried_at + REST_AFTER_FAILURE)

    def masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "…")
        return text

    def _keep_alive(self) -> float:
        """Renews or replaces the token, and returns the seconds until that is due again."""
        try:
            if not self._renew():
                self._replace()
        except _Refused as refusal:
            if self.trouble != (trouble := self.masked(str(refusal))[:300]):
                log.warning("The HDFS token was not renewed, so it may lapse: %s.", trouble)
            self.trouble = trouble
            return REST_AFTER_FAILURE
        self.trouble = ""
        return min(max((self._expiry - time.time()) / 2, _SHORTEST_REST), LONGEST_REST)

    def _renew(self) -> bool:
        """False if the token was not extended: it has expired, is at its maximum age, or has another renewer."""
        before = self._expiry
        with suppress(_Refused, KeyError, TypeError, ValueError):
            self._expiry = (
                float(self._ask("PUT", op="RENEWDELEGATIONTOKEN", token=self._token)["long"]) / 1000
            )
        return self._expiry > before

    def _replace(self) -> None:
        try:
            fresh = str(self._ask("GET", op="GETDELEGATIONTOKEN")["Token"]["urlString"])
        except (KeyError, TypeError):
            raise _Refused("the server gave no new one") from None
        # Refuse a token for another user, or whoever has a Kerberos ticket here would own the archive's files.
        if not owner_of(fresh) or owner_of(fresh) != owner_of(self._token):
            raise _Refused(f"it is {owner_of(self._token)}'s, and the login here is {owner_of(fresh)}'s")
        self._token, self._expiry = fresh, 0.0
        self._secrets = [self._secrets[0], self._secrets[-1], fresh]
        if not self._renew():  # renewing also tells us when it expires
            self._expiry = time.time() + 2 * LONGEST_REST

    def _ask(self, method: str, **query: str) -> Any:
        """Sends a request to each NameNode until one answers, since any of them may be the active one."""
        refusals = []
        for url in self._urls:
            try:
                answer = json.loads(self._send(method, f"{url}/webhdfs/v1/", query))
                if "RemoteException" not in answer:
                    return answer
                refusals.append(f"{url} answered {answer['RemoteException']['exception']}")
            except (ValueError, KeyError, TypeError):
                refusals.append(f"{url} did not accept the login")
            except _Refused as refusal:
                refusals.append(str(refusal))
            except (OSError, subprocess.SubprocessError):
                refusals.append(f"{url} does not answer")
        raise _Refused("; ".join(dict.fromkeys(refusals)))

    def _send(self, method: str, url: str, query: dict[str, str]) -> bytes:
        with requests.Session() as session:
            session.trust_env = False
            answer = session.request(
                method,
                url,
                params={"user.name": self._user, **query},
                verify=str(self._ca) if self._ca else True,
                timeout=_TIMEOUT,
                allow_redirects=False,
            )
        if "negotiate" not in answer.headers.get("WWW-Authenticate", "").lower():
            return answer.content
        return self._with_kerberos(method, str(requests.Request(method, url, params=query).prepare().url))

    def _with_kerberos(self, method: str, url: str) -> bytes:
        """Sends a Kerberos request through curl, as Python's Kerberos libraries need a compiler to install."""
        command = [
            "curl",
            "--disable",
            "--silent",
            "--globoff",
            "--noproxy",
            "*",
            "--negotiate",
            "--user",
            ":",
        ]
        command += ["--request", method, "--config", "-", *(["--cacert", str(self._ca)] if self._ca else [])]
        try:
            # The URL holds the token, so it stays off the command line, which other users can see.
            done = subprocess.run(
                command, input=f'url = "{url}"'.encode(), capture_output=True, timeout=_TIMEOUT, check=True
            )
        except FileNotFoundError:
            raise _Refused("Kerberos is spoken through curl, which is not installed") from None
        return done.stdout


def owner_of(token: str) -> str | None:
    """The token's owner. A token starts with a length, a version byte, and the owner's length-prefixed name."""
    with suppress(ValueError, IndexError):
        _, rest = _length_and_rest(base64.urlsafe_b64decode(token + "=="))
        length, rest = _length_and_rest(rest[1:])
        name = rest[:length].decode()
        return name if name.isprintable() else None
    return None


def _length_and_rest(data: bytes) -> tuple[int, bytes]:
    """Hadoop's VInt: under 128 it is one byte, and otherwise that byte says how many follow."""
    if data[0] < 128:
        return data[0], data[1:]
    end = 1 + 144 - data[0]
    return int.from_bytes(data[1:end]), data[end:]
