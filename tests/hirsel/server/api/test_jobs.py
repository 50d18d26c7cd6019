"""Jobs through the API, with no agents running."""

import base64
import json
import threading
import time
from collections import Counter
from dataclasses import replace

from hirsel.shared.curation.reports import full_report, kept, queue
from hirsel.shared.curation.schedules.rounds import Round
from hirsel.shared.curation.schedules.saved_jobs import read_saved
from hirsel.shared.curation.schedules.sources import read_path
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.domains import Router
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.urls import BEST_FIRST
from hirsel.shared.jobs import saved
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db import windows
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.api.conftest import api_on, everything, ok, refused
from tests.support.in_process import laptop  # noqa: F401
from tests.support.waiting import eventually


def start(api, job_id, seeds=("https://one.test/",), **settings):
    return ok(api.post("/api/jobs", json={"id": job_id, "seeds": list(seeds), **settings}), 201)


def test_a_job_from_start_to_deletion(settings):
    with api_on(settings) as api:
        job = start(api, "news/2027", name="News", tags=["press"], delay=2)
        path = "/api/jobs/news%2F2027"
        assert (job["state"], job["waiting"], job["defaults"]["delay"]) == ("running", 1, 2)
        ok(api.post("/api/jobs", json={"id": "news/2027", "seeds": ["https://one.test/"]}), 409)
        for number in range(3):
            start(api, f"other-{number}")
        assert [each["id"] for each in everything(api, "/api/jobs", limit=3)] == [
            "other-2",
            "other-1",
            "other-0",
            "news/2027",
        ]
        renamed = ok(api.patch(path, json={"name": "<b>Papers</b>", "tags": ["Press", "2027"]}))
        assert (renamed["name"], renamed["tags"]) == ("<b>Papers</b>", ["Press", "2027"])
        assert ok(api.post(f"{path}/pause"))["state"] == "paused"
        for query in ({"tag": ["press", "2027"]}, {"q": "PAPERS"}, {"state": "paused"}):
            assert [each["id"] for each in everything(api, "/api/jobs", **query)] == ["news/2027"]
        assert ok(api.post(f"{path}/resume"))["state"] == "running"

        ok(api.post(f"{path}/seeds", json={"seeds": ["https://one.test/cart/1", "https://two.test/"]}))
        assert "1 URL pruned" in ok(api.post(f"{path}/blocks", json={"place": "one.test/cart"}))["detail"]
        assert "has blocked" in " ".join(ok(api.get(f"{path}/why?url=https://one.test/cart/2"))["lines"])
        assert refused(api.post(f"{path}/blocks", json={"regex": "("})) == ["regex"]
        block = ok(api.post("/api/blocks", json={"place": "two.test", "reason": "they asked"}), 201)["id"]
        assert [each["everywhere"] for each in everything(api, f"{path}/blocks", limit=1)] == [False, True]
        assert [each["url"] for each in everything(api, f"{path}/frontier")] == ["https://one.test/"]
        assert len(everything(api, f"{path}/urls", state="skipped")) == 2
        assert len(everything(api, f"{path}/items", failed=True, limit=1)) == 2
        ok(api.delete(f"/api/blocks/{block}"))
        ok(api.delete(f"/api/blocks/{block}"), 404)

        ok(api.put("/api/rate-limits/@both", json={"delay": "5s", "hosts": ["one.test", "two.test"]}))
        assert ok(api.put("/api/rate-limits/@both", json={"hosts": ["one.test"]}))["hosts"] == ["one.test"]
        ok(api.put("/api/rate-limits/default", json={"connections": 2}))
        hosts = everything(api, f"{path}/hosts", limit=1)
        assert [(h["token"], h["delay"], h["connections"], h["queued"]) for h in hosts] == [
            ("@both", 5, 2, 1),
            ("two.test", 2, 2, 0),
        ]
        assert refused(api.put("/api/rate-limits/one.test", json={"delay": -1})) == ["delay"]
        ok(api.delete("/api/rate-limits/@both"))
        assert [each["name"] for each in everything(api, "/api/rate-limits")] == ["default"]

        ok(api.delete(path), 409)
        assert ok(api.post(f"{path}/cancel"))["state"] == "cancelled"
        ok(api.post(f"{path}/pause"), 409)
        again = ok(api.post(f"{path}/launches"), 201)
        assert (again["launch"], again["name"], again["waiting"]) == (2, "<b>Papers</b>", 3)
        assert [each["number"] for each in everything(api, f"{path}/launches", limit=1)] == [2, 1]
        assert ok(api.get(f"{path}/report?launch=1"))["state"] == "cancelled"
        for listing in ("traps", "found-hosts", "renders", "qa", "changes"):
            assert everything(api, f"{path}/{listing}") == []
        assert len(ok(api.get("/api/overview"))["launches"]) == 5
        ok(api.post(f"{path}/cancel"))
        ok(api.delete(path))
        ok(api.get(path), 404)


