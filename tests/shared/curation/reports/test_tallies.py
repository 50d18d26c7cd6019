"""The sums that triggers keep, against a count of the rows themselves."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from hirsel.shared.curation.reports.counts import counts_of
from hirsel.shared.curation.reports.seed_reports import seed_reports
from hirsel.shared.frontier import tallies
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.viruses.verdicts import TOO_LARGE_NOTE

STATES = ("queued", "leased", "deferred", "fetched", "failed", "skipped", "left")
CAUSES = (None, "no_answer", "challenge", "fresh")


@pytest.mark.parametrize("on_postgres", [False, True])
def test_tallies_follow_any_change_and_go_with_their_job(embedded_settings, on_postgres, request):
    url = request.getfixturevalue("database_url") if on_postgres else None
    settings = replace(embedded_settings, database_url=url)
    chance = random.Random(8)
    job = job_from_data({"id": "job", "seeds": ["https://one.test/", "https://two.test/"]}, "test").job
    with open_services(settings) as services, services.db.write() as tx:
        launch, _ = new_launches.start_or_join(tx, job)
        fronts = tx.all("SELECT seed_id, origin_id FROM urls")
        row = {"launch_id": launch.id, "url": "https://one.test/x", "path": "L"}
        place = dict.fromkeys(("tier", "priority", "rank", "cost", "hops", "hops_off"), 1)
        ids = tx.insert(
            "urls", [row | place | fronts[0]._asdict() | {"key": n, "state": "queued"} for n in range(60)]
        )
        for turn in range(60):
            some, status = chance.sample(ids, 5), chance.choice((200, 404))
            answer = {"url_key": 1, "logged_at": 1, "status": status, "warc_id": 1, "size": 10}
            answer |= {"mime": chance.choice((None, "text/html")), "notes": TOO_LARGE_NOTE * (turn < 3)}
            made = tx.insert("captures", [row | answer | {"url_id": n, "start": turn * 99 + n} for n in some])
            tx.update(
                "urls",
                "capture_id = :capture_id, status = :status",
                [{"id": n, "capture_id": c, "status": status} for n, c in zip(some, made, strict=True)],
            )
            tx.run(
                """UPDATE urls SET state = :state, cause = :cause, seed_id = :seed_id, origin_id = :origin_id
                   WHERE id IN :ids""",
                **chance.choice(fronts)._asdict(),
                state=chance.choice(STATES),
                cause=chance.choice(CAUSES),
                ids=some[: chance.randint(1, 5)],
            )
        rows = tx.all("SELECT u.*, c.mime FROM urls u LEFT JOIN captures c ON c.id = u.capture_id")
        counts = counts_of(tx, launch.id, obeys_crawl_delay=True)
        answered = [each for each in rows if each.capture_id]
        assert {c.name: c.urls for c in counts.by_status} == Counter(str(each.status) for each in answered)
        assert {c.name: c.urls for c in counts.by_type} == Counter(
            each.mime or "unknown" for each in answered
        )
        assert counts.bytes_new == 3000
        assert sum(group.unscanned for group in tallies.answers_of(tx, launch.id)) == 15

        tx.run("DELETE FROM urls WHERE id IN :ids", ids=ids[:7])
        rows = tx.all("SELECT * FROM urls")
        for seed in seed_reports(tx, launch):
            own = [each for each in rows if each.seed_id == seed.id]
            assert seed.urls == Counter(each.state for each in own)
            assert seed.still_fresh == sum((e.state, e.cause) == ("skipped", CAUSES[3]) for e in own)
            assert seed.captured == sum(
                (e.state, e.status) == ("fetched", 200) and e.cause != CAUSES[2] for e in own
            )
        queued = tallies.queued_by_origin(tx, launch.id, [each.origin_id for each in fronts])
        assert queued == Counter(each.origin_id for each in rows if each.state == "queued")
        assert tallies.waiting_in(tx, [launch.id]).total() == sum(each.state in STATES[:3] for each in rows)
        tx.run("UPDATE urls SET state = 'left'")
        launches.cancel(tx, launch.id)
        launches.finish_those_done(tx)
    with open_services(settings) as services:
        delete_job(services, "job", with_warcs=False)
        with services.db.read() as tx:
            assert tx.column("SELECT 1 FROM url_tallies UNION ALL SELECT 1 FROM answer_tallies") == []
