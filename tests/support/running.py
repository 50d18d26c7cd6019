"""Driving the `hirsel` command as a user would."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from hirsel.shared.runtime.services import open_services
from tests.support.archive import Archive

ROOT = Path(__file__).resolve().parents[2]
QUICK = {"delay": 0, "retry_delay": 0.1, "render": "never"}


class Hirsel:
    """One installation. `folder` is for the files that a user would write."""

    def __init__(self, settings, folder):
        self.settings = settings
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("HIRSEL_")}
        self.env |= {"HIRSEL_DIR": str(settings.dir), "PYTHONPATH": str(ROOT)}
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env["HIRSEL_RENDER_PLAIN_SEEDS"] = "0"  # their pictures would cost each test a Chromium
        self.env["HIRSEL_REQUIRE_AGENTS"] = "no"  # many tests submit work first, and start agents afterwards
        if settings.amqp_url:
            self.env["HIRSEL_AMQP_URL"] = settings.amqp_url
        if settings.database_url:
            self.env["HIRSEL_DATABASE_URL"] = settings.database_url

    def job(self, seeds, name="job", **settings):
        """Writes a job file, whose id is its name."""
        path = self.folder / f"{name}.yaml"
        path.write_text(json.dumps({"id": name, **QUICK, "seeds": seeds, **settings}, indent=1))
        return path

    def run(self, *words, status=0, timeout=90):
        with self.started(*words) as process:
            process.wait(timeout)
        done = subprocess.CompletedProcess(words, process.returncode, *self.output_of(process))
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def crawl(self, seeds, name="job", **settings):
        self.run("crawl", self.job(seeds, name, **settings))
        return self.archive()

    def archive(self):
        return Archive(self.settings.dir)

    def report(self, job="job"):
        return json.loads(self.run("report", job, "--json").stdout)

    def outcomes(self, job="job"):
        return [seed["outcome"] for seed in self.report(job)["seeds"]]

    def query(self, sql, **parameters):
        with open_services(self.settings) as services, services.db.read() as tx:
            return tx.all(sql, **parameters)

    def started(self, *words):
        return self.program(sys.executable, "-m", "hirsel", *words)

    @contextmanager
    def program(self, *command):
        """Whatever is left of it at the end is killed."""
        stem = self.folder / f"output-{os.urandom(4).hex()}"
        with stem.with_suffix(".out").open("w") as out, stem.with_suffix(".err").open("w") as err:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=self.env,
                cwd=self.folder,
                start_new_session=True,
            )
        process.output_stem = stem
        try:
            yield process
        finally:
            kill_all(process)

    def output_of(self, process):
        return tuple(process.output_stem.with_suffix(suffix).read_text() for suffix in (".out", ".err"))


def kill_all(process):
    """The process and the group that it leads, at once, as a power cut would."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
