"""Settings of stores and the virus scanner."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from hirsel.shared.runtime.settings.readers import Readers, count, matching, path, size, yes_or_no


def _clamd(text: str) -> str:
    text = text.removeprefix("unix://").removeprefix("unix:").removeprefix("tcp://")
    expected = "a socket such as /run/clamav/clamd.ctl, or a host and port such as localhost:3310"
    matching(r"/.+|([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}", expected)(text)
    if not text.startswith("/") and not 0 < int(text.rpartition(":")[2]) < 65536:
        raise ValueError(f"expected {expected}")
    return text


@dataclass(frozen=True)
class StoresSettings:
    store_timeout: int = 60
    store_ca: Path | None = None
    hdfs_user: str | None = None
    hdfs_token: str | None = field(default=None, repr=False)
    s3_endpoint: str | None = None
    s3_region: str | None = None
    s3_access_key: str | None = field(default=None, repr=False)
    s3_secret_key: str | None = field(default=None, repr=False)
    s3_instance_role: bool = False
    clamd: str | None = None
    clamd_max_size: int = 25 * 2**20

    READERS: ClassVar[Readers] = {
        "store_timeout": count,
        "store_ca": path,
        "hdfs_user": str,
        "hdfs_token": str,
        "s3_endpoint": matching(r"https?://[^\s@?#&]+", "an endpoint such as https://s3.example.org"),
        "s3_region": matching(r"[A-Za-z0-9-]{1,63}", "a region such as eu-west-2"),
        "s3_access_key": matching(r"[!-~]+", "ASCII without spaces"),
        "s3_secret_key": str,
        "s3_instance_role": yes_or_no,
        "clamd": _clamd,
        "clamd_max_size": size,
    }
