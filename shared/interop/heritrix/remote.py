"""h3cc's crawler interface, implemented on Heritrix 3's REST API."""

import ipaddress
import json
import time
import warnings
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.auth import HTTPDigestAuth
from urllib3.exceptions import InsecureRequestWarning

from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.words import counted
from hirsel.shared.frontier.admit.w3act_targets import SeedRule, by_url
from hirsel.shared.interop.heritrix.crawler import Pending, from_xml
from hirsel.shared.web.urls import registered_domain, split

TIMEOUT = (5, 120)  # seconds: to connect, and between bytes
WHOLE_SECONDS = 600
MAX_ANSWER = 64 * 2**20
MAX_LITERAL = 60_000  # a Java class holds no string of over 65,535 bytes
_LIVE_STATES = ("RUNNING", "EMPTY", "PAUSING", "PAUSED")


def script_for(name: str, given: object) -> str:
    """A Groovy script with its arguments. They go as base64 JSON, so no value can break out of its string."""
    encoded = b64encode(json.dumps(given).encode()).decode()
    literals = ", ".join(f"'{encoded[at : at + MAX_LITERAL]}'" for at in range(0, len(encoded), MAX_LITERAL))
    reading = (
        f"given = new org.json.JSONObject(new String([{literals}].join().decodeBase64(), 'UTF-8')).toMap()"
    )
    return f"{reading}\n{files(__package__).joinpath('groovy', f'{name}.groovy').read_text()}"


class _Pinned(HTTPAdapter):
    def __init__(self, fingerprint: str) -> None:
        self._fingerprint = fingerprint
        super().__init__()

    def init_poolmanager(self, *args: Any, **options: Any) -> None:
        super().init_poolmanager(*args, assert_fingerprint=self._fingerprint, **options)