def test_long_lists_are_paged_and_searched_with_nothing_missed(settings, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW", 7)
    monkeypatch.setattr(queue, "SCATTERED_WINDOW", 7)
    monkeypatch.setattr(queue, "MOST_ORIGINS", 2)
    urls = [f"https://host{n % 3}.test/{'100%25_Wanted' if n % 11 == 0 else 'page'}/{n}" for n in range(60)]
    wanted = [url for url in urls if "Wanted" in url]
    with api_on(settings) as api:
        start(api, "job", urls)
        with api.services.db.write() as tx:
            tx.run(
                """UPDATE urls SET tier = 1 + id % 2, priority = id % 5 / 2, rank = id % 7 / 4,
                          cost = 1 + id % 11 / 6 / 3.0, links = id % 13 / 7"""
            )
            in_order = tx.column(f"SELECT url FROM urls ORDER BY origin_id, {BEST_FIRST}")

        def listed(what, **query):
            return [each["url"] for each in everything(api, f"/api/jobs/job/{what}", **query)]

        assert listed("frontier", limit=1) == listed("frontier", limit=100) == in_order
        assert listed("frontier", host="host1.test", limit=8) == [url for url in in_order if "host1" in url]
        assert listed("seeds", limit=25) == listed("seeds", outcome="running", limit=25) == urls
        assert sorted(listed("urls", limit=9)) == sorted(urls)
        for what, more in (("frontier", {}), ("urls", {}), ("seeds", {}), ("seeds", {"outcome": "running"})):
            assert sorted(listed(what, q="%25_wANTED", limit=2, **more)) == sorted(wanted)
            assert listed(what, q="p_ge", **more) == []
        ok(api.post("/api/jobs/job/blocks", json={"substring": ".test"}))
        assert sorted(listed("items", q="wanted", limit=2)) == sorted(wanted)
        assert listed("items", order="newest", limit=9) == listed("items", status="-5001", limit=50)[::-1]
        for cursor in ("nonsense", "WzFd", "OTk5OTk5OTk5OTk5OTk5OTk5OTk5OQ"):
            assert refused(api.get(f"/api/jobs/job/items?after={cursor}")) == ["after"]


def test_a_large_launch_is_counted_behind_the_scenes_and_exactly_once_it_ends(api, monkeypatch):
    for name, value in (("SMALL", 1), ("WAITED_FOR", 1), ("QUICK", 0), ("LEAST_AGE", 3600)):
        monkeypatch.setattr(kept, name, value)
    start(api, "job", [f"https://one.test/{n}" for n in range(5)])

    def report():
        return ok(api.get("/api/jobs/job/report"))

    assert report()["counted_at"] == report()["counted_at"]
    ok(api.post("/api/jobs/job/seeds", json={"seeds": ["https://two.test/"]}))
    eventually(lambda: report()["outcomes"] == {"running": 6}, 60)
    ok(api.post("/api/jobs/job/cancel"))
    assert report()["outcomes"] == {"cancelled": 6}

    # The comparison takes a pass over both launches, and nobody waits for it.
    may_end, compare = threading.Event(), full_report.since_last
    monkeypatch.setattr(full_report, "since_last", lambda *given: may_end.wait(60) and compare(*given))
    ok(api.post("/api/jobs/job/launches"), 201)
    first = report()
    assert (first["urls"], first["since_last"], first["counting"][0]) == ({"queued": 6}, None, "since_last")
    may_end.set()
    eventually(lambda: not report()["counting"], 60)
    assert report()["since_last"]["launch"] == 1


def test_a_domain_crawl_is_repeated_without_the_domains_that_it_found(api):
    start(api, "job", ["https://one.test/"], domains=["test"])
    with api.services.db.write() as tx:
        launch = launches.latest(tx, "job")
        [seed] = seeds.load(tx, tx.column("SELECT id FROM seeds")).values()
        link = Candidate.of(seed, "https://two.test/page", LinkPath(path="L"), seed.url)
        admit(tx, launch.id, Router(tx, launch, launch.settings.domains, Counter()).route([link], {}))
    assert len(everything(api, "/api/jobs/job/seeds")) == 2
    ok(api.post("/api/jobs/job/cancel"))
    assert ok(api.post("/api/jobs/job/launches"), 201)["settings"]["domains"]["suffixes"] == ["test"]
    assert [seed["url"] for seed in everything(api, "/api/jobs/job/seeds")] == ["https://one.test/"]


def test_cron_launches_saved_schedules_within_the_ranges_that_the_server_allowed(laptop, tmp_path):  # noqa: F811
    assert "nothing to launch" in laptop.run("launch", status=2).stderr
    with api_on(laptop.settings, api_allow_private=("127.0.0.0/8",)) as api:
        ok(api.put("/api/schedules/hourly", json={"seeds": ["http://127.0.0.1/"], "schedule": "every 1h"}))
    (folder := tmp_path / "jobs").mkdir()
    assert "hourly" not in laptop.run("launch", "--now", folder).stdout
    assert "hourly: would" in laptop.run("launch", "--dry-run").stdout
    assert "hourly: started launch 1" in laptop.run("launch", "--quiet", folder).stdout
    assert laptop.run("launch", "--quiet", folder).stdout == ""
    with open_services(laptop.settings) as services, services.db.read() as tx:
        assert tx.column("SELECT opened FROM seeds") == ["127.0.0.0/8"]


def test_a_job_is_checked_from_keys_or_a_file_and_errors_name_the_field(api):
    assert refused(api.post("/api/jobs", json={"id": "..", "seeds": ["https://one.test/"]})) == ["id"]
    table = "url,Curator\nhttps://one.test/news/,Ada\nnot a url,Bob\n"
    upload = {"name": "../list.csv", "base64": base64.b64encode(table.encode("utf-16")).decode()}
    [fault] = ok(api.post("/api/check", json={"upload": upload}), 422)["errors"]
    assert fault["line"] == 3
    tried = ["https://one.test/news/a", "https://one.test/sport", "https://one.test/news/"]
    checked = ok(
        api.post("/api/check", json={"upload": upload, "skip_bad": True, "delay": 3, "test_urls": tried})
    )
    assert (checked["seeds_total"], len(checked["skipped"]), checked["seeds"][0]["settings"]["delay"]) == (
        1,
        1,
        3,
    )
    assert [each["in_scope"] for each in checked["tests"]] == [True, False, True]
    assert everything(api, "/api/jobs") == []

    as_file = {"name": "job.yaml", "text": "id: filed\nseeds: [https://one.test/]\n"}
    assert ok(api.post("/api/jobs", json={"upload": as_file}), 201)["id"] == "filed"
    bad = {
        "dealy": 1,
        "seeds": ["https://one.test/", {"url": "https://two.test/", "scope": {"max_hops": "x"}}],
    }
    assert sorted(refused(api.post("/api/jobs", json=bad))) == ["dealy", "seeds[1].scope.max_hops"]
    assert refused(api.post("/api/jobs", json={})) == ["seeds"]
    assert refused(api.post("/api/jobs", json={"seeds": 5})) == ["seeds"]
    assert refused(api.post("/api/jobs", json={"upload": {"base64": "%"}})) == ["upload.base64"]
    assert refused(api.get("/api/jobs?limit=0")) == ["limit"]


def test_saved_policies_and_schedules_work_beside_those_on_file(embedded_settings, laptop, tmp_path):  # noqa: F811
    folder = tmp_path / "jobs"
    folder.mkdir()
    (folder / "slow.yaml").write_text("name: Slow\nlimits: {max_items: 3}\n")
    (folder / "filed.yaml").write_text("seeds: [https://two.test/]\npolicy: brief\nschedule: every 1h\n")
    with api_on(replace(embedded_settings, jobs=folder)) as api:
        ok(api.post("/api/policies", json={"name": "Brief", "limits": {"max_items": 7}}), 201)
        for name in ("brief", "slow", "Deep Crawl"):
            ok(api.post("/api/policies", json={"name": name}), 409)
        assert refused(api.put("/api/policies/Brief", json={"limits": {"max_items": "x"}})) == [
            "limits.max_items"
        ]
        policies = {each["name"]: each for each in everything(api, "/api/policies", limit=3)}
        assert [each["source"] for each in policies.values()] == ["api", "built-in", "built-in", "folder"]
        ok(api.post("/api/policies", json=policies["Broad Crawl"]["policy"] | {"name": "Copy"}), 201)
        assert start(api, "a", policy="Slow")["defaults"]["policy"]["limits"]["max_items"] == 3
        [seed] = json.loads(laptop.run("check", folder / "filed.yaml", "--json").stdout)["seeds"]
        assert seed["policy"]["limits"]["max_items"] == 7

        job = {"seeds": ["https://one.test/"], "policy": "Brief", "schedule": {"every": "1h"}}
        runs = ok(api.put("/api/schedules/hourly", json=job))["next_runs"]
        assert len(set(runs)) == 5
        preview = ok(api.post("/api/check/schedule", json={"schedule": {"cron": "30 2 1 1 *"}, "count": 2}))
        assert [each[4:] for each in preview["next_runs"]] == ["-01-01T02:30:00Z"] * 2
        assert refused(api.post("/api/schedules", json=job | {"schedule": "soon"})) == ["schedule.cron"]
        ok(api.delete("/api/policies/brief"), 409)

        def a_round(at=None):
            with saved.policies_in(api.services.db):
                Round(api.services, print, at).run([read_path(folder), read_saved(api.services)])

        a_round()
        a_round()
        assert ok(api.get("/api/jobs/hourly"))["defaults"]["policy"]["limits"]["max_items"] == 7
        listed = everything(api, "/api/schedules", limit=1)
        assert [(each["id"], each["editable"], each["error"]) for each in listed] == [
            ("filed", False, None),
            ("hourly", True, None),
        ]
        ok(api.put("/api/schedules/filed", json=job), 409)
        a_round(time.time() + 3600)
        assert len(everything(api, "/api/schedules/hourly/jobs")) == 1  # the slot waits for the first to end
        ok(api.post("/api/jobs/hourly/cancel"))
        a_round(time.time() + 3600)
        assert len(everything(api, "/api/schedules/hourly/jobs")) == 2
        paused = ok(
            api.put("/api/schedules/hourly", json=job | {"schedule": {"every": "1h", "enabled": False}})
        )
        assert (paused["enabled"], paused["next_runs"]) == (False, [])
        ok(api.post("/api/jobs/hourly/cancel"))
        assert ok(api.post("/api/schedules/hourly/run"), 201)["launch"] == 3
        ok(api.delete("/api/schedules/hourly"))
        a_round(time.time() + 7200)
        assert len(everything(api, "/api/jobs/hourly/launches")) == 3
        ok(api.get("/api/schedules/hourly"), 404)


def test_crawl_requests_logins_and_parked_messages(api):
    request = {"url": "https://one.test/", "appid": "app", "crawlid": "abc", "cookie": "id=1"}
    ok(api.post("/api/crawl-requests", json=request), 202)
    assert refused(api.post("/api/crawl-requests", json=request | {"maxdepth": 9})) == ["maxdepth"]
    action = {"uuid": "1", "appid": "app", "spiderid": "link", "crawlid": "abc"}
    assert ok(api.post("/api/crawl-requests/actions", json=action | {"action": "info"}))["total_pending"] == 1
    assert ok(api.post("/api/crawl-requests/actions", json=action | {"action": "stop"}))["total_purged"] == 1

    login = {
        "domain": "one.test",
        "login_url": "https://one.test/in",
        "users": [{"username": "a", "password": "b"}],
    }
    shown = ok(api.post("/api/logins", json=login), 201)
    assert everything(api, "/api/logins") == [shown] == [ok(api.put("/api/logins/one.test", json=shown))]
    ok(api.delete("/api/logins/one.test"))
    ok(api.get("/api/logins/one.test"), 404)

    broker = api.services.broker
    broker.publish("crawl-requests", [json.dumps(request).encode(), b"\xff", b"third"])
    with broker.consume("crawl-requests", 1) as consumer:
        consumer.park(consumer.take(1, 30)[0], "it was wrong")
    [parked] = everything(api, "/api/queues/crawl-requests/parked")
    assert (parked["reason"], json.loads(parked["body"])) == ("it was wrong", request | {"cookie": "xxxxx"})
    assert len(everything(api, "/api/queues/crawl-requests/messages", limit=1)) == 2
    ok(api.post("/api/queues/crawl-requests/requeue"))
    assert {"name": "crawl-requests", "ready": 3, "delayed": 0, "parked": 0} in everything(api, "/api/queues")
    ok(api.get("/api/queues/nothing/parked"), 404)
