"""Second stores, and stores that are moved, lost or full."""

import errno
import json
import shutil
import threading

import pytest

from hirsel.shared.preservation.copies import Busy, copy
from hirsel.shared.preservation.locks import turn_at
from hirsel.shared.preservation.packages import get
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.stores.folder import FolderStore
from tests.shared.preservation.support import (
    check_store,
    files_under,
    flip_a_bit,
    local_warcs,
    sha512,
    statuses,
)


@pytest.fixture
def second(tmp_path):
    return tmp_path / "Dùn <&> $store"


def contents(store):
    return {key: sha512(store / key) for key in files_under(store)}


def test_a_second_store_gets_a_whole_copy_and_each_mends_the_other(crawled, store, second):
    crawled.run("preserve", "job", "--store", store, "--delete-local")
    whole = contents(store)
    flip_a_bit(damaged := max(store.glob("warcs/job/*")))
    said = crawled.run("preserve", "job", "--store", second, status=1).stderr
    assert f"{damaged.name} is damaged in {store}, and no good copy was found" in said
    assert not (second / damaged.relative_to(store)).exists()
    flip_a_bit(damaged)
    crawled.run("preserve", "job", "--store", second)
    assert contents(second) == whole
    assert [(each["store"], each["other_stores"]) for each in statuses(crawled)] == [
        (str(store), [str(second)])
    ] * 2
    for each in (store, second):
        for path in each.glob("*/job/*"):
            path.unlink()
        crawled.run("audit", "--store", each, status=1)
        crawled.run("preserve", "job", "--store", each)
        assert contents(each) == whole
        crawled.run("audit", "--store", each)
    shutil.rmtree(second)
    assert "Is it mounted?" in crawled.run("preserve", "job", "--store", second, status=1).stderr


def test_originals_are_brought_from_another_store(crawled, store, second):
    crawled.run("preserve", "first", "--store", store, "--delete-local")
    crawled.run("preserve", "job", "--store", second, "--delete-local")
    assert contents(store).items() < contents(second).items()
    assert json.loads(crawled.run("audit", "--store", second, "--json").stdout)["revisits"]


def test_replay_follows_a_store_that_has_moved_with_the_data_folder(crawled, tmp_path):
    old, new = crawled.settings.dir, tmp_path / "moved"
    for job in ("job", "first"):
        crawled.run("preserve", job, "--store", old / "store", "--delete-local")
    crawled.run("index", "--rebuild")
    whole = contents(old / "store")
    old.rename(new)
    crawled.env["HIRSEL_DIR"] = str(new)
    assert "its store is now" in crawled.run("preserve", "job", "--store", new / "store").stderr
    crawled.run("index", "--rebuild")
    crawled.run("export", "job", "-o", tmp_path / "job.wacz")
    crawled.run("job", "delete", "job", "--warcs")
    assert contents(new / "store") == whole
    assert not old.exists()


def test_a_store_in_the_data_folder_is_not_taken_for_local_files(crawled):
    store, before = crawled.settings.dir / "store", crawled.query("SELECT name, root, folder FROM warcs")
    crawled.run("preserve", "job", "--store", store)
    whole = contents(store)
    crawled.run("index", "--rebuild")
    crawled.run("preserve", "job", "--delete-local")
    crawled.run("index", "--rebuild")
    assert crawled.query("SELECT name, root, folder FROM warcs") == before
    crawled.run("job", "delete", "job", "--warcs")
    assert contents(store) == whole


@pytest.mark.parametrize("same_place", [True, False])
def test_a_lost_store_is_made_again_from_local_warcs(crawled, store, second, same_place):
    crawled.run("preserve", "job", "--store", store)
    whole = contents(store)
    shutil.rmtree(store)
    assert "--accept-losses" in crawled.run("preserve", "job", status=1).stderr
    assert not store.exists()
    crawled.run("preserve", "job", *(["--accept-losses"] if same_place else ["--store", second]))
    assert contents(store if same_place else second) == whole


def test_a_package_leaves_a_store_that_fills_up(crawled, store, second, monkeypatch):
    write = FolderStore._write

    def filling(self, key, pieces, size):
        if self.folder == store and key.startswith("maps/"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, key, pieces, size)

    monkeypatch.setattr(FolderStore, "_write", filling)
    assert "No space left" in crawled.run("preserve", "job", "--store", store, "--wait", 0, status=1).stderr
    crawled.run("preserve", "job", "--store", second, "--delete-local")
    check_store(second, crawled.settings.dir / "repository")
    assert {name.split("-")[0] for name in local_warcs(crawled)} == {"first"}
    assert crawled.query("SELECT DISTINCT store FROM warcs") == [(str(second),)]
    assert all(str(store) not in path.read_text() for path in second.glob("maps/*/*"))


def test_a_copy_waits_for_its_turn(crawled, store, second):
    crawled.run("preserve", "first", "--store", store)
    with open_services(crawled.settings) as services, turn_at(services, 1):
        with services.db.read() as tx:
            package = get(tx, 1)
        with pytest.raises(Busy):
            copy(services, package, FolderStore(second))
        command = threading.Thread(target=crawled.run, args=("preserve", "first", "--store", second))
        command.start()
        command.join(0.5)
    command.join()
    assert contents(second) == contents(store)


def test_audit_misses_no_lost_manifest_in_a_store_copied_by_hand(crawled, store, second, tmp_path):
    crawled.run("preserve", "first", "--store", store)
    shutil.copytree(store, second)
    for kind, data_folder in (("sip", tmp_path / "none"), ("cdx", crawled.settings.dir)):
        for path in (*second.glob(f"{kind}*/*/*"), *second.glob(f"manifests/*/*.{kind}.sha512")):
            path.unlink()
        found = crawled.run("audit", "--store", second, "--dir", data_folder, status=1).stdout
        assert f".{kind}.sha512" in found


def test_a_store_that_holds_other_things_is_remarked_on(crawled, store):
    store.mkdir()
    (store / "holiday.jpg").touch()
    assert "holiday.jpg" in crawled.run("preserve", "first", "--store", store).stderr