class Remote:
    def __init__(self, url: str, user: str, password: str, job: str, fingerprint: str | None = None) -> None:
        self._engine = url.rstrip("/").removesuffix("/engine") + "/engine"
        self._job = job
        self._job_path = f"/job/{quote(job, safe='')}"
        self._session = requests.Session()
        self._session.auth = HTTPDigestAuth(user, password)
        self._session.trust_env = False
        # Heritrix signs its own certificate, so another machine's usually needs its fingerprint.
        self._session.verify = not (fingerprint or _is_this_machine(urlsplit(url).hostname or ""))
        self._session.headers["Accept"] = "application/xml"
        # After a 401 to a POST, Heritrix may close the connection just as the authenticated retry is sent on it.
        self._session.headers["Connection"] = "close"
        if fingerprint:
            self._session.mount("https://", _Pinned(fingerprint))

    def close(self) -> None:
        self._session.close()

    def engine_xml(self) -> bytes:
        return self._ask("")

    def job_xml(self) -> bytes:
        return self._ask(self._job_path)

    def configuration(self) -> str:
        # Only the name is taken from its link, which behind a proxy leads to another host.
        name = urlsplit(from_xml(self.job_xml()).get("primaryConfigUrl") or "").path.rpartition("/")[2]
        return self._ask(f"{self._job_path}/jobdir/{name or 'crawler-beans.cxml'}").decode(errors="replace")

    def act(self, action: str, checkpoint: str | None = None) -> None:
        """Heritrix gives the same response whether or not it acts, so its state is checked before and after."""
        page = from_xml(self.job_xml())
        possible = page.get("availableActions") or []
        if action not in possible:
            raise InputError(
                f"Cannot {action} {self._job}, which is {page.get('statusDescription')!r}. "
                f"It can take: {', '.join(possible) or 'no action'}."
            )
        self._ask(self._job_path, {"action": action} | ({"checkpoint": checkpoint} if checkpoint else {}))
        if action in ("build", "launch") and not from_xml(self.job_xml()).get("crawlControllerState"):
            raise HirselError(
                f"Heritrix could not {action} {self._job}. `job-info` shows the end of its log."
            )

    def surt_scope(self) -> list[str]:
        return sorted(self._run("describe")["surts"])

    def decide_rules(self) -> list[str]:
        return list(self._run("describe")["rules"])

    def metadata(self) -> dict[str, Any]:
        return dict(self._run("describe")["metadata"])

    def pending(self, url: str | None, limit: int) -> list[Pending]:
        return [Pending(*row) for row in self._run("frontier", url=url, limit=limit)["pending"]]

    def url_status(self, url: str, limit: int) -> dict[str, Any]:
        return self._run("frontier", url=url, limit=limit, status=True)

    def sync(self, rules: Sequence[SeedRule]) -> list[str]:
        given = [rule._asdict() | {"domain": _domain_of(rule.url)} for rule in by_url(rules).values()]
        result = self._run("sync", seeds=given)
        lines = [
            f"Applied the settings of {counted(len(given) - len(result['refused']), 'seed')} to {self._job}."
        ]
        lines += [f"Heritrix cannot read the seed {url}." for url in result["refused"]]
        if not result["quotas"]:
            lines.append(
                "The job has no QuotaEnforcer bean, so depths have no effect. Add one to its fetch chain."
            )
        return lines

    def _run(self, name: str, **given: object) -> dict[str, Any]:
        if from_xml(self.job_xml()).get("crawlControllerState") not in _LIVE_STATES:
            raise InputError(f"The job {self._job} is neither running nor paused. Launch it first.")
        form = {"engine": "groovy", "script": script_for(name, given)}
        reply = from_xml(self._ask(f"{self._job_path}/script", form))
        try:
            if not reply.get("exception"):  # a script that fails is answered with 200 too
                return dict(json.loads(reply.get("rawOutput") or ""))
        except ValueError:
            pass
        raise HirselError(
            f"The script failed in Heritrix: {str(reply.get('exception') or 'no answer')[:1000]}"
        )

    def _ask(self, path: str, form: dict[str, str] | None = None) -> bytes:
        url, method = self._engine + path, "POST" if form else "GET"
        try:
            with (
                warnings.catch_warnings(action="ignore", category=InsecureRequestWarning),
                self._session.request(
                    method, url, data=form, timeout=TIMEOUT, allow_redirects=False, stream=True
                ) as response,
            ):
                self._check(response.status_code, path, acted=bool(form and "action" in form))
                return _read(response)
        except requests.RequestException as error:
            cause = str(getattr(error.args[0], "reason", error) if error.args else error).rpartition(">: ")[2]
            if isinstance(error, requests.exceptions.SSLError) and self._session.verify:
                raise HirselError(
                    f"The certificate of {self._engine} cannot be verified, so nothing was sent."
                    " Give its SHA-256 with --fingerprint. `keytool -list` shows it, on Heritrix's keystore."
                ) from None
            raise HirselError(
                f"Cannot reach Heritrix at {self._engine} ({cause}). Check the host, port and fingerprint."
            ) from None

    def _check(self, status: int, path: str, *, acted: bool) -> None:
        if status == 401:
            raise InputError("Heritrix refused the user name or password. Check -u and -p.")
        if status == 404 and path == self._job_path:
            raise InputError(f"Heritrix has no job called {self._job!r}. `list-jobs` shows its jobs.")
        if status != 200 and not (acted and status == 303):
            raise HirselError(f"{self._engine}{path} answered {status}. Check that it is Heritrix 3.")


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _read(response: requests.Response) -> bytes:
    body, deadline = bytearray(), time.monotonic() + WHOLE_SECONDS
    for piece in response.iter_content(65_536):
        body += piece
        if len(body) > MAX_ANSWER or time.monotonic() > deadline:
            raise HirselError(
                f"Heritrix's answer is over {MAX_ANSWER:,} bytes or {WHOLE_SECONDS} s. Lower -l."
            )
    return bytes(body)


def _domain_of(url: str) -> str:
    """The host less its www, unless that would leave a public suffix, as of www.gov.uk."""
    host = split(url).host
    return host if registered_domain(host) == host else host.removeprefix("www.")
