"""Tokens, tickets, Host and Origin, sizes, secrets, and what a job from outside may reach."""

import json
import re

import pytest

from hirsel.server import tickets
from hirsel.server.app import create_app
from hirsel.server.auth import ServerKeys
from hirsel.shared.jobs import saved
from tests.hirsel.server.api.conftest import api_on, everything, ok, refused
from tests.hirsel.server.archive.support import TOKEN
from tests.support.in_process import laptop  # noqa: F401

WAYS_IN = {f"/api/sign-in{way}" for way in ("", "/password", "/link", "/provider", "/provider/start")}
OPEN = {"/", "/console/{name}", "/healthz", *WAYS_IN}
JOB = {"id": "one", "seeds": ["https://one.test/"]}


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def every_route(services):
    """From the application and not from its description, which could leave one out."""
    from fastapi.routing import iter_route_contexts

    for route in iter_route_contexts(create_app(services, ServerKeys(TOKEN)).routes):
        for method in route.methods or ():
            yield method, route.path_format


def test_every_route_needs_a_token_and_every_writing_one_a_full_token(api, laptop):  # noqa: F811
    ok(api.post("/api/jobs", json=JOB), 201)
    reader = bearing(laptop.run("token", "create", "reader", "--read-only").stdout.strip())
    routes = [(method, path) for method, path in every_route(api.services) if path not in OPEN]
    described = ok(api.get("/openapi.json"))["paths"]
    assert {(method.upper(), path) for path in described.keys() - OPEN for method in described[path]} <= set(
        routes
    )
    assert len(routes) > 70
    for method, template in routes:
        path = re.sub(r"\{.*?\}", "one", template)
        for headers in ({}, bearing("wrong"), bearing(""), {"Cookie": f"token={TOKEN}"}):
            headers = {name: value.strip() for name, value in headers.items()}
            answer = api.stranger.request(method, f"{path}?token={TOKEN}", headers=headers, content="{")
            assert answer.status_code == 401, (method, path)
        if method not in ("GET", "HEAD"):
            assert api.request(method, path, headers=reader, json={}).status_code == 403, (method, path)
        elif path in ("/api/people", "/api/copies"):
            assert api.get(path, headers=reader).status_code == 403
        elif path.startswith("/api/"):
            assert api.get(path, headers=reader).status_code in (200, 404, 422), path
    assert [change["action"] for change in everything(api, "/api/changes")] == ["create job"]
    assert api.stranger.get("/api/jobs", auth=("any", TOKEN)).status_code == 401


def test_a_named_token_is_hashed_recorded_and_revoked_at_once(api, laptop):  # noqa: F811
    secret = laptop.run("token", "create", "Ada Lovelace").stdout.strip()
    ada = bearing(secret)
    assert "already" in laptop.run("token", "create", "Ada Lovelace", status=2).stderr
    assert ok(api.get("/api/me", headers=ada))["holder"] == "Ada Lovelace"
    assert api.get("/cdx?url=one.test", headers=ada).status_code == 200
    ok(api.post("/api/jobs", json=JOB, headers=ada), 201)
    ok(api.post("/api/jobs/one/pause", headers=ada))
    ok(api.post("/api/jobs/one/blocks", json={"substring": "/cart"}))
    ok(api.post("/api/jobs/one/retry", headers=ada), 409)
    ok(api.post("/api/check", json=JOB, headers=ada))

    record = [
        (c["holder"], c["action"], c["outcome"]) for c in everything(api, "/api/changes", job="one", limit=2)
    ]
    assert record == [
        ("Ada Lovelace", "retry failures", "refused"),
        ("owner", "block in job", "done"),
        ("Ada Lovelace", "pause job", "done"),
        ("Ada Lovelace", "create job", "done"),
    ]
    assert [c["holder"] for c in everything(api, "/api/jobs/one/changes")] == ["Ada Lovelace", "owner"]
    assert len(json.loads(laptop.run("token", "changes", "Ada Lovelace", "--json").stdout)["changes"]) == 3
    assert secret not in laptop.run("token", "list").stdout + api.get("/api/tokens").text
    files = api.services.settings.dir.glob("state.sqlite*")
    assert not any(secret.encode() in file.read_bytes() for file in files)

    ticket = ok(api.get("/api/ticket?path=/api/jobs", headers=ada))["ticket"]
    laptop.run("token", "revoke", "Ada Lovelace")
    assert api.get("/api/me", headers=ada).status_code == 401
    assert api.stranger.get(f"/api/jobs?ticket={ticket}").status_code == 401


