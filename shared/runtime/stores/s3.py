"""A store in an S3 bucket.

An upload is atomic, so a file is written straight to its final key. Object Lock would keep a temporary copy for
ever, and not every server can copy a large object.
"""

import base64
import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from botocore.exceptions import BotoCoreError, ClientError, SSLError

from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.settings import StoresSettings
from hirsel.shared.runtime.stores.errors import InColdStorage, Mismatch, NotStored
from hirsel.shared.runtime.stores.s3_client import s3_client
from hirsel.shared.runtime.stores.store import Store, StoreEntry, Upload, incoming_for

PART = 8 * 2**20
MOST_PARTS = 10_000

_NO_KEY = ("404", "NoSuchKey", "NotFound")
_NO_CONDITIONS = ("501", "NotImplemented", "InvalidArgument", "InvalidRequest")
_GIVE_CREDENTIALS = Remedy(
    Action.SET_SETTING,
    "HIRSEL_S3_ACCESS_KEY and HIRSEL_S3_SECRET_KEY, "
    "or HIRSEL_S3_INSTANCE_ROLE=yes to use this machine's role",
)


class S3Store(Store):
    def __init__(
        self, bucket: str, root: str, endpoint: str | None, region: str | None, settings: StoresSettings
    ) -> None:
        options = {name: value for name, value in (("endpoint", endpoint), ("region", region)) if value}
        query = f"?{urlencode(options, safe=':/')}" if options else ""
        self.address = f"s3://{bucket}{quote(root.rstrip('/'))}{query}"
        self.root = root
        self._bucket, self._endpoint, self._region, self._settings = bucket, endpoint, region, settings
        self._client: Any = None
        self._lock = threading.Lock()

    def url_of(self, key: str) -> str:
        start = f"{self._endpoint.rstrip('/')}/" if self._endpoint else "s3://"
        return f"{start}{self._bucket}{quote(self.path_of(key))}"

    @property
    def _s3(self) -> Any:
        with self._lock:
            self._client = self._client or s3_client(self._endpoint, self._region, self._settings)
        if self._client is None:
            raise self._away("there are no credentials", _GIVE_CREDENTIALS)
        return self._client

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self.path_of(key)[1:]}

    @contextmanager
    def _faults(self) -> Iterator[None]:
        # Only the error's code is passed on: its text may hold the access key.
        try:
            yield
        except ClientError as error:
            if _code(error) == "InvalidObjectState":
                raise InColdStorage(
                    f"A file in {self.address} is in cold storage. Recall it first."
                ) from None
            hint = ". Check the keys and their rights" if _status(error) in (401, 403) else ""
            raise self._away(f"it answered {_code(error)} to {error.operation_name}{hint}") from None
        except SSLError:
            raise self._away(
                "its certificate is not trusted", Remedy(Action.CHECK_SETTING, "HIRSEL_STORE_CA")
            ) from None
        except (BotoCoreError, OSError, urllib3.exceptions.HTTPError) as error:
            raise self._away(f"it cannot be reached ({type(error).__name__})") from None

    def _exists(self) -> bool:
        with _unless(*_NO_KEY, "NoSuchBucket"):
            self._s3.list_objects_v2(Bucket=self._bucket, Prefix=self._object("")["Key"], MaxKeys=1)
            return True
        return False

    def _create(self) -> None:
        region = self._s3.meta.region_name
        where = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        with _unless("BucketAlreadyOwnedByYou"):
            self._s3.create_bucket(Bucket=self._bucket, **where)

    def _size(self, key: str) -> int | None:
        with _unless(*_NO_KEY, "NoSuchBucket"):
            return int(self._s3.head_object(**self._object(key))["ContentLength"])
        return None

    def _entries(self, folder: str) -> Iterator[StoreEntry]:
        prefix = self._object(folder and f"{folder}/")["Key"]
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
            for found in page.get("Contents", ()):
                if not found["Key"].endswith("/"):  # a folder marker, which some tools create
                    yield StoreEntry(f"/{found['Key']}".removeprefix(self.path_of("")), found["Size"])

    def _open(self, key: str, first: int, length: int) -> tuple[Callable[[int], bytes], Callable[[], None]]:
        with _unless(*_NO_KEY):
            answer = self._s3.get_object(**self._object(key), Range=f"bytes={first}-{first + length - 1}")
            if first and not answer.get("ContentRange", "").startswith(f"bytes {first}-"):
                answer["Body"].close()
                raise self._away("it sent other bytes than were asked for. A proxy may be dropping Range")
            return answer["Body"].read, answer["Body"].close
        raise self._not_stored(key)

    def _place(self, upload: Upload) -> bool:
        key = upload.key

        def pieces() -> Iterator[bytes]:
            yield from upload.pieces
            upload.require_unchanged()

        with self._faults():
            if not self._write(key, pieces(), upload.size, replace=upload.replace):
                return False
        try:
            self._read_back(key, key, upload.sent)
        except NotStored:
            raise self._away(f"{key} cannot be read back yet") from None
        except Mismatch:
            self.delete(key)
            raise
        return True

    def _write(self, key: str, pieces: Iterable[bytes], size: int, *, replace: bool = False) -> bool:
        upload = self._object(key)
        if size <= PART:
            return self._finish(
                key, partial(self._s3.put_object, **upload, **_body(b"".join(pieces))), replace
            )
        upload["UploadId"] = self._s3.create_multipart_upload(**upload)["UploadId"]
        finished = False
        try:
            parts = [
                {"PartNumber": n, "ETag": self._s3.upload_part(**upload, PartNumber=n, **_body(part))["ETag"]}
                for n, part in enumerate(_parts(pieces, max(PART, -(-size // MOST_PARTS))), 1)
            ]
            complete = partial(self._s3.complete_multipart_upload, **upload, MultipartUpload={"Parts": parts})
            finished = self._finish(key, complete, replace)
        finally:
            if not finished:
                with suppress(BotoCoreError, ClientError):
                    self._s3.abort_multipart_upload(**upload)
        return finished

    def _finish(self, key: str, request: Callable[..., object], replace: bool) -> bool:
        """Sends the request that completes an upload. False if the key already exists."""
        if not replace:
            # Check first for servers that lack If-None-Match. On those, only a brief race remains.
            if self._size(key) is not None:
                return False
            try:
                request(IfNoneMatch="*")
            except ClientError as error:
                if _status(error) == 412:
                    return False
                if _code(error) not in _NO_CONDITIONS:
                    raise
            else:
                return True
        request()
        return True

    def _delete(self, key: str) -> None:
        self._s3.delete_object(**self._object(key))

    def _sweep(self, key: str) -> None:
        with self._faults():
            for entry in list(self._entries(incoming_for(key))):  # no upload will finish these
                self._delete(entry.key)
            self._abort_uploads(key)

    def _abort_uploads(self, key: str) -> None:
        """Aborts unfinished multipart uploads, whose parts show in no listing but are still billed."""
        name = self._object(key)["Key"]
        with _unless("NotImplemented", "AccessDenied"):
            for each in self._s3.list_multipart_uploads(Bucket=self._bucket, Prefix=name).get("Uploads", ()):
                if each["Key"] == name:
                    with _unless("NoSuchUpload"):
                        self._s3.abort_multipart_upload(**self._object(key), UploadId=each["UploadId"])


def _body(content: bytes | bytearray) -> dict[str, object]:
    """An upload's body and checksum. Object Lock requires a checksum, and every vendor supports MD5."""
    digest = hashlib.md5(content, usedforsecurity=False).digest()
    return {"Body": content, "ContentMD5": base64.b64encode(digest).decode()}


def _parts(pieces: Iterable[bytes], size: int) -> Iterator[bytearray]:
    """Regroups the pieces into parts of exactly `size` (except the last), as some servers demand."""
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        while len(waiting) >= size:
            yield waiting[:size]
            del waiting[:size]
    if waiting:
        yield waiting


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", "an error"))[:60]


def _status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def _unless(*codes: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if _code(error) not in codes:
            raise
