from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.rules.job_model import Schedule
from hirsel.shared.rules.schedules import MAX_COUNTED, due, launch_name, next_times

LONDON = "Europe/London"
HOUR, DAY = 3600, 86_400
AFTER = Schedule(time_unit="HOURS", num_units=2, timing="AFTER_PREVIOUS_JOB_FINISHED")


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("UTC")).timestamp()


NOON = utc("2027-06-01 12:00")


def ask(schedule, now, known_since=NOON, **history):
    blank = {"last_due": None, "last_started": None, "last_ended": None, "running": False}
    return due(schedule, now, known_since=known_since, **blank | history)


def run_launcher(schedule, wakings):
    """What a launcher that wakes at these times, twice each, launches."""
    launches = []
    for now in sorted(list(wakings) * 2):
        verdict = ask(schedule, now, wakings[0], last_due=launches[-1].at if launches else None)
        if verdict.at is not None:
            assert verdict.at <= now
            launches.append(verdict)
    return launches


@pytest.mark.parametrize(
    ("fields", "after", "expected"),
    [
        pytest.param(
            {"frequency": "MONTHLY", "start": utc("2027-01-31 09:00")},
            "2027-01-01",
            ["2027-01-31 09:00", "2027-02-28 09:00", "2027-03-31 09:00", "2027-04-30 09:00"],
            id="the 31st clamps and recovers, on any weekday",
        ),
        pytest.param(
            {"frequency": "ANNUAL", "start": utc("2024-02-29")},
            "2026-06-01",
            ["2027-02-28", "2028-02-29"],
            id="29 February",
        ),
        pytest.param(
            {"cron": "*/30 1 * * *", "timezone": LONDON},
            "2027-03-28",
            ["2027-03-28 01:00", "2027-03-29 00:00"],
            id="cron in a skipped hour",
        ),
        pytest.param(
            {"cron": "30 1 * * *", "timezone": LONDON},
            "2027-10-31",
            ["2027-10-31 00:30", "2027-11-01 01:30"],
            id="cron in a repeated hour",
        ),
        pytest.param(
            {"cron": "30 * * * *", "timezone": LONDON},
            "2027-10-31",
            ["2027-10-31 00:30", "2027-10-31 01:30", "2027-10-31 02:30"],
            id="an hourly job keeps its pace",
        ),
        pytest.param(
            {"frequency": "DAILY", "start": utc("2027-01-01 01:30"), "timezone": LONDON},
            "2027-03-27",
            ["2027-03-27 01:30", "2027-03-28 01:00", "2027-03-29 00:30"],
            id="a frequency keeps its time of day",
        ),
    ],
)
def test_slots(fields, after, expected):
    assert next_times(Schedule(**fields), utc(after), len(expected)) == [utc(time) for time in expected]


@pytest.mark.parametrize(
    ("fields", "now", "expected"),
    [
        ({"cron": "0 11 * * *"}, NOON, NOON - HOUR),
        ({"cron": "59 10 * * *"}, NOON, None),
        ({"frequency": "DAILY", "start": NOON - 9 * DAY - 600}, NOON, NOON - 600),
        ({"frequency": "DAILY", "start": NOON - 9 * DAY - 2 * HOUR}, NOON, None),
        ({"time_unit": "WEEKS"}, NOON + 2, NOON),
        ({"time_unit": "YEARS", "num_units": 10**9}, NOON + DAY, NOON),
        ({"time_unit": "WEEKS", "enabled": False}, NOON, None),
        ({"cron": "0 * * * *", "start": NOON + 1}, NOON + 60, None),
        ({"cron": "0 * * * *", "start": NOON, "end": NOON}, NOON + 2, NOON),
        ({"cron": "0 * * * *", "end": NOON}, NOON + DAY, None),
    ],
)
def test_a_job_first_seen_at_noon(fields, now, expected):
    assert ask(Schedule(**fields), now).at == expected


