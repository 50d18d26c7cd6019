"""The shipped crontab under Debian's cron, and the same scheduler inside `hirsel serve`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.quickly import PATIENCE, patiently, querying
from tests.support.running import ROOT
from tests.support.waiting import eventually

# In a mount namespace of its own, so that this cron sees no crontab but ours, and the system's never sees ours.
PRIVATE_CRON = """
set -e
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs -o mode=755 none /etc/cron.d
mount -t tmpfs -o mode=755 none /var/spool/cron
mkdir -m 1730 /var/spool/cron/crontabs
mount --bind "$2" /etc/crontab
crontab "$1"
exec "$3" -f
"""


@pytest.fixture
def cron():
    program = shutil.which("cron", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("cron is not installed")
    trial = ["unshare", "--mount", "mount", "-t", "tmpfs", "none", "/run"]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("a private cron needs root and a mount namespace")
    return program


def test_cron_launches_a_due_job_exactly_once(laptop, cron, web, tmp_path):
    site = web.site()
    site.page("/")
    jobs = tmp_path / "job files"
    jobs.mkdir()
    laptop.job([site.url()], schedule="every 1 day").rename(jobs / "job.yaml")
    text = (ROOT / "crontab").read_text()
    command = Path(sys.executable).with_name("hirsel")
    for name, value in {"HIRSEL": command, "HIRSEL_DIR": laptop.settings.dir, "HIRSEL_JOBS": jobs}.items():
        text = re.sub(f"^{name}=.*", f"{name}={value}", text, flags=re.MULTILINE)
    ours, empty = tmp_path / "crontab", tmp_path / "system-crontab"
    ours.write_text(text)
    empty.touch(0o644)
    log = laptop.settings.dir / "launcher.log"

    with laptop.program("unshare", "--mount", "sh", "-c", PRIVATE_CRON, "sh", ours, empty, cron) as daemon:

        def has_run():
            assert daemon.poll() is None, laptop.output_of(daemon)
            children = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children")
            return log.exists() and log.read_text() and not children.read_text()

        eventually(has_run, 60 + PATIENCE)
    assert log.read_text().count("job: started launch") == 1, log.read_text()
    assert "next due" in laptop.run("launch", jobs).stdout
    assert len(laptop.query("SELECT id FROM launches")) == 1


def test_serve_launches_a_file_that_is_dropped_into_its_folder(laptop, web, tmp_path):
    site = web.site()
    site.page("/")
    jobs = tmp_path / "jobs"
    jobs.mkdir()
    (jobs / "broken.yaml").write_text("seeds: [")
    with laptop.started("serve", "--port", 0, "--no-replay", "--jobs", jobs) as server:
        patiently(lambda: "broken.yaml" in laptop.output_of(server)[1])
        laptop.job([site.url()], schedule="every 1 day").rename(jobs / "job.yaml")
        with querying(laptop) as query:
            patiently(lambda: query("SELECT id FROM launches WHERE state = 'finished'"))
        server.terminate()
        assert server.wait(PATIENCE) == 0
    said, warned = laptop.output_of(server)
    assert "job: started launch 1" in said
    assert warned.count("broken.yaml") == 1
    assert site.asked("/") == 1
