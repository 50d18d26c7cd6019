"""Reports as CSV, and seeds as a list that loads again."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from hirsel.shared.curation.reports.counts import Count, Wait
from hirsel.shared.curation.reports.full_report import FullReport
from hirsel.shared.curation.reports.overview import Overview
from hirsel.shared.curation.reports.seed_reports import SeedReport
from hirsel.shared.frontier import profiles
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import own_scope
from hirsel.shared.jobs.columns import is_setting_heading
from hirsel.shared.rules.job_model import Scope
from hirsel.shared.runtime.db.database import Tx

Rows = Iterator[Sequence[object]]

_FORMULA = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_SEED_COLUMNS = (
    "url",
    "outcome",
    "reason",
    "limit",
    "left",
    "captured",
    "usual_yield",
    "bytes",
    "never_arrived",
)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """All text is quoted, or a spreadsheet that parts cells at semicolons could find a formula inside one."""
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([defused(cell) for cell in row] for row in rows)
    return stream.getvalue()


def defused(cell: object) -> object:
    """Escapes a cell that a spreadsheet would run as a formula."""
    if isinstance(cell, str):
        return ("'" if _FORMULA.match(cell) else "") + cell.replace("\r\n", "\n").replace("\r", "\n")
    return cell


def _metadata_keys(seeds: Iterable[SeedReport]) -> list[str]:
    return list({key: None for seed in seeds for key in seed.metadata})


def _metadata(seed: SeedReport, keys: Sequence[str]) -> list[str]:
    return [as_text(seed.metadata[key]) if key in seed.metadata else "" for key in keys]


def _headed(own: Sequence[str], keys: Sequence[str]) -> list[str]:
    """Column headings. A metadata key gets a prefix if it could be mistaken for one of our columns or a setting."""
    clashing = {key for key in keys if key.lower() in own or is_setting_heading(key)}
    return [*own, *(f"metadata.{key}" if key in clashing else key for key in keys)]


def _seed_cells(seed: SeedReport, keys: Sequence[str]) -> list[object]:
    return [*(getattr(seed, name) for name in _SEED_COLUMNS), *_metadata(seed, keys)]


def report_rows(report: FullReport, table: str) -> Rows:
    if table == "seeds":
        keys = _metadata_keys(report.seeds)
        yield _headed((*_SEED_COLUMNS, "earlier_outcome", "earlier_captured"), keys)
        differing = {each.url: each for each in report.since_last.seeds} if report.since_last else None
        for seed in report.seeds:
            yield [*_seed_cells(seed, ()), *_earlier(seed, differing), *_metadata(seed, keys)]
    elif table == "waits":
        yield Wait.__struct_fields__
        for wait in report.counts.waited_on:
            yield [*msgspec.structs.astuple(wait)[:-1], "; ".join(wait.causes)]
    else:
        yield (table, *Count.__struct_fields__[1:])
        yield from map(msgspec.structs.astuple, getattr(report.counts, f"by_{table}"))


def _earlier(seed: SeedReport, differing: dict[str, Any] | None) -> tuple[object, object]:
    if differing is None:
        return None, None
    change = differing.get(seed.url)
    return (change.earlier_outcome, change.earlier_captured) if change else (seed.outcome, seed.captured)


def overview_rows(overview: Overview) -> Rows:
    """A row for each missed launch and each launch, and under it one for each seed that needs a look."""
    keys = _metadata_keys(seed for line in overview.launches for seed in line.seeds)
    headings = _headed(("job", "launch", "state", "time", *_SEED_COLUMNS), keys)
    yield headings

    def padded(*cells: object) -> list[object]:
        return [*cells, *[None] * (len(headings) - len(cells))]

    for missed in overview.missed:
        yield padded(missed.job, None, missed.fate, missed.due.isoformat(), None, None, missed.reason)
    for line in overview.launches:
        state = "stalled" if line.stalled else line.state
        launch = (line.job, line.launch, state, line.started.isoformat(timespec="seconds"))
        if line.stalled or not line.seeds:
            yield padded(*launch, None, None, line.stalled)
        yield from ([*launch, *_seed_cells(seed, keys)] for seed in line.seeds)


def seeds_as_data(tx: Tx, launch: Launch, seeds: Sequence[SeedReport]) -> list[dict[str, Any]]:
    """Seeds in job-file form. Each keeps its scope; budgets and `domains` are left for the next job to set."""
    profile_ids = dict(
        tx.all("SELECT id, profile_id FROM seeds WHERE id IN :ids", ids=[seed.id for seed in seeds])
    )
    scopes = {
        profile_id: own_scope(profiles.settings_in(tx, stored), launch.settings.domains)
        for profile_id, stored in tx.all(
            "SELECT id, settings FROM profiles WHERE id IN :ids", ids=set(profile_ids.values())
        )
    }
    usual = msgspec.to_builtins(Scope())
    written = {
        profile_id: {
            key: value
            for key, value in msgspec.to_builtins(scope, enc_hook=list).items()
            if value != usual[key]
        }
        for profile_id, scope in scopes.items()
    }
    return [
        {"url": seed.url, "scope": written[profile_ids[seed.id]], "metadata": seed.metadata} for seed in seeds
    ]


def seed_list(seeds: Sequence[dict[str, Any]]) -> str:
    """A plain list, or CSV if the seeds have more to them than URLs."""
    keys = list({key: None for seed in seeds for key in seed["metadata"]})
    limits = [
        key for key in ("covers", "max_hops", "max_hops_off") if any(key in seed["scope"] for seed in seeds)
    ]
    if not (keys or limits):
        return "".join(f"{seed['url']}\n" for seed in seeds)
    rows = (
        [
            seed["url"],
            *map(seed["scope"].get, limits),
            *(as_text(seed["metadata"].get(key, "")) for key in keys),
        ]
        for seed in seeds
    )
    return as_csv([_headed(("url", *limits), keys), *rows])
