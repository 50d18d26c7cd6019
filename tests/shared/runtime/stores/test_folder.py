"""The folder store."""

import errno
import os
import shutil

import pytest

from hirsel.shared.archive import warcs
from hirsel.shared.archive.stored_warcs import record_copy, store_for_writing
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.stores import StoreAway, StoreConflict, open_store
from tests.shared.runtime.stores.contract import Contract, keys_in


class TestFolder(Contract):
    @pytest.fixture
    def env(self):
        return {}

    @pytest.fixture
    def store(self, tmp_path, embedded_settings):
        store = open_store(tmp_path / "the store", embedded_settings)
        store.create()
        return store

    def leftovers(self, store):
        return list(store.folder.rglob(".incoming*"))

    def test_an_absent_store_is_waited_for_and_never_made_afresh(self, store, embedded_settings):
        store.put("warcs/a", b"x")
        with open_services(embedded_settings) as services:
            with services.db.write() as tx:
                warcs.register(tx, embedded_settings, 0, "", "a")
                record_copy(tx, "a", store, "warcs/a")
            shutil.rmtree(store.folder)
            for attempt in (
                lambda: store.put("warcs/b", b"x"),
                lambda: store.read("warcs/a"),
                lambda: store.delete("warcs/a"),
                lambda: keys_in(store),
                lambda: store_for_writing(services, store.address),
            ):
                with pytest.raises(TransientError, match="does not exist"):
                    attempt()
            store.folder.mkdir()
            with pytest.raises(StoreAway, match="Is it mounted"):
                store_for_writing(services, store.address)

    def test_a_share_without_hard_links_will_do(self, store, monkeypatch):
        def refuse(*_):
            raise OSError(errno.EPERM, "Operation not permitted")

        monkeypatch.setattr(os, "link", refuse)
        store.put("file", b"first")
        with pytest.raises(StoreConflict):
            store.put("file", b"other")
        assert (keys_in(store), store.read("file")) == (["file"], b"first")

    def test_a_missing_source_is_not_blamed_on_the_store(self, store, tmp_path):
        with pytest.raises(HirselError, match="none is missing") as raised:
            store.put("file", tmp_path / "none")
        assert not isinstance(raised.value, TransientError)
