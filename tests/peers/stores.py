"""Real HDFS and real S3, on loopback."""

import getpass
import json
import os
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hirsel.shared.runtime.settings import load_settings
from hirsel.shared.runtime.stores import StoreAway, open_store
from tests.peers.programs import JAVA, installed, serving
from tests.support.ports import free_port
from tests.support.waiting import eventually

KEYS = {"HIRSEL_S3_ACCESS_KEY": "AKIDOFTHETEST", "HIRSEL_S3_SECRET_KEY": "secret-of-the-test"}


class Peer(NamedTuple):
    pattern: str
    port: int
    folder: Path
    env: dict

    def address(self, path, port=None):
        return self.pattern.format(path=path, port=port or self.port)

    def open(self, path, port=None):
        return open_store(self.address(path, port), load_settings(self.folder, self.env))


@contextmanager
def hdfs(folder):
    port = free_port()
    command = [*JAVA, "-cp", f"{installed('hdfs')}/*", Path(__file__).with_name("MiniHdfs.java"), port]
    with serving(command, folder, port):
        eventually((folder / "ready").exists, 180)
        yield Peer(f"webhdfs://{getpass.getuser()}@127.0.0.1:{{port}}/{{path}}", port, folder, {})


@contextmanager
def s3(folder):
    credentials = dict(zip(("accessKey", "secretKey"), KEYS.values(), strict=True))
    identity = {"name": "test", "credentials": [credentials], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    options = {name: free_port() for name in names} | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 2000,
        "volume.max": 100,
        "volume.minFreeSpace": "100MiB",
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    weed = installed("seaweedfs") / "bin" / "weed"
    port = options["s3.port"]
    with serving([weed, "server", *(f"-{name}={value}" for name, value in options.items())], folder, port):
        peer = Peer("s3://archive/{path}?endpoint=http://127.0.0.1:{port}", port, folder, KEYS)

        def takes_files():
            with suppress(StoreAway):
                peer.open("first").create()
                return peer.open("first").put(uuid.uuid4().hex, os.urandom(5000))

        eventually(takes_files, 120)
        yield peer
