"""A store in HDFS, reached by WebHDFS or HttpFS."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from posixpath import dirname
from urllib.parse import quote, urlencode

import requests
import urllib3
from hdfs import Client, HdfsError

from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.settings import StoresSettings
from hirsel.shared.runtime.stores.hdfs_tokens import DelegationToken
from hirsel.shared.runtime.stores.store import FileSystemStore, StoreEntry, incoming_for

CONNECT_SECONDS = 5

# Matched by the exception's name, since HDFS sends most faults with status 403.
_NOT_THERE = ("FileNotFoundException",)
_BAD_TOKEN = ("InvalidToken", "SecurityException", None)  # a 401 comes with no name
_NOT_WEBHDFS = "its answer is not WebHDFS. Check the port, and that server's log"


class _Client(Client):  # type: ignore[misc]
    def resolve(self, hdfs_path: str) -> str:
        """Skips the library's expansion: our paths are absolute, and `#LATEST` in them is literal."""
        return hdfs_path


class HdfsStore(FileSystemStore):
    def __init__(
        self, scheme: str, hosts: Sequence[str], root: str, user: str | None, settings: StoresSettings
    ) -> None:
        logging.getLogger("hdfs").setLevel(logging.CRITICAL)  # it logs each call, and whole error pages
        who = f"{quote(user, safe='')}@" if user else ""
        self.address = f"{'s' * (scheme == 'https')}webhdfs://{who}{','.join(hosts)}{quote(root)}"
        self.root = root
        self._base = f"{scheme}://{hosts[0]}/webhdfs/v1"
        self._user = {"user.name": user} if user else {}
        urls, token = [f"{scheme}://{host}" for host in hosts], settings.hdfs_token
        self._token = DelegationToken(token, urls, user, settings) if token else None
        session = requests.Session()
        session.auth, session.params = self._token, {} if token else self._user
        session.headers["Accept-Encoding"] = "identity"
        session.trust_env = False  # a proxy meant for crawling must not see the token
        session.verify = str(settings.store_ca) if settings.store_ca else True
        self._client = _Client(
            ";".join(urls), timeout=(CONNECT_SECONDS, settings.store_timeout), session=session
        )

    def url_of(self, key: str) -> str:
        return f"{self._base}{quote(self.path_of(key))}?{urlencode(self._user | {'op': 'OPEN'})}"

    @contextmanager
    def _faults(self) -> Iterator[None]:
        # No error is chained, since its text may hold a URL with the token.
        try:
            yield
        except HdfsError as error:
            kind = getattr(error, "exception", None)
            if isinstance(error.message, bytes):  # such as an error page
                raise self._away(_NOT_WEBHDFS) from None
            said = self._without_token(str(error.message).strip().partition("\n")[0])[:300]
            if self._token and kind in _BAD_TOKEN:
                self._token.renew_soon()
                why = f" It could not be renewed: {self._token.trouble}." if self._token.trouble else ""
                said = f"{kind}: {said.rstrip('.')}.{why}"
                raise self._away(said, Remedy(Action.RENEW_HDFS_TOKEN)) from None
            raise self._away(f"{kind}: {said}" if kind else said) from None
        except requests.exceptions.SSLError:
            raise self._away(
                "its certificate is not trusted", Remedy(Action.CHECK_SETTING, "HIRSEL_STORE_CA")
            ) from None
        except (requests.JSONDecodeError, KeyError, TypeError):
            raise self._away(_NOT_WEBHDFS) from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            host = re.search(r"host='([^']+)', port=(\d+)", str(error))  # it may be a DataNode
            who = f"{host[1]}:{host[2]}" if host else "it"
            raise self._away(f"{who} does not answer ({type(error).__name__})") from None

    def _without_token(self, text: str) -> str:
        text = re.sub(r"delegation=[^&\s]*", "delegation=…", text)
        return self._token.masked(text) if self._token else text

    def _status(self, path: str) -> dict[str, int | str] | None:
        with _unless_not_there():  # `strict=False` would report a failing NameNode as a missing file
            return dict(self._client.status(path))
        return None

    def _exists(self) -> bool:
        return (self._status(self.root) or {}).get("type") == "DIRECTORY"

    def _create(self) -> None:
        self._client.makedirs(self.root)

    def _size(self, key: str) -> int | None:
        status = self._status(self.path_of(key))
        return int(status["length"]) if status and status["type"] == "FILE" else None

    def _entries(self, folder: str) -> Iterator[StoreEntry]:
        listed = []
        with _unless_not_there():
            answer = self._client._list_status(self.path_of(folder)).json()  # `list` makes two requests
            listed = answer["FileStatuses"]["FileStatus"]
        for status in listed:
            key = f"{folder}/{status['pathSuffix']}".lstrip("/")
            if status["type"] == "DIRECTORY":
                yield from self._entries(key)
            elif status["type"] == "FILE" and status["pathSuffix"]:  # a file lists itself, with no name
                yield StoreEntry(key, status["length"])

    def _open(self, key: str, first: int, length: int) -> tuple[Callable[[int], bytes], Callable[[], None]]:
        held = ExitStack()
        with _unless_not_there():
            body = held.enter_context(self._client.read(self.path_of(key), offset=first, length=length))
            return body.read, held.close
        raise self._not_stored(key)

    def _write(self, key: str, pieces: Iterable[bytes], size: int) -> None:
        # `Client.write` cannot set SYNC_BLOCK, without which DataNodes reply before the data is on disk.
        path = self.path_of(key)
        self._client.makedirs(dirname(path))
        redirect = self._client._create(path, overwrite=False, createflag="create,sync_block")
        answer = self._client._request("PUT", redirect.headers["location"], data=iter(pieces))
        if answer.status_code not in (200, 201):
            fault = answer.json()["RemoteException"]
            raise HdfsError(fault["message"], exception=fault["exception"])

    def _rename(self, old: str, new: str) -> bool:
        source, target = self.path_of(old), self.path_of(new)
        if (self._status(target) or {}).get("type") == "DIRECTORY":  # HDFS would move the file into it
            raise self._away(f"{new} is a folder")
        with _unless_not_there():
            answer = self._client._rename(source, destination=target)
            if answer.json()["boolean"]:  # a failed rename has status 200 too
                return True
        if self._size(new) is not None:
            return False
        raise self._not_stored(old)

    def _rename_over(self, old: str, new: str) -> None:
        self._client._rename(self.path_of(old), destination=self.path_of(new), renameoptions="OVERWRITE")

    def _delete(self, key: str) -> None:
        with _unless_not_there():
            self._client.delete(self.path_of(key))

    def _prune(self, folder: str) -> None:
        with self._faults(), suppress(HdfsError):
            self._client.delete(self.path_of(folder))

    def _sweep(self, key: str) -> None:
        with self._faults(), _unless_not_there():
            self._client.delete(self.path_of(incoming_for(key)), recursive=True)


@contextmanager
def _unless_not_there() -> Iterator[None]:
    try:
        yield
    except HdfsError as error:
        if getattr(error, "exception", None) not in _NOT_THERE:
            raise
