"""Stores, the whole preservation chain, replay and audit, against real HDFS and real S3."""

import hashlib
import json
import tarfile
import uuid
from contextlib import suppress

import bagit
import pytest

from hirsel.shared.runtime.settings import load_settings
from hirsel.shared.runtime.stores import StoreAway, open_store
from hirsel.shared.runtime.stores.audit import audit
from tests.hirsel.replay.conftest import pywb  # noqa: F401
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.peers import stores
from tests.peers.s3_makers import like_amazon_with_object_lock, like_glacier, like_google, stand_in_for
from tests.shared.runtime.stores.contract import LARGE, Contract, flipped, keys_in
from tests.shared.runtime.stores.moving import follow_the_move
from tests.support.in_process import InProcess
from tests.support.quickly import patiently, team
from tests.support.relay import Relay

pytestmark = [pytest.mark.peers, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def real_hdfs(tmp_path_factory):
    with stores.hdfs(tmp_path_factory.mktemp("hdfs")) as peer:
        yield peer


@pytest.fixture(scope="module")
def real_s3(tmp_path_factory):
    with stores.s3(tmp_path_factory.mktemp("s3")) as peer:
        yield peer


def _holds(path, content):
    with suppress(FileNotFoundError):  # other tests' blocks are deleted in the background
        return path.read_bytes() == content


class OnAPeer(Contract):
    @pytest.fixture
    def env(self, peer):
        return peer.env

    @pytest.fixture
    def store(self, peer):
        store = peer.open(f"the store/{uuid.uuid4().hex}")
        store.create()
        return store

    def test_the_chain_replay_and_audit(self, peer, store, hirsel, web, tmp_path, pywb):  # noqa: F811
        hirsel.env |= peer.env
        site = web.site()
        original = follow_the_move(hirsel, site, store.address)

        sips = [entry.key for entry in store.entries("sips")]
        assert len(sips) == 2
        for key in sips:
            with store.as_file(key) as file, tarfile.open(fileobj=file) as archive:
                archive.extractall(tmp_path / "bags", filter="data")
        assert [bagit.Bag(str(bag)).validate() for bag in (tmp_path / "bags").iterdir()] == [True, True]
        hits = len(site.hits)
        with serve_command(hirsel, "--no-agents") as (_, said), client_of(said["Replay"]) as replay:
            for when in ("2000", "2100"):  # the response, and then its revisit
                path = f"/{when}id_/{site.url('/a')}"
                patiently(lambda path=path: replay.get(path, follow_redirects=True).is_success)
                assert replay.get(path, follow_redirects=True).content == original.payload
        assert len(site.hits) == hits

        key = f"warcs/job/{original.path.name}"
        damaged = flipped(store.read(key), original.offset + 200)
        store.delete(key)
        store.put(key, damaged)
        store.delete(sips[0])
        store.put("stray", b"")
        result = json.loads(hirsel.run("audit", "--store", store.address, "--json", status=1).stdout)
        named = [[each["path"] for each in result[kind]] for kind in ("changed", "missing", "unknown")]
        assert named == [[key], [sips[0]], ["stray"]]
        assert [each["url"] for each in result["orphaned_revisits"]] == [site.url("/a")]
        written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        assert not any(secret.encode() in written for secret in peer.env.values())

    def test_preserve_mends_what_audit_finds(self, peer, store, laptop, web):
        laptop.env |= peer.env
        site = web.site()
        site.page("/")
        laptop.crawl([site.url()])
        laptop.run("preserve", "job", "--store", store.address)
        whole = {key: store.read(key) for key in keys_in(store)}
        for key, content in whole.items():
            store.delete(key)
            store.put(key, flipped(content, len(content) // 2))
        laptop.run("audit", "--store", store.address, status=1)
        laptop.run("preserve", "job")
        assert {key: store.read(key) for key in keys_in(store)} == whole

    def test_the_chain_waits_for_a_store_that_is_away(self, peer, laptop, web):
        laptop.env |= peer.env
        site = web.site()
        site.page("/")
        laptop.crawl([site.url()])
        with Relay(f"http://127.0.0.1:{peer.port}") as relay:
            address = peer.address(uuid.uuid4().hex, relay.port)
            laptop.env["HIRSEL_STORE"] = address
            laptop.run("preserve", "job", "--delete-local", "--detach")
            relay.cut()
            with team(laptop):
                patiently(lambda: "cannot be used" in laptop.run("preserve", "--status").stdout)
                assert list(laptop.settings.dir.rglob("*.warc.gz"))
                relay.mend()
                patiently(lambda: laptop.query("SELECT stage FROM packages")[0].stage == "done")
                patiently(lambda: not list(laptop.settings.dir.rglob("*.warc.gz")))
            laptop.run("audit", "--store", address)


class TestHdfs(OnAPeer):
    @pytest.fixture
    def peer(self, real_hdfs):
        return real_hdfs

    def leftovers(self, store):
        return [path for path, _, _ in store._client.walk(store.root) if ".incoming" in path]

    def test_audit_names_a_file_whose_block_has_rotted(self, peer, store):
        content = uuid.uuid4().bytes * 1001
        stored = store.put("logs/job/log.zip", content)
        store.put("manifests/job/one.sha512", f"{stored.sha512}  {stored.key}\n".encode())
        blocks = (path for path in peer.folder.rglob("blk_*") if path.suffix != ".meta")
        (block,) = (path for path in blocks if _holds(path, content))
        block.write_bytes(flipped(content, 5000))
        assert [each.path for each in audit(store, {}).unreadable] == [stored.key]

    def test_preserve_mends_a_warc_whose_block_has_rotted(self, peer, store, laptop, web):
        site = web.site()
        site.page("/")
        laptop.crawl([site.url()])
        laptop.run("preserve", "job", "--store", store.address)
        (key,) = (entry.key for entry in store.entries("warcs"))
        content = store.read(key)
        blocks = (path for path in peer.folder.rglob("blk_*") if path.suffix != ".meta")
        (block,) = (path for path in blocks if _holds(path, content))
        block.write_bytes(flipped(content, 50))
        assert "was unreadable" in laptop.run("preserve", "job").stderr
        assert store.read(key) == content

    def test_a_refusal_is_not_taken_for_a_missing_file(self, peer, store):
        store.put("private/file", b"x")
        store._client.set_permission(store.path_of("private"), "700")
        stranger = open_store(
            f"webhdfs://stranger@{store.address.partition('@')[2]}", load_settings(environ={})
        )
        with pytest.raises(StoreAway, match="AccessControlException"):
            stranger.size("private/file")
        with pytest.raises(StoreAway, match="Permission denied"):
            stranger.put("other", b"x")
        with pytest.raises(StoreAway, match="does not exist"):
            peer.open("never made").size("file")


class TestS3(OnAPeer):
    naming = "_finish"

    @pytest.fixture
    def peer(self, real_s3):
        return real_s3

    def leftovers(self, store):
        uploads = store._s3.list_multipart_uploads(Bucket="archive").get("Uploads", [])
        return [each["Key"] for each in uploads if each["Key"].startswith(store.root[1:])]

    def test_a_wrong_key_is_reported_and_not_shown(self, peer, store):
        wrong = load_settings(environ=peer.env | {"HIRSEL_S3_SECRET_KEY": "not-the-secret"})
        with pytest.raises(StoreAway, match="Check the keys") as raised:
            open_store(store.address, wrong).put("file", b"x")
        assert not any(word in str(raised.value) for word in ("not-the-secret", *peer.env.values()))

    def test_under_object_lock_each_file_is_kept_once(self, peer, store):
        client, bucket = store._s3, f"locked-{uuid.uuid4().hex}"
        client.create_bucket(Bucket=bucket, ObjectLockEnabledForBucket=True)
        rule = {"DefaultRetention": {"Mode": "COMPLIANCE", "Days": 1}}
        client.put_object_lock_configuration(
            Bucket=bucket, ObjectLockConfiguration={"ObjectLockEnabled": "Enabled", "Rule": rule}
        )
        locked = open_store(
            f"s3://{bucket}?{store.address.partition('?')[2]}", load_settings(environ=peer.env)
        )
        for _ in range(2):
            locked.put("small", b"rotten")
            locked.put("large", LARGE)
        listed = client.list_object_versions(Bucket=bucket)
        assert sorted(each["Key"] for each in listed["Versions"]) == ["large", "small"]
        assert not listed.get("DeleteMarkers")

        locked.replace("small", b"mended", hashlib.sha512(b"mended").hexdigest())
        assert locked.read("small") == b"mended"

    @pytest.mark.parametrize("maker", [like_amazon_with_object_lock, like_google])
    def test_other_makers_rules_are_met(self, store, maker):
        stand_in_for(store, maker)
        for key, content in (("small", b"x"), ("empty", b""), ("large", LARGE)):
            store.put(key, content)
            assert store.read(key) == content
        assert (keys_in(store), self.leftovers(store)) == (["empty", "large", "small"], [])

    @pytest.mark.parametrize("content", [b"precious", LARGE], ids=["whole", "in parts"])
    def test_the_server_refuses_an_upload_that_changed_on_its_way(self, store, content):
        def spoil(request, **_):
            if request.method == "PUT":
                body = request.data.read() if hasattr(request.data, "read") else request.data
                request.data = flipped(bytes(body))

        store._s3.meta.events.register("before-sign.s3", spoil)
        with pytest.raises(StoreAway, match="Digest"):
            store.put("file", content)
        assert keys_in(store) == self.leftovers(store) == []

    def test_preserve_leaves_files_in_cold_storage_alone(self, peer, store, laptop, web, caplog):
        laptop.env |= peer.env
        site = web.site()
        site.page("/")
        laptop.crawl([site.url()])
        laptop.run("preserve", "job", "--store", store.address, "--delete-local")
        here = InProcess(laptop.settings, laptop.folder)
        here.env |= peer.env
        stand_in_for(open_store(store.address, load_settings(environ=here.env)), like_glacier)
        assert "cold storage" in here.run("audit", "--store", store.address, status=1).stdout
        here.run("preserve", "job", "--wait", 0)
        assert "mended" not in caplog.text
