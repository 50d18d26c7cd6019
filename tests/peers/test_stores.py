"""Stores, the whole preservation chain, replay and audit, against real HDFS and real S3."""

import uuid

import pytest

from shared.settings import load_settings
from shared.stores import Mismatch, StoreAway, open_store, s3
from tests.peers import stores
from tests.stores.contract import LARGE, Contract, keys_in

pytestmark = [pytest.mark.peers, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def real_hdfs(tmp_path_factory):
    with stores.hdfs(tmp_path_factory.mktemp("hdfs")) as peer:
        yield peer


@pytest.fixture(scope="module")
def real_s3(tmp_path_factory):
    with stores.s3(tmp_path_factory.mktemp("s3")) as peer:
        yield peer


class OnAPeer(Contract):
    @pytest.fixture
    def env(self, peer):
        return peer.env

    @pytest.fixture
    def store(self, peer):
        store = peer.open(f"the store/{uuid.uuid4().hex}")
        store.create()
        return store


class TestHdfs(OnAPeer):
    @pytest.fixture
    def peer(self, real_hdfs):
        return real_hdfs

    def leftovers(self, store):
        return [path for path, _, _ in store._client.walk(store.root) if ".incoming" in path]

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
    @pytest.fixture
    def peer(self, real_s3):
        return real_s3

    def leftovers(self, store):
        uploads = store._s3.list_multipart_uploads(Bucket="archive").get("Uploads", [])
        return [each["Key"] for each in uploads if each["Key"].startswith(store.root[1:])]

    def test_what_is_too_large_for_one_copy_is_copied_in_parts(self, store, monkeypatch):
        monkeypatch.setattr(s3, "COPIED_PART", 6 * 2**20)
        monkeypatch.setattr(store._s3, "copy_object", None)
        store.put("large", LARGE)
        assert (keys_in(store), self.leftovers(store), store.read("large")) == (["large"], [], LARGE)

    def test_the_servers_own_copy_is_read_back_too(self, store, monkeypatch):
        monkeypatch.setattr(store, "_copy", lambda old, new, *_: store._write(new, [b"preciouS"], 8))
        with pytest.raises(Mismatch):
            store.put("file", b"precious")
        assert keys_in(store) == []

    def test_a_wrong_key_is_reported_and_not_shown(self, peer, store):
        wrong = load_settings(environ=peer.env | {"HIRSEL_S3_SECRET_KEY": "not-the-secret"})
        with pytest.raises(StoreAway, match="Check the keys") as raised:
            open_store(store.address, wrong).put("file", b"x")
        assert not any(word in str(raised.value) for word in ("not-the-secret", *peer.env.values()))
