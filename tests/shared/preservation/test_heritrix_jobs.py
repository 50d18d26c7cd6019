"""Heritrix's checkpoints, from its message and from its job folder."""

import json
import shutil
from dataclasses import replace

import msgspec
import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.preservation.agent_loop import work_on
from hirsel.shared.runtime.messages import Checkpoint
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import PreservationSettings
from tests.shared.preservation.support import DUTY_OF, check_store, files_under, statuses, zipped

FIRST, SECOND = "cp00001-20160229142814", "cp00002-20160301000000"
BEANS = """<beans>
<bean id="simpleOverrides"><property name="properties"><value>
metadata.jobName=frequent
fetchHttp.httpProxyPassword=hunter1
</value></property></bean>
<bean><property name="password" value="hunter2"/><property value='hunter3' name="loginPassword"/>
<property name="amqpUri" value="amqp://guest:hunter4@broker.test/%2f"/>
<property name="password">
  <value>hunter5</value></property><entry key="passwd" value="hunter6"/><prop key="a.secret">hunter7</prop></bean>
</beans>"""


def warc_name(stamp):
    return f"BL-{stamp}561-00000-44~04917ac61543~8443.warc.gz"


def log_line(warc):
    extra = f" {json.dumps({'warcFilename': warc, 'warcFileOffset': 0})}" if warc else ""
    return f"2016-02-29T12:00:00.123Z   200   12 http://a.test/ - - text/html #007 20160229120000001+23 - - -{extra}\n"


@pytest.fixture
def job(template, tmp_path):
    folder = tmp_path / "jobs" / "frequent"
    launch = folder / "20160229110000"
    for each in (folder / "checkpoints" / FIRST, folder / "checkpoints" / SECOND, launch / "logs"):
        each.mkdir(parents=True)
    (folder / "latest").symlink_to(launch)
    (folder / "crawler-beans.cxml").write_text(BEANS)
    clean, viral, later = map(warc_name, ("20160229120000", "20160229120001", "20160229150000"))
    sample = max(template.glob("jobs/first/*/*.warc.gz"))
    for path in (
        f"warcs/{clean}",
        f"viral/{viral}",
        f"warcs/{later}",
        f"warcs/{warc_name('20160302000000')}.open",
    ):
        (launch / path).parent.mkdir(exist_ok=True)
        shutil.copy(sample, launch / path)
    (launch / "logs" / f"crawl.log.{FIRST}").write_text(log_line(clean) + "torn\n" + log_line(viral))
    (launch / "logs" / f"alerts.log.{FIRST}").write_text("")
    (launch / "logs" / f"crawl.log.{SECOND}").write_text(log_line(None))
    return folder


def test_its_message_and_its_folder_are_taken(job, laptop, store):
    fields = {"checkpointDirPath": FIRST, "name": FIRST, "shortName": "cp00001"}
    message = msgspec.convert(
        fields | {"checkpointDirAbsolutePath": str(job / "checkpoints" / FIRST)}, Checkpoint
    )
    with open_services(
        replace(laptop.settings, preservation=PreservationSettings(store=str(store)))
    ) as services:
        (output,) = work_on(services, DUTY_OF["packager"], message)
        assert work_on(services, DUTY_OF["packager"], message) == []
        for wrong in (
            job,
            job.parent / "other/checkpoints" / FIRST,
            job / "checkpoints/../checkpoints" / FIRST,
        ):
            with pytest.raises(InputError):
                work_on(services, DUTY_OF["packager"], Checkpoint(str(wrong), wrong.name))
    cipd = output.message
    assert (cipd.package_id, cipd.start_date) == (f"frequent-{FIRST}", "2016-02-29T12:00:00Z")
    assert (cipd.warcs, cipd.viral) == ([warc_name("20160229120000")], [warc_name("20160229120001")])
    members = zipped(store / f"logs/frequent/frequent-{FIRST}.zip")
    assert {f"crawl.log.{FIRST}", f"alerts.log.{FIRST}"} < set(members)
    masked = BEANS.replace("guest:hunter4", "xxxxx")
    for number in range(1, 8):
        masked = masked.replace(f"hunter{number}", "xxxxx")
    assert members["crawler-beans.cxml"].decode() == masked.replace("'xxxxx'", '"xxxxx"')

    laptop.run("preserve", "--heritrix", job, "--store", store, "--delete-local")
    assert [(each["stage"], each["warcs"]) for each in statuses(laptop)] == [("done", 2), ("done", 1)]
    check_store(store, laptop.settings.dir / "repository")
    assert [key[-5:] for key in files_under(job) if ".warc" in key] == [".open"]
    assert {name for (name,) in laptop.query("SELECT filename FROM cdx")} == {
        p.name for p in store.glob("warcs/*/*")
    }
