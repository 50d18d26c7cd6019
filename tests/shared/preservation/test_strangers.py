"""Shepherd's tools beside ours: its packager's CIPD, and h3cc."""

import shutil
from zipfile import ZipFile

import pytest
from msgspec import structs

from hirsel.agents import h3cc
from hirsel.shared.base.errors import HirselError
from hirsel.shared.preservation.agent_loop import work_on
from hirsel.shared.runtime.messages import Cipd
from hirsel.shared.runtime.services import open_services
from tests.shared.preservation.support import DUTY_OF, NS, mets_of, sha512, statuses
from tests.shared.preservation.test_agents import with_store

NAME, WARC = "frequent-cp00001-20160229142814", "BL-20160224194138561-00000-44~04917ac61543~8443.warc.gz"


def test_a_cipd_from_shepherds_packager_is_taken_on(template, laptop, store):
    warc, logs = store / "output/warcs/frequent" / WARC, store / f"output/logs/{NAME}.zip"
    for path in (warc, logs):
        path.parent.mkdir(parents=True)
    shutil.copy(max(template.glob("jobs/first/*/*.warc.gz")), warc)
    arks = {WARC: "ark:/81055/vdc_100022535899.0x000001", logs.name: "ark:/81055/vdc_100022535899.0x000002"}
    paths = {WARC: str(warc), logs.name: str(logs)}
    cipd = Cipd("2016-02-29T12:00:00Z", "frequent", NAME, [WARC], [], [logs.name], arks, paths)
    with open_services(laptop.settings) as opened:
        services = with_store(opened, store)
        with ZipFile(logs, "w") as archive:
            archive.writestr("manifest.sha512", f"{'0' * 128}  {WARC}\n")
        for changes, cause in [
            ({}, "does not match the manifest"),
            ({"package_id": "../a"}, "must be named like"),
            ({"start_date": "soon"}, "not a time"),
            ({"arks": {}}, "needs a plain name, an ARK"),
            ({"hdfs": paths | {WARC: str(laptop.settings.dir / "state.sqlite")}}, "not in the store"),
            ({"hdfs": paths | {WARC: f"{warc}.gone"}}, "is missing"),
        ]:
            with pytest.raises(HirselError, match=cause):
                work_on(services, DUTY_OF["sip-generator"], structs.replace(cipd, **changes))
        assert not statuses(laptop)
        with ZipFile(logs, "w") as archive:
            archive.writestr("manifest.sha512", f"{sha512(warc)}  {WARC}\n")
        (output,) = work_on(services, DUTY_OF["sip-generator"], cipd)
        assert work_on(services, DUTY_OF["sip-generator"], cipd) == []
        (output,) = work_on(services, DUTY_OF["packager"], output.message)
    assert output.message == structs.replace(cipd, version=1)
    laptop.run("preserve", "frequent", "--delete-local")
    laptop.run("audit", "--store", store)
    mets = mets_of(next(store.glob("sips/*/*")))
    assert mets.xpath("//p:objectIdentifierValue/text()", namespaces=NS) == list(arks.values())
    assert WARC in (laptop.settings.dir / "access/index.cdx").read_text()


def test_h3cc_checkpoints_hirsels_own_jobs(crawled, store, monkeypatch, capsys):
    words = ["--hirsel", "--dir", str(crawled.settings.dir), "job-checkpoint"]
    assert h3cc.main(words) == 2
    assert "HIRSEL_STORE" in capsys.readouterr().err
    monkeypatch.setenv("HIRSEL_STORE", str(store))
    assert h3cc.main(["-j", "first", *words]) == 0
    assert [each["job"] for each in statuses(crawled)] == ["first"]
    assert h3cc.main(words) == 0
    assert [each["job"] for each in statuses(crawled)] == ["first", "job"]
