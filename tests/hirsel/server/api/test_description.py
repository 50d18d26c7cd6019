"""Schemathesis, against a server with no agents and no DNS: nothing that it makes up is fetched or looked up.

For a longer run: FUZZ="--max-examples 50 --phases coverage,fuzzing --seed 7" pytest --timeout 0 -k schemathesis
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.hirsel.server.api.conftest import ok
from tests.hirsel.server.archive.support import TOKEN

# Most requests name a job that exists. None names an agent that does, since a profile takes its time.
CONFIG = """
[dictionaries.jobs]
values = ["job"]

[parameters]
"path.job" = { dictionary = "jobs", probability = 0.8 }

[[operations]]
include-path-regex = "profile$"
parameters = { agent = 999999, agent_id = 999999 }

[[operations]]
include-name = "DELETE /api/jobs/{job}"
parameters = { job = "spare" }

[[operations]]
include-name = "POST /api/jobs/{job}/cancel"
parameters = { job = "spare" }
"""


def test_schemathesis_finds_no_server_error_and_no_departure_from_the_description(api, tmp_path):
    for job in ("job", "spare"):
        body = {"id": job, "seeds": ["https://one.test/", "https://two.test/a"], "schedule": "daily"}
        ok(api.post("/api/jobs", json=body), 201)
        ok(api.post("/api/schedules", json=body), 201)
    ok(api.post("/api/jobs/job/blocks", json={"place": "two.test"}))
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    effort = os.environ.get("FUZZ", "--max-examples 2 --phases examples,fuzzing --seed 1").split()
    command = [Path(sys.executable).with_name("schemathesis"), "run", str(api.base_url.join("/openapi.json"))]
    # No schema can say which patterns compile or which names resolve, so well-formed input may be refused.
    command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance", *effort]
    command += ["--header", f"Authorization: Bearer {TOKEN}", "--generation-database", "none", "--no-color"]
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=1500
    )
    assert done.returncode == 0, done.stdout[-30_000:] + done.stderr
    assert len(ok(api.get("/api/changes"))["items"]) > 10  # it got past the door
