"""Settings, mistakes in files and parked messages are told in the words of the forms. No agents run."""

import threading
from dataclasses import replace

from playwright.sync_api import expect

from hirsel.shared.curation.schedules.rounds import Round
from hirsel.shared.curation.schedules.sources import read_path
from hirsel.shared.runtime.messages import CAPTURES_TO_EXTRACT, decode_captures
from hirsel.shared.runtime.worker import serve
from tests.hirsel.server.api.conftest import api_on, everything, ok
from tests.support.waiting import eventually

SEED = "https://one.test/"


def park_two(broker):
    """As a real worker does: one message that it cannot read, and one that meets a bug."""

    def agent(_):
        raise KeyError("url_id")

    broker.publish(CAPTURES_TO_EXTRACT, [b'{"captures": "none"}', b'{"version": 1, "captures": [987654]}'])
    options = {"decode": decode_captures, "stop": (stop := threading.Event()), "retry_delay": 0}
    (
        worker := threading.Thread(target=serve, args=(broker, CAPTURES_TO_EXTRACT, agent), kwargs=options)
    ).start()
    try:
        eventually(lambda: len(broker.parked(CAPTURES_TO_EXTRACT, 9)) == 2, 60)
    finally:
        stop.set()
        worker.join()


def test_a_parked_message_says_what_work_it_was_and_folds_the_details(curator, api):
    park_two(api.services.broker)
    curator.sign_in(api.base_url)
    curator.visit("parked")
    curator.sees("Pages whose links are to be read")
    curator.sees("it is not in a form that Hirsel knows")
    row = curator.row("Hirsel met a fault of its own")
    assert "KeyError" not in row.inner_text()
    row.get_by_text("Technical details").click()
    curator.sees("KeyError: 'url_id'")
    curator.press(f"Requeue all: {CAPTURES_TO_EXTRACT}")
    curator.sees("Nothing is parked")
    with api.services.broker.consume(CAPTURES_TO_EXTRACT, 2) as consumer:
        while b"none" not in (delivery := consumer.take(1, 30)[0]).body:
            consumer.ack([delivery])
        consumer.park(delivery, "It is still unreadable")
    curator.page.reload()
    curator.sees("It is still unreadable")
    assert not curator.page.get_by_role("button", name="Requeue all").count()


def test_a_run_s_settings_are_in_words_and_without_secrets(curator, api):
    solver = ok(api.put("/api/solvers/eyes", json={"service_url": "https://solver.test/", "api_key": "hush"}))
    job = {
        "id": "j",
        "seeds": [SEED],
        "scope": {"covers": "host", "blocks": [{"substring": "/tag/"}]},
        "policy": {"limits": {"max_duration": "3h"}, "captcha_solver_id": solver["id"]},
        "job_limits": {"max_bytes": "2 GB"},
        "proxy": "http://ada:hush@proxy.test:3128",
        "behavior_parameters": {"password": "hush"},
    }
    ok(api.post("/api/jobs", json=job), 201)
    curator.sign_in(api.base_url)
    curator.visit("jobs/j?tab=history")
    curator.main.get_by_text("Settings of this run").click()
    names, values = (curator.main.locator(f"details {tag}").all_inner_texts() for tag in ("dt", "dd"))
    assert dict(zip(names, values, strict=True)) == {
        "From each seed, capture": "the whole site",
        "Rest between requests": "0.5 s",
        "Use a browser": "where a page needs it",
        "Addresses to leave out": "(Containing: /tag/)",
        "Longest time": "3 hours",
        "CAPTCHA solver": "eyes",
        "Proxy": "http://xxxxx@proxy.test:3128",
        "Values for the script › Password": "xxxxx",
        "Whole crawl › Most data": "2.0 GB",
    }


def test_history_s_differences_are_in_words(api):
    def difference(place, before, after):
        for document in (before, after):
            ok(api.put(f"/api/{place}", json=document))
        return everything(api, "/api/changes")[0]["detail"].partition(" — ")[2]

    def proxy(password):
        return {"proxy_rules": [{"proxy_url": f"http://ada:{password}@proxy.test:3128"}]}

    last = {"action": "ADD", "amount": 1}
    first = {"pattern": "/tag/", "match": "MATCHES", "action": "MULTIPLY", "amount": 0}
    assert difference("policies/P", {"url_rules": [last]}, {"url_rules": [first, last]}) == (
        "Rules for links: added (Pattern: /tag/, If it: matches, Change the cost: multiply by, Amount: 0)"
    )
    assert difference("policies/P", proxy("hush"), proxy("shush")) == "Rules for proxies: changed"
    monday, daily = ({"seeds": [SEED], "schedule": {"cron": each}} for each in ("30 2 * * 1", "5 14 * * *"))
    assert difference("schedules/s", monday, daily | {"scope": {"max_hops": 2}}) == (
        "Repeat: every Monday at 02:30 → every day at 14:05; Most links from a seed: none → 2"
    )


def test_a_mistake_in_an_upload_names_its_line_and_its_setting(curator, api):
    text = f"seeds: [{SEED}]\njob_limits:\n  max_items: lots\n"
    curator.sign_in(api.base_url)
    curator.visit("new/jobs")
    curator.fill({"Upload a file": True})
    curator.field("File").set_input_files(
        {"name": "job.yaml", "mimeType": "text/plain", "buffer": text.encode()}
    )
    curator.press("Start the crawl")
    curator.is_told("File", "Line 3: Whole crawl › Most URLs: 'lots' is not a")


def test_mistakes_in_files_on_the_server_are_left_to_whoever_keeps_them(curator, settings, tmp_path):
    (folder := tmp_path / "jobs").mkdir()
    (folder / "brief.yaml").write_text("name: Brief\nlimits: {max_items: lots}\n")
    with api_on(replace(settings, jobs=folder)) as api:
        for hops in (1, "far"):
            (folder / "news.yaml").write_text(
                f"seeds: [{SEED}]\nschedule: daily\nscope: {{max_hops: {hops}}}\n"
            )
            Round(api.services, lambda event: None).run([read_path(folder)])
        curator.sign_in(api.base_url)
        curator.visit("schedules")
        expect(curator.row("news")).to_contain_text("its file on the server has a mistake")
        curator.follow("news")
        curator.main.get_by_text("Technical details").click()
        curator.sees("news.yaml:3: scope, max_hops")

        curator.visit("new/jobs")
        curator.fill({"Web addresses": SEED, "Policy": "Brief"})
        curator.press("Start the crawl")
        curator.sees("has mistakes")
        assert "lots" not in curator.main.inner_text()