def test_years_of_missed_minutes_are_made_up_once():
    later = NOON + 3000 * DAY
    assert ask(Schedule(time_unit="MINUTES"), later, last_due=NOON)[:2] == (later, 3000 * 1440 - 1)
    assert ask(Schedule(cron="* * * * *"), later, last_due=NOON)[:2] == (later, MAX_COUNTED)


def test_an_interval_does_not_drift():
    wakings = [NOON + hour * HOUR + (hour * 7 + 5) % 11 for hour in range(30)]
    launches = run_launcher(Schedule(time_unit="HOURS"), wakings)
    assert [launch.at for launch in launches] == [NOON + hour * HOUR for hour in range(30)]


def test_overlap():
    history = {"last_due": NOON, "last_started": NOON + 1}
    skip, replace = (Schedule(cron="0 * * * *", overlap=word) for word in ("skip", "replace"))
    assert ask(replace, NOON + HOUR, running=True, **history).at == NOON + HOUR
    assert "skipped" in ask(skip, NOON + HOUR, running=True, **history).reason
    history["last_ended"] = NOON + HOUR + 60
    assert ask(skip, NOON + HOUR + 120, **history).at is None
    assert ask(skip, NOON + 2 * HOUR, **history)[:2] == (NOON + 2 * HOUR, 1)


@pytest.mark.parametrize(
    ("hours", "history", "expected"),
    [
        pytest.param(0, {}, 0, id="the first is due at once"),
        pytest.param(9, {"last_due": 0, "last_started": 0, "running": True}, None, id="still running"),
        pytest.param(6, {"last_due": 0, "last_started": 0, "last_ended": 5}, None, id="resting"),
        pytest.param(7, {"last_due": 0, "last_started": 0, "last_ended": 5}, 7, id="rested"),
        pytest.param(8, {"last_due": 7, "last_started": 0, "last_ended": 5}, None, id="asked twice"),
        pytest.param(3, {"last_due": 0, "last_started": 0}, 2, id="stalled"),
    ],
)
def test_counting_from_the_previous_end(hours, history, expected):
    times = {name: value if name == "running" else NOON + value * HOUR for name, value in history.items()}
    assert ask(AFTER, NOON + hours * HOUR, **times).at == (
        None if expected is None else NOON + expected * HOUR
    )


def test_launch_name():
    named = Schedule(cron="0 * * * *", timezone=LONDON, job_name="News {COUNT} {DATE} {TIME}")
    assert launch_name(named, "news", 3, NOON) == f"News 3 2027-06-01T13:00:00 {int(NOON)}"
    assert launch_name(AFTER, "news", 3, NOON) == "news"


CHANGES = ["2027-03-13", "2027-03-27", "2027-04-02", "2027-09-04", "2027-10-02", "2027-10-30", "2027-11-06"]
KINDS = [
    *({"cron": cron} for cron in ("30 1 * * *", "*/20 0-3 * * *", "15 * * * *", "0 2 * * 0", "0 0 L * *")),
    *({"frequency": frequency} for frequency in ("DAILY", "WEEKLY", "MONTHLY")),
    {"time_unit": "MINUTES", "num_units": 50},
    {"time_unit": "DAYS", "num_units": 2},
]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    kind=st.sampled_from(KINDS),
    zone=st.sampled_from(["UTC", LONDON, "America/New_York", "Australia/Lord_Howe", "America/Santiago"]),
    day=st.sampled_from(CHANGES).map(utc),
    start=st.integers(-48, 48),
    minutes=st.lists(st.integers(1, 4 * 1440), min_size=5, max_size=40),
)
def test_each_slot_is_launched_or_missed_exactly_once(kind, zone, day, start, minutes):
    schedule = Schedule(**kind, timezone=zone, start=day + start * 1800)
    wakings = [day, *sorted(day + minute * 60 + 1 for minute in minutes)]
    slots = [slot for slot in next_times(schedule, day - HOUR - 1, 130) if slot <= wakings[-1]]
    latest = {max((slot for slot in slots if slot <= now), default=None) for now in wakings} - {None}

    launches = run_launcher(schedule, wakings)

    assert [launch.at for launch in launches] == sorted(latest)
    assert sum(launch.missed + 1 for launch in launches) == len(slots)
