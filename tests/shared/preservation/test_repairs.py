"""`hirsel preserve` mends what an audit would find, or says that it cannot."""

import shutil

import pytest

from hirsel.cli.preservation_chain import STEPS
from hirsel.shared.preservation import requests
from hirsel.shared.preservation.steps import advance
from hirsel.shared.runtime.services import open_services
from tests.shared.preservation.support import files_under, flip_a_bit, local_warcs, sha512, statuses


@pytest.fixture
def second(tmp_path):
    return tmp_path / "second"


def contents(store):
    return {key: sha512(store / key) for key in files_under(store)}


def rot(store, pattern="*/*/*"):
    for path in store.glob(pattern):
        flip_a_bit(path)


def local_twin(hirsel, stored):
    (path,) = (hirsel.settings.dir / "jobs").rglob(stored.name)
    return path


@pytest.mark.parametrize("spoil", [flip_a_bit, lambda path: path.write_bytes(b"")], ids=["a bit", "emptied"])
def test_every_kind_of_file_is_mended_with_only_the_local_warcs(crawled, store, spoil, caplog):
    crawled.run("preserve", "job", "--store", store)
    whole = contents(store)
    for key in whole:
        spoil(store / key)
    assert "hirsel preserve JOB --store" in crawled.run("audit", "--store", store, status=1).stderr
    crawled.run("preserve", "job")
    assert contents(store) == whole
    assert [key for key in whole if f"{key} was damaged" not in caplog.text] == []
    assert {each["state"] for each in statuses(crawled)} == {"done"}
    caplog.clear()
    crawled.run("preserve", "job")
    assert not caplog.text


def test_two_stores_mend_each_other(crawled, store, second):
    crawled.run("preserve", "job", "--store", store, "--delete-local")
    crawled.run("preserve", "job", "--store", second)
    whole = contents(store)
    for each in (store, second):
        rot(each)
        crawled.run("preserve", "job", "--store", each)
        assert contents(store) == contents(second) == whole
    # Neither is whole, and neither can give the SIP.
    warcs = [key for key in whole if key.startswith("warcs/job/")]
    for path in (store / warcs[0], second / warcs[-1], *store.glob("sips/*/*"), *second.glob("sips/*/*")):
        flip_a_bit(path)
    crawled.run("preserve", "job", "--store", second)
    assert contents(store) == contents(second) == whole


def test_with_no_good_copy_it_fails_and_changes_nothing(crawled, store, second):
    for each in (store, second):
        crawled.run("preserve", "job", "--store", each)
    whole, damaged = contents(store), max(store.glob("warcs/job/*"))
    key, local = damaged.relative_to(store).as_posix(), local_twin(crawled, damaged)
    for place, path in enumerate((damaged, second / key, local), 100):
        flip_a_bit(path, place)
    before = contents(store), contents(second), local_warcs(crawled)

    for named, *words in ([store, "--delete-local"], [store, "--quick"], [second]):
        said = crawled.run("preserve", "job", "--store", named, *words, status=1).stderr
        assert f"{key} is damaged in {named}, and no good copy was found" in said
        assert statuses(crawled, "job")[0]["state"] == "stopped"
        assert (contents(store), contents(second)) == before[:2]
        assert {name for name in before[2] if name.startswith("job")} <= local_warcs(crawled).keys()

    flip_a_bit(second / key, 101)
    local.unlink()
    with open_services(crawled.settings) as services:  # as the API and the agents do it
        retried = requests.retry(services, statuses(crawled, "job")[0]["name"])
        advance(services, retried.id, STEPS)
    assert sha512(damaged) == whole[key]


def test_a_job_with_a_lost_warc_can_be_deleted_and_the_loss_is_still_reported(hirsel, web, store):
    site = web.site()
    site.page("/")
    hirsel.crawl([site.url()])
    hirsel.run("preserve", "job", "--store", store, "--delete-local")
    rot(store, "warcs/*/*")
    assert "no good copy" in hirsel.run("preserve", "job", status=1).stderr
    hirsel.run("job", "delete", "job")
    assert "no good copy" in hirsel.run("preserve", "job", status=1).stderr


def test_a_damaged_local_warc_is_passed_over_for_the_repositorys_copy(crawled, store, tmp_path):
    crawled.env["HIRSEL_REPOSITORY"] = str(tmp_path / "repository")
    crawled.run("preserve", "first", "--store", store)
    whole, damaged = contents(store), max(store.glob("warcs/first/*"))
    flip_a_bit(damaged)
    flip_a_bit(local_twin(crawled, damaged), 100)
    crawled.run("preserve", "first")
    assert contents(store) == whole


def test_a_local_warc_is_deleted_only_after_it_has_mended_its_copy(crawled, store):
    crawled.run("preserve", "first", "--store", store)
    whole = contents(store)
    rot(store, "warcs/*/*")
    crawled.run("preserve", "first", "--delete-local")
    assert contents(store) == whole
    assert not [name for name in local_warcs(crawled) if name.startswith("first")]


def test_a_copy_made_by_hand_is_mended_but_anothers_files_are_not_replaced(crawled, store, second, tmp_path):
    crawled.run("preserve", "first", "--store", store, "--delete-local")
    whole, foreign = contents(store), tmp_path / "foreign"
    for each in (second, foreign):
        shutil.copytree(store, each)
    rot(store, "warcs/*/*")
    rot(second, "logs/*/*")
    crawled.run("preserve", "first", "--store", second)
    assert contents(store) == contents(second) == whole

    for pattern in ("logs/*/*", "sips/*/*", "manifests/*/*[0-9].sha512", "manifests/*/*.sip.sha512"):
        rot(foreign, pattern)
    theirs = contents(foreign)
    assert "may be another's" in crawled.run("preserve", "first", "--store", foreign, status=1).stderr
    assert contents(foreign) == theirs
