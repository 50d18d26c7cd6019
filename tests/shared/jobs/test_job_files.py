import json
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.base.problems import JobError
from hirsel.shared.jobs.describe import json_schemas, seed_as_json
from hirsel.shared.jobs.job_shape import INHERITED_FIELDS, JOB_ONLY_FIELDS, SCOPE_FIELDS, SEED_ONLY_FIELDS
from hirsel.shared.jobs.load import check_policy, classify, job_from_data, load_job
from hirsel.shared.jobs.policy_shape import POLICY_FIELDS
from hirsel.shared.jobs.schedule_shape import SCHEDULE_FIELDS
from hirsel.shared.rules import job_model

SEEDS = "seeds: [https://example.org/]\n"


@pytest.mark.parametrize(
    ("line", "key", "expected"),
    [
        ("delay: 90s", "delay", 90),
        ("Delay: 1,5", "delay", 1.5),
        ("delay: 1e-05", "delay", 0.00001),
        ("Time Limit: 1h 30 min", "time_limit", 5400),
        ("time-limit: 01:30:00", "time_limit", 5400),
        ("time_limit: 0", "time_limit", None),
        ("max_size: 2 GB", "max_size", 2 * 10**9),
        ("max_size: 1,5MiB", "max_size", 3 * 2**19),
        ("max_size: 1,000,000", "max_size", 10**6),
        ("ignore_robots:\xa0Yes", "ignore_robots", True),
        ("render: NEVER", "render", "never"),
        ("user_agent: “Bot 1”", "user_agent", "Bot 1"),
        ("proxy: localhost:8000", "proxy", "http://localhost:8000"),
        ("scope: Host", "scope", job_model.Scope(covers="host")),
        ("scope: {max_hops_off_surt: 2}", "scope", job_model.Scope(max_hops_off=2)),
        ("resolve: ['Bücher.test:80:127.0.0.2']", "resolve", {"xn--bcher-kva.test": "127.0.0.2"}),
        ("allow_private: 10.0.0.1, 10.1.0.0/16", "allow_private", ("10.0.0.1/32", "10.1.0.0/16")),
    ],
)
def test_settings_as_people_write_them(load, line, key, expected):
    assert getattr(load(SEEDS + line).job.seeds[0].settings, key) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dealy: 1", "job.yaml:2: unknown setting 'dealy'. Did you mean 'delay'?"),
        ("max_hops: 1", "belongs under 'scope'"),
        ("seeds: [b.org]", "set twice"),
        ("delay: -1", "negative"),
        ("delay: .nan", "is not a length of time"),
        ("delay: 1,500", "could mean 1500 or 1.5"),
        ("priority: 101", "between 1 and 100"),
        ('user_agent: "a\\r\\nX: b"', "control character"),
        ("warcprox_meta: {warc-prefix: ../x}", "cannot start a file's name"),
        ("scope: {blocks: [{domain: a.org}, {regex: '('}]}", "blocks, rule 2, regex"),
        ("scope: {blocks: [{}]}", "would match every URL"),
        ("policy: Deep Crwl", "Did you mean 'Deep Crawl'?"),
        ("policy: {replaces_automatic_rule: true}", "unknown setting"),
        ("policy: {url_rules: [{pattern: a, action: ADD, amount: 1}]}", "the last rule must not"),
        ("policy: {mime_type_rules: [{save: no}, {save: yes}]}", "rule 1: has no pattern or match"),
        ("schedule: 61 * * * *", "not a cron expression"),
        ("schedule: {frequency: daily}", "needs a start"),
        ("schedule: {every: 6h, start: 01/02/2027}", "ambiguous"),
        ("schedule: {every: 6h, timezone: Europe/Londn}", "Europe/London"),
        ("metadata: !!python/object:os.system {}", "not allowed"),
        ("metadata: " + "[" * 10_000, "nested more than"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "multiply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_once(mistakes, line, expected):
    (message,) = mistakes(SEEDS + line)
    assert expected in message


def test_every_mistake_is_reported_with_its_line(mistakes):
    found = mistakes("dealy: 1\nseeds:\n- ftp://example.org/\n- url: a.org\n  dedup: maybe\n- delay: 1\n")
    assert [message.split(":")[1] for message in found] == ["1", "3", "5", "6"]


def test_seeds_inherit_and_share_settings(load):
    first, second, third = load(
        "delay: 3\nscope: {blocks: [{domain: a.org}]}\nmetadata: {country: no, code: 007}\nseeds:\n"
        "- &own {url: a.org, delay: null, scope: {blocks: [{url_match: STRING_MATCH, value: x}]}}\n"
        "- {<<: *own, url: b.org, metadata: {n: 1}}\n- c.org\n"
    ).job.seeds
    assert first.settings is second.settings
    assert (first.settings.delay, third.settings.delay) == (0.5, 3)
    assert first.settings.scope.blocks == (
        job_model.ScopeRule(domain="a.org"),
        job_model.ScopeRule(substring="x"),
    )
    assert second.metadata == {"country": "no", "code": "007", "n": 1}


def test_a_seed_refines_a_named_policy(load):
    seed = "seeds: [{url: a.org, policy: {limits: {max_items: 5}, url_rules: [{action: add, amount: 2}]}}]"
    job = load(seed, overrides={"policy": "deep crawl"}).job
    policy = job.seeds[0].settings.policy
    assert policy.limits == job_model.Limits(max_cost=10, max_items=5)
    assert policy.url_rules == (job_model.UrlRule(action="ADD", amount=2),)
    assert job.defaults.policy.replaces_automatic_rule
    assert set(job.inputs) == {"job.yaml", "deep-crawl.yaml"}


def test_a_policy_is_found_beside_the_job(load):
    Path("p.yaml").write_text("name: Text only\nmime_type_rules: [{save: no}]\n")
    loaded = load(SEEDS + "policy: Text only")
    assert loaded.job.defaults.policy == check_policy(Path("p.yaml")).policy
    assert "drop CSS" in str(loaded.warnings[0])
    assert (classify(Path("p.yaml")), classify(Path("job.yaml"))) == ("policy", "job")


def test_a_schedule_reads_dates_in_its_zone(load):
    written = (
        "overlap: skip\nschedule: {every: 6h, startDate: 2027-07-01 9:00, end: 2027-07-02, timezone: cet}"
    )
    schedule = load(SEEDS + written).job.settings.schedule
    assert (schedule.time_unit, schedule.num_units, schedule.overlap) == ("HOURS", 6, "skip")
    assert schedule.start == datetime.fromisoformat("2027-07-01T07:00Z").timestamp()
    assert schedule.end == pytest.approx(datetime.fromisoformat("2027-07-02T22:00Z").timestamp(), abs=1)


@pytest.mark.parametrize(
    ("written", "cron"),
    [("*/5 * * * * # often", "*/5 * * * *"), ("@daily", "0 0 * * *"), ("Quarterly", "0 0 1 */3 *")],
)
def test_short_schedules(load, written, cron):
    job = load(text := f"{SEEDS}schedule: {written}").job
    assert (job.settings.schedule.cron, job.inputs["job.yaml"]) == (cron, text.encode())


def test_secrets_are_kept_out_of_copies_and_descriptions(load):
    job = load(
        "name: é\nproxy: me:hunter1@localhost:1\nmetadata: {a: &p hunter2}\n# password: hunter3\nseeds:\n"
        "- {url: 'https://u:hunter4@a.org/', password: *p}\n"
        "- url: b.org\n  Password: |\n    hunter5\n  delay: 1\n"
    ).job
    assert b"hunter" not in job.inputs["job.yaml"]
    assert load(job.inputs["job.yaml"]).job.seeds[1].settings.delay == 1
    assert "hunter" not in json.dumps(seed_as_json(job.seeds[0]) | {"metadata": None})


def test_json_with_tabs_and_an_emoji(load):
    job = load(json.dumps({"id": 7, "name": "🐑", "seeds": [{"url": "a.org"}]}, indent="\t"), "job.txt").job
    assert (job.id, job.name) == ("7", "🐑")


@pytest.mark.parametrize("word", ["job.yaml", "job.yam", "seeds.cvs", "seeds.md", "jobs/daily", "myjob"])
def test_a_mistyped_file_is_not_a_host(word):
    with pytest.raises(JobError, match="neither a file nor a URL"):
        load_job([word])


def test_an_id_depends_on_the_set_of_seeds():
    both, swapped, one = (
        load_job(urls).job.id for urls in (["a.org", "b.org"], ["b.org", "a.org"], ["a.org"])
    )
    assert both == swapped != one


def test_data_cannot_name_a_file():
    with pytest.raises(JobError, match="only in a job file"):
        job_from_data({"seeds_file": __file__}, "request")


def test_every_field_of_the_models_can_be_written():
    unwritable = set(job_model.SeedSettings.__struct_fields__) - set(INHERITED_FIELDS | SEED_ONLY_FIELDS)
    assert unwritable == {
        "proxy_ranges",
        "render_request",
    }  # the API or a message sets them, and a job must not
    assert set(job_model.JobSettings.__struct_fields__) <= set(JOB_ONLY_FIELDS)
    assert set(job_model.Schedule.__struct_fields__) <= set(SCHEDULE_FIELDS)
    assert set(job_model.Policy.__struct_fields__) - set(POLICY_FIELDS) == {"replaces_automatic_rule"}


KEYS = st.sampled_from([*INHERITED_FIELDS, *JOB_ONLY_FIELDS, *SCOPE_FIELDS, *POLICY_FIELDS, *SCHEDULE_FIELDS])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.dictionaries(KEYS, VALUES, max_size=2), st.dictionaries(KEYS, VALUES, max_size=1))
def test_any_data_loads_or_is_refused_with_a_remedy(top, own):
    try:
        job = job_from_data(top | {"seeds": [own | {"url": "a.org"}]}, "data").job
    except JobError as error:
        assert all(problem.remedy for problem in error.problems)
    else:
        assert json.dumps(seed_as_json(job.seeds[0]), allow_nan=False)


def test_brozzlers_examples_load_and_fit_the_schema(data):
    folder = data / "jobs" / "brozzler"
    for path in folder.glob("*-*.yaml"):
        assert load_job([str(path)]).job.seeds
        jsonschema.validate(yaml.safe_load(path.read_text()), json_schemas()["job"])
    seeds = load_job([str(folder / "doc-inheritance.yaml")]).job.seeds
    assert [seed.settings.time_limit for seed in seeds] == [60, 30, 10]
    assert seeds[0].settings.warcprox_meta["stats"]["buckets"] == ["job1-stats", "job1-seed1-stats"]


def test_the_schemas_refuse_unknown_keys():
    for schema in json_schemas().values():
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"seeds": ["a.org"], "dealy": 1}, schema)


@pytest.mark.parametrize(
    ("proxy", "is_idle"), [("", True), ("socks5://a.test", True), ("a.test:8000", False)]
)
def test_warcprox_meta_is_warned_of_unless_an_http_proxy_gets_it(load, proxy, is_idle):
    warnings = load(f"{SEEDS}proxy: {proxy}\nwarcprox_meta: {{stats: {{buckets: [a]}}}}").warnings
    assert any("has no effect" in str(warning) for warning in warnings) == is_idle