def test_a_ticket_opens_one_path_once_and_briefly(api, monkeypatch):
    def status(issued_for, method, path):
        ticket = ok(api.get("/api/ticket", params={"path": issued_for}))["ticket"]
        return [api.stranger.request(method, f"{path}?ticket={ticket}").status_code for _ in range(2)]

    ok(api.post("/api/jobs", json=JOB | {"id": "a/b c%"}), 201)
    assert status("/api/jobs/a%2Fb%20c%25", "GET", "/api/jobs/a%2Fb%20c%25") == [200, 401]
    assert status("/api/jobs", "GET", "/api/policies") == [401, 401]
    assert status("/api/jobs", "POST", "/api/jobs") == [401, 401]
    assert refused(api.get("/api/ticket?path=/api/ticket")) == ["path"]
    monkeypatch.setattr(tickets, "LIFETIME", -1)
    assert status("/api/jobs", "GET", "/api/jobs") == [401, 401]


def test_other_sites_and_names_are_refused(embedded_settings):
    with api_on(embedded_settings, public_url=("https://crawl.example.org",)) as api:
        own, port = str(api.base_url).rstrip("/"), api.base_url.port
        for headers, expected in [
            ({"Origin": own}, 200),
            ({"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}, 200),
            ({"Host": f"[::1]:{port}"}, 200),
            ({"Host": "crawl.example.org", "Origin": "https://crawl.example.org"}, 200),
            ({"Origin": "https://crawl.example.org"}, 200),
            ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),  # replay
            ({"Origin": "null"}, 403),
            ({"Origin": "https://crawl.example.org.other.test"}, 403),
            ({"Host": f"other.test:{port}", "Origin": f"http://other.test:{port}"}, 421),
            ({"Host": "localhost.other.test"}, 421),
        ]:
            answer = api.get("/api/me", headers=headers)
            assert answer.status_code == expected, headers
            assert "access-control-allow-origin" not in answer.headers
            assert "set-cookie" not in answer.headers
        assert "HIRSEL_PUBLIC_URL" in api.get("/", headers={"Host": "other.test"}).text
        assert api.get("/cdx?url=one.test", headers={"Host": "node-7.test"}).status_code == 200


def test_bodies_are_limited_and_must_be_json(embedded_settings):
    as_json = {"Content-Type": "application/json"}
    with api_on(embedded_settings, api_max_body=2000) as api:
        body = json.dumps(JOB | {"name": "x" * 2000}).encode()
        for content in (body, iter([body[:1500], body[1500:]])):
            assert (
                "HIRSEL_API_MAX_BODY"
                in ok(api.post("/api/jobs", content=content, headers=as_json), 413)["detail"]
            )
        for content in ("{", "[]", "[" * 900 + "]" * 900, '{"id": "\\u0000"}', '{"id": "\\ud800"}', b"\xff"):
            assert api.post("/api/jobs", content=content, headers=as_json).status_code in (400, 422), content
        ok(api.post("/api/jobs", content=json.dumps(JOB), headers={"Content-Type": "text/plain"}), 422)
        ok(api.get("/api/jobs/%00"), 422)
        assert everything(api, "/api/jobs") == everything(api, "/api/changes") == []


@pytest.mark.parametrize(
    ("extra", "field"),
    [
        ({"seeds": ["http://127.0.0.1:9/"]}, "seeds[0]"),
        ({"seeds": ["https://one.test/", "http://2130706433/"]}, "seeds[1]"),
        ({"seeds": ["http://[::ffff:10.0.0.1]/"]}, "seeds[0]"),
        ({"seeds": ["http://app.localhost/"]}, "seeds[0]"),
        ({"seeds": ["http://intranet.test/"]}, "seeds[0]"),
        ({"resolve": {"cdn.test": "192.168.1.1"}}, "resolve"),
        ({"seeds": [{"url": "https://one.test/", "allow_private": ["10.0.0.0/8"]}]}, "allow_private"),
        ({"allow_private": "0.0.0.0/0"}, "allow_private"),
        ({"proxy": "localhost:8000"}, "proxy"),
        ({"proxy": "socks5://intranet.test:1080"}, "proxy"),
        (
            {"policy": {"proxy_rules": [{"proxy_url": "http://10.9.9.9:3128"}]}},
            "policy.proxy_rules[0].proxy_url",
        ),
    ],
)
def test_a_job_cannot_name_a_private_address(fenced, names, extra, field):
    names["intranet.test"] = ["10.2.0.1"]
    for path, more in (("/api/jobs", {}), ("/api/check", {}), ("/api/schedules", {"schedule": "daily"})):
        answer = fenced.post(path, json=JOB | extra | more)
        assert refused(answer) == [field]
        assert "HIRSEL_API_ALLOW_PRIVATE=10.1.0.0/16," in answer.json()["detail"]


@pytest.fixture(scope="module")
def fenced(tmp_path_factory):
    from hirsel.shared.runtime.settings import Settings

    with api_on(
        Settings(dir=tmp_path_factory.mktemp("fenced")), api_allow_private=("10.1.0.0/16",)
    ) as client:
        yield client


def test_every_other_way_in_is_fenced_and_seeds_open_only_what_is_allowed(fenced, names):
    names |= {"staging.test": ["10.1.0.5"], "proxy.test": ["192.0.2.7"]}
    seeds = ["https://one.test/", "http://staging.test/", "http://10.1.2.3/"]
    job = ok(fenced.post("/api/jobs", json={"id": "two", "seeds": seeds, "proxy": "proxy.test:3128"}), 201)
    assert job["defaults"]["proxy_ranges"] == ["10.1.0.0/16"]
    request = {"appid": "app", "crawlid": "asked"}
    for url, status in (("http://127.0.0.1:9/", 422), ("https://later.test/", None)):
        ok(fenced.post("/api/jobs/two/seeds", json={"seeds": [url]}), status or 200)
        ok(fenced.post("/api/jobs/two/seeds", json={"upload": {"text": f"{url}list"}}), status or 200)
        ok(fenced.post("/api/inject", json={"urls": [url]}), status or 202)
        ok(fenced.post("/api/crawl-requests", json=request | {"url": url}), status or 202)
    rule = {"proxy_rules": [{"proxy_url": "http://127.0.0.1:3128"}]}
    assert refused(fenced.put("/api/policies/inward", json=rule)) == ["proxy_rules[0].proxy_url"]
    solver = {"name": "main", "api_key": "key"}
    assert refused(fenced.post("/api/solvers", json=solver | {"service_url": "http://[::1]/"})) == [
        "service_url"
    ]
    made = ok(fenced.post("/api/solvers", json=solver | {"service_url": "http://later.test/"}), 201)
    assert ok(fenced.put("/api/solvers/main", json=made | {"private_ranges": None})) == made
    assert made["private_ranges"] == ["10.1.0.0/16"]
    with fenced.services.db.read() as tx:
        opened = tx.column("SELECT opened FROM seeds ORDER BY id")
    # Never null, for then the address that a name has when it is fetched would decide.
    assert opened == ["", "10.1.0.0/16", "10.1.0.0/16", "", "", "", ""]


def test_a_job_cannot_read_files_or_the_environment(api, tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "hush-hush")
    file = tmp_path / "hush.yaml"
    file.write_text("https://hush-hush.test/\n")
    login = {"url": "https://one.test/", "username": "ada"}
    for extra in (
        {"seeds_file": str(file)},
        {"seeds": [str(file)]},
        {"seeds": [file.as_uri()]},
        {"policy": str(file)},
        {"cookie_file": str(file)},
        {"behavior_file": str(file)},
        {"seeds": [login | {"password": {"env": "A_SECRET"}}]},
        {"seeds": [login | {"password": {"file": str(file)}}]},
    ):
        for body in (JOB | extra, {"upload": {"name": str(file), "text": json.dumps(JOB | extra)}}):
            answer = api.post("/api/jobs", json=body)
            assert answer.status_code == 422, body
            assert "hush-hush" not in answer.text


def test_secrets_are_set_and_kept_but_never_read_back(api):
    proxy = "http://ada:hush1@192.0.2.7:3128"
    seeds = [
        "https://ada:hush2@one.test/",
        {"url": "https://two.test/", "username": "ada", "password": "hush3"},
    ]
    job = {"id": "one", "seeds": seeds, "proxy": proxy, "metadata": {"api_key": "hush4"}}
    answers = [
        api.post("/api/check", json=job | {"test_urls": ["https://ada:hush2@one.test/a"]}),
        api.post("/api/jobs", json=job),
        api.post("/api/jobs/one/seeds", json={"seeds": ["https://ada:hush5@three.test/"]}),
        api.post("/api/schedules", json=job | {"schedule": "daily"}),
        api.put("/api/schedules/up", json={"schedule": "daily", "upload": {"text": seeds[0]}}),
        api.put("/api/policies/proxied", json={"proxy_rules": [{"proxy_url": proxy}]}),
        api.put("/api/policies/odd", json={"proxy_rules": [{"proxy_url": 'ada:hush"9@192.0.2.7:3128'}]}),
        api.put(
            "/api/schedules/odd",
            json={
                "schedule": "daily",
                "seeds": [{"url": "https://two.test/", "username": "a", "Pass_Word": "hush0"}],
            },
        ),
        api.put(
            "/api/logins/one",
            json={"login_url": "https://one/in", "users": [{"username": "a", "password": "hush7"}]},
        ),
        api.put("/api/solvers/one", json={"service_url": "https://solver.test/", "api_key": "hush8"}),
        api.post("/api/inject", json={"urls": ["https://ada:hush6@four.test/"], "job": "one"}),
    ]
    assert all(answer.is_success for answer in answers), [answer.text for answer in answers]
    answers += [
        api.post("/api/jobs", json=job | {"proxy": "gopher://ada:hush1@192.0.2.7"}),
        api.post("/api/jobs", json={"seeds": ["ftp://ada:hush2@one.test/"]}),
        api.post("/api/jobs", json={"seeds": [["hush3"]]}),
        api.post("/api/jobs", json={"upload": {"name": "j.yaml", "text": "seeds:\n- password: hush3: [\n"}}),
    ]
    for path, operations in ok(api.get("/openapi.json"))["paths"].items():
        if "get" in operations:
            answers.append(api.get(re.sub(r"\{.*?\}", "one", path), params={"url": "https://one.test/"}))
    assert [str(answer.url) for answer in answers if "hush" in answer.text] == []

    for kind, path, key in (
        ("schedule", "/api/schedules/one", "job"),
        ("schedule", "/api/schedules/up", "job"),
        ("policy", "/api/policies/proxied", "policy"),
    ):
        with api.services.db.read() as tx:
            before = saved.find(tx, kind, name := path.rpartition("/")[2]).document(tx)
        shown = ok(api.get(path))[key]
        ok(api.put(path, json=shown | {"name": name}))
        with api.services.db.read() as tx:
            after = saved.find(tx, kind, name)
            assert after.document(tx) == before | {"name": name}
            assert "hush" in json.dumps(before)
            assert "hush" not in after.stored

    moved = ok(api.get("/api/schedules/one"))["job"]
    moved["seeds"][1]["url"] = "https://elsewhere.test/"
    ok(api.put("/api/schedules/one", json=moved))
    with api.services.db.read() as tx:
        assert "hush3" not in json.dumps(saved.find(tx, "schedule", "one").document(tx))
