"""What each role may do."""

import json
import re
from itertools import product
from typing import get_args

from fastapi.routing import iter_route_contexts
from websockets.sync.client import connect

from hirsel.server.app import create_app
from hirsel.server.auth import ServerKeys
from hirsel.server.live.requests import Subscribe
from hirsel.server.roles import ROLES, stated_need
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.jobs.load import job_from_data
from tests.hirsel.server.accounts.support import bearing, signed_in
from tests.hirsel.server.archive.support import Shelf, withhold
from tests.support.web import response

EVERYONE = {"viewer", "curator", "operator", "read", "full"}
CURATORS = {"curator", "operator", "full"}
OPERATORS = {"operator", "full"}
MONITORS = {"operator", "read", "full"}

# The first row that matches a route says who may call it.
RIGHTS = [
    (r"POST /api/sign-out|PUT /api/me/password", set(ROLES)),
    (r"\w+ /api/people.*", OPERATORS),
    (r"GET (/api/tokens|/api/agents|/api/resources|/metrics)", MONITORS),
    (r"GET /api/copies|POST /api/takedowns", CURATORS),
    (r"(GET|HEAD) .*", EVERYONE),
    (r"POST /api/curated-collections/.*/publish|DELETE /api/takedowns/.*", OPERATORS),
    (r"\w+ /api/curated-collections.*", CURATORS),
    (r"\w+ /api/(tokens|blocks|rate-limits|solvers|queues|agents|packages)\b.*", OPERATORS),
    (r"DELETE /api/(jobs/\{job\}|deleted-jobs/.*)|POST /api/jobs/\{job\}/packages", OPERATORS),
    (r"\w+ /api/(jobs|uploads|schedules|policies|logins|check|inject|crawl-requests)\b.*", CURATORS),
]


def callers(api):
    people = {role: signed_in(api, role, role) for role in ROLES}
    tokens = {each: api.post("/api/tokens", json={"name": each, "access": each}) for each in ("read", "full")}
    return people | {name: bearing(answer) for name, answer in tokens.items()}


def test_each_route_admits_the_roles_in_the_table_and_no_others(api):
    held = callers(api)
    routes = [
        (method, route.path_format)
        for route in iter_route_contexts(create_app(api.services, ServerKeys("token")).routes)
        for method in route.methods or ()
        if stated_need(route.endpoint).role != "anyone" and not route.path_format.startswith("/wayback/")
    ]
    assert len(routes) > 80
    for method, path in sorted(routes, key=lambda route: route[1] == "/api/sign-out"):
        expected = next((who for row, who in RIGHTS if re.fullmatch(row, f"{method} {path}")), None)
        statuses = {
            who: api.request(method, re.sub(r"\{.*?\}", "1", path), headers=headers, json={}).status_code
            for who, headers in held.items()
        }
        assert {who for who, status in statuses.items() if status not in (401, 403)} == expected, (
            method,
            path,
        )


def test_only_operators_and_tokens_subscribe_to_machines(api):
    url, refused = str(api.base_url.copy_with(scheme="ws", path="/api/ws")), set()
    for who, headers in callers(api).items():
        for kind in (each.__struct_config__.tag for each in get_args(Subscribe)):
            with connect(url, additional_headers=headers, proxy=None) as socket:
                socket.send(json.dumps({"id": 1, "type": kind} | ({"job": "none"} if "job" in kind else {})))
                if json.loads(socket.recv(60)).get("field") == "type":
                    refused.add((who, kind))
    assert refused == {
        (who, f"{kind}_monitor") for who in ("viewer", "curator") for kind in ("resource", "task")
    }


def test_only_operators_get_whole_warcs_and_withheld_records(api):
    shelf = Shelf(api.services)
    shown, hidden = (
        shelf.add(f"http://{host}.test/", "20260101000000", response("x")) for host in ("a", "b")
    )
    withhold(api.services, "http://b.test/")
    for who, headers in callers(api).items():
        statuses = [
            api.get(shown.path, headers=headers | each).status_code
            for each in (shown.range, hidden.range, {})
        ]
        assert statuses == ([206, 206, 200] if who in OPERATORS else [206, 403, 403]), who


def test_a_curator_reaches_no_further_by_way_of_a_job(api, tmp_path):
    """The server has no agents, so nothing here is fetched."""
    curator, inside = signed_in(api, "Morag", "curator"), "http://127.0.0.9/"
    (tmp_path / "list.txt").write_text("https://secret.test/")
    for keys in (
        {"seeds": [inside]},
        {"allow_private": ["127.0.0.0/8"]},
        {"resolve": {"one.test": "127.0.0.9"}},
        {"proxy": inside},
        {"policy": {"proxy_rules": [{"proxy_url": inside}]}},
        {"policy": str(tmp_path / "list.txt")},
        {"seeds_file": str(tmp_path / "list.txt")},
        {"cookie_file": str(tmp_path / "list.txt")},
        {"behavior_file": str(tmp_path / "list.txt")},
        {"username": "a", "password": {"env": "PATH"}},
        {"spider": "os.system"},
        {"results_queue": "checkpoints-to-package"},
        {"warcprox_meta": {"warc-prefix": "../../token"}},
    ):
        job = {"id": "mine", "seeds": ["https://one.test/"], "schedule": "daily"} | keys
        upload = {"schedule": "daily", "upload": {"name": "job.yaml", "text": json.dumps(job)}}
        for path, body in product(("/api/jobs", "/api/schedules"), (job, upload)):
            assert api.post(path, json=body, headers=curator).status_code == 422, (path, body)

    for name, keys in {
        "open": {"allow_private": ["127.0.0.0/8"]},
        "relayed": {"proxy": inside},
        "plain": {},
    }.items():
        with api.services.db.write() as tx:  # as the command line would, with no limit on ranges
            start_or_join(tx, job_from_data({"id": name, "seeds": ["https://one.test/"], **keys}, name).job)
        seeds, urls = {"seeds": ["https://two.test/"]}, {"urls": ["https://three.test/"], "job": name}
        added = api.post(f"/api/jobs/{name}/seeds", json=seeds, headers=curator)
        injected = api.post("/api/inject", json=urls, headers=curator)
        assert (added.status_code, injected.status_code) == ((403, 403) if keys else (200, 202)), name
        assert api.post("/api/inject", json=urls).status_code == 202
