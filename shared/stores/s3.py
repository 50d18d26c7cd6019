"""A store in an S3 bucket. S3 has no rename, so the server copies, and that copy is read back too."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from botocore.exceptions import BotoCoreError, ClientError, SSLError

from shared.settings.stores import StoresSettings
from shared.stores.s3_client import s3_client
from shared.stores.store import Entry, Store

PART = 8 * 2**20
COPIED_PART = 2**29  # S3 copies at most 5 GB in one request
MOST_PARTS = 10_000

_NO_KEY = ("404", "NoSuchKey", "NotFound")
_NO_CREDENTIALS = (
    "there are no credentials. Set HIRSEL_S3_ACCESS_KEY and HIRSEL_S3_SECRET_KEY, "
    "or HIRSEL_S3_INSTANCE_ROLE=yes to use this machine's role"
)

Part = Callable[[dict[str, Any]], str]  # sends one, given the arguments that name it, and returns its ETag


class S3Store(Store):
    _rename_copies = True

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
            raise self._away(_NO_CREDENTIALS)
        return self._client

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self.path_of(key)[1:]}

    @contextmanager
    def _faults(self) -> Iterator[None]:
        # Only the error's code is passed on: its text may hold the access key.
        try:
            yield
        except ClientError as error:
            hint = ". Check the keys and their rights" if _status(error) in (401, 403) else ""
            raise self._away(f"it answered {_code(error)} to {error.operation_name}{hint}") from None
        except SSLError:
            raise self._away("its certificate is not trusted. See HIRSEL_STORE_CA") from None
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

    def _entries(self, folder: str) -> Iterator[Entry]:
        prefix = self._object(folder and f"{folder}/")["Key"]
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
            for found in page.get("Contents", ()):
                if not found["Key"].endswith("/"):  # as some tools mark a folder
                    yield Entry(f"/{found['Key']}".removeprefix(self.path_of("")), found["Size"])

    def _open(self, key: str, first: int, length: int) -> tuple[Callable[[int], bytes], Callable[[], None]]:
        with _unless(*_NO_KEY):
            answer = self._s3.get_object(**self._object(key), Range=f"bytes={first}-{first + length - 1}")
            if first and not answer.get("ContentRange", "").startswith(f"bytes {first}-"):
                answer["Body"].close()
                raise self._away("it sent other bytes than were asked for. A proxy may be dropping Range")
            return answer["Body"].read, answer["Body"].close
        raise self._not_stored(key)

    def _write(self, key: str, pieces: Iterable[bytes], size: int) -> None:
        if size <= PART:
            self._s3.put_object(**self._object(key), Body=b"".join(pieces))
            return

        def part(body: bytearray) -> Part:
            return lambda named: self._s3.upload_part(**named, Body=body)["ETag"]

        self._in_parts(key, map(part, _joined(pieces, max(PART, -(-size // MOST_PARTS)))), {})

    def _rename(self, old: str, new: str) -> bool:
        if (size := self._size(old)) is None:
            raise self._not_stored(old)
        # The look is for servers that ignore the condition, which leaves them only a moment's race.
        if self._size(new) is not None:
            return False
        try:
            try:
                self._copy(old, new, size, {"IfNoneMatch": "*"})
            except ClientError as error:
                if _code(error) != "NotImplemented":
                    raise
                self._copy(old, new, size, {})
        except ClientError as error:
            if _status(error) == 412:
                return False
            if _code(error) in (*_NO_KEY, "NoSuchUpload"):
                raise self._not_stored(old) from None
            raise
        return True

    def _copy(self, old: str, new: str, size: int, condition: dict[str, str]) -> None:
        source = self._object(old)
        if size <= COPIED_PART:
            self._s3.copy_object(**self._object(new), CopySource=source, **condition)
            return
        step = max(COPIED_PART, -(-size // MOST_PARTS))

        def part(first: int) -> Part:
            stretch = {
                "CopySource": source,
                "CopySourceRange": f"bytes={first}-{min(first + step, size) - 1}",
            }
            return lambda named: self._s3.upload_part_copy(**named, **stretch)["CopyPartResult"]["ETag"]

        self._in_parts(new, map(part, range(0, size, step)), condition)

    def _in_parts(self, key: str, parts: Iterable[Part], condition: dict[str, str]) -> None:
        upload = self._object(key)
        upload["UploadId"] = self._s3.create_multipart_upload(**upload)["UploadId"]
        try:
            sent = [
                {"PartNumber": number, "ETag": send(upload | {"PartNumber": number})}
                for number, send in enumerate(parts, 1)
            ]
            self._s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": sent}, **condition)
        except BaseException:
            with suppress(BotoCoreError, ClientError):
                self._s3.abort_multipart_upload(**upload)
            raise

    def _delete(self, key: str) -> None:
        self._s3.delete_object(**self._object(key))

    def _prune(self, folder: str) -> None:
        """S3 has no folders."""

    def _sweep(self, incoming: str, key: str) -> None:
        with self._faults():
            for entry in list(self._entries(incoming)):
                self._delete(entry.key)
            self._abort_uploads(f"{incoming}/")
            self._abort_uploads(key)

    def _abort_uploads(self, start: str) -> None:
        """The parts of a killed upload are in no listing, yet are paid for."""
        prefix = self._object(start)["Key"]
        with _unless("NotImplemented", "AccessDenied"):
            listed = self._s3.list_multipart_uploads(Bucket=self._bucket, Prefix=prefix)
            for each in listed.get("Uploads", ()):
                if each["Key"] == prefix or (prefix.endswith("/") and each["Key"].startswith(prefix)):
                    with _unless("NoSuchUpload"):
                        self._s3.abort_multipart_upload(
                            Bucket=self._bucket, Key=each["Key"], UploadId=each["UploadId"]
                        )


def _joined(pieces: Iterable[bytes], least: int) -> Iterator[bytearray]:
    part = bytearray()
    for piece in pieces:
        part += piece
        if len(part) >= least:
            yield part
            part = bytearray()
    if part:
        yield part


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
