import json

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.jobs.w3act.feed import jobs_from_feed, read_feed

MIB = 2**20


def entry(frequency="DAILY", start=1767258000000, end=None, **fields):
    schedule = {"startDate": start, "endDate": end, "frequency": frequency}
    return {"id": 7, "title": "Example", "seeds": ["https://example.org/"], "schedules": [schedule]} | fields


def job_of(target):
    (job,), problems = jobs_from_feed([target])
    assert problems == []
    return job


@pytest.mark.parametrize(
    ("scope", "covers"),
    [("resource", "page"), ("plus1", "plus1"), ("root", "prefix"), ("subdomains",) * 2, (None, "prefix")],
)
def test_scope(scope, covers):
    assert job_of(entry(scope=scope)).seeds[0].settings.scope.covers == covers


@pytest.mark.parametrize(
    ("depth", "quota"),
    [("CAPPED", 512 * MIB), ("CAPPED_LARGE", 2048 * MIB), ("DEEP", None), (None, 512 * MIB)],
)
def test_depth_is_a_byte_quota_and_nothing_else(depth, quota):
    settings = job_of(entry(depth=depth, ignoreRobotsTxt=None)).seeds[0].settings
    assert (settings.policy.limits.max_bytes, settings.scope.max_hops) == (quota, None)
    assert not settings.ignore_robots


def test_seeds_on_one_server_share_its_quota():
    seeds = ["https://example.org/a/", "https://example.org/b/", "https://example.net/"]
    assert job_of(entry(seeds=seeds)).settings.job_limits.max_bytes == 1024 * MIB


def test_robots_watch_and_identity():
    job = job_of(
        entry(ignoreRobotsTxt=True, watched=True, documentUrlScheme="example.org/d/", title="A\nB\x1b")
    )
    (seed,) = job.seeds
    assert (job.id, job.name, seed.metadata) == ("w3act-7", "A B", {"w3act_target": 7})
    assert seed.settings.ignore_robots and seed.settings.watched
    assert seed.settings.document_prefix == "example.org/d/"


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (1767258000000, 1767344400000, (1767258000, 1767344400)),
        ("2026-01-01 09:00:00", "", (1767258000, None)),
        ("1767258000000", 0, (1767258000, None)),
        pytest.param(1_000_000_000, None, (1_000_000, None), id="milliseconds however small"),
    ],
)
def test_dates(start, end, expected):
    schedule = job_of(entry("monthly", start, end)).settings.schedule
    assert (schedule.frequency, schedule.start, schedule.end) == ("MONTHLY", *expected)


@pytest.mark.parametrize(
    ("asked", "ids"), [("all", [0, 1, 2]), ("frequent", [0, 1]), ("Weekly", [1]), ("nevercrawl", [])]
)
def test_frequencies_select(asked, ids):
    words = ("DAILY", "WEEKLY", "DOMAINCRAWL", "NEVERCRAWL")
    jobs, problems = jobs_from_feed([entry(word, id=n) for n, word in enumerate(words)], frequency=asked)
    assert ([job.id for job in jobs], problems) == ([f"w3act-{n}" for n in ids], [])
    assert all(job.settings.schedule is None for job in jobs[2:])


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (entry(depth="CAPED"), "Did you mean 'CAPPED'?"),
        (entry(scope="everything"), "is not a scope"),
        (entry(seeds=[]), "no seeds"),
        (entry(seeds=None), "seeds"),
        (entry(seeds="https://example.org/"), "seeds"),
        (entry(seeds=["javascript:void(0)"]), "target 7"),
        (entry("FORTNIGHTLY"), "FORTNIGHTLY"),
        (entry(start=None), "needs a start"),
        (entry(start=10**30), "target 7"),
        (entry(end=5), "ends before it starts"),
        (entry(id=None), "entry 1"),
        ("a target", "is not a target"),
    ],
)
def test_a_bad_target_costs_only_its_own_job(bad, said):
    jobs, problems = jobs_from_feed([bad, entry(id=8)])
    assert [job.id for job in jobs] == ["w3act-8"]
    assert said in "\n".join(map(str, problems))


def test_a_bad_seed_costs_only_itself():
    (job,), (problem,) = jobs_from_feed([entry(seeds=["mailto:a@example.org", "https://example.org/"])])
    assert [seed.url for seed in job.seeds] == ["https://example.org/"]
    assert "target 7" in str(problem)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_feed_is_a_list_or_lines(tmp_path, encoding):
    entries, path = [entry(), entry(id=8)], tmp_path / "feed"
    for text in (json.dumps(entries, indent=1), "\r\n".join(map(json.dumps, entries)) + "\n\n"):
        path.write_text(text, encoding)
        assert read_feed(path) == entries


@pytest.mark.parametrize("text", ["", "<form>Log in</form>", '[{"id": 1', '{"id": 1}\n{"id"', "[" * 5000])
def test_a_file_that_is_no_feed_is_refused(tmp_path, text):
    (path := tmp_path / "feed").write_text(text)
    with pytest.raises(InputError, match="is not a crawl feed"):
        read_feed(path)


@pytest.mark.parametrize(
    ("name", "seeds"),
    [("feed-derived.jsonl", 13), ("feed-doc-epoch-dates.json", 1), ("feed-doc-text-dates.jsonl", 1)],
)
def test_published_feeds(data, name, seeds):
    jobs, problems = jobs_from_feed(read_feed(data / "jobs" / "w3act" / name))
    assert (sum(len(job.seeds) for job in jobs), problems) == (seeds, [])
    assert all(job.settings.schedule.start > 1.4e9 for job in jobs)
