"""How the database grows over a year of daily launches, with and without pruning."""

import argparse
import sys
import threading
import time
from contextlib import closing

from bench.support.backends import empty_database
from bench.support.filling import size_of
from bench.support.goals import Figure, judge
from hirsel.processes.team import Team
from hirsel.shared.curation.prune import prune_due
from hirsel.shared.curation.reports.full_report import FullReport, full_report
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.services import Services, open_services
from tests.support.web import Web, links

DAY = 86_400
KEPT = 30  # days, as by default


def crawl(services: Services, job: JobSpec, team: Team) -> int:
    with services.db.write() as tx:
        launch_id = new_launches.start_or_join(tx, job)[0].id
    while True:
        time.sleep(0.05)
        team.tend()
        with services.db.read() as tx:
            if launches.get(tx, launch_id).ended_at:
                return launch_id


def reports(services: Services, launch_ids: list[int]) -> list[FullReport]:
    with services.db.read() as tx:
        return [full_report(tx, services.settings, launches.get(tx, each)) for each in launch_ids]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=365)
    parser.add_argument("--pages", type=int, default=40)
    arguments = parser.parse_args()
    idle = ("render", "checker", "spider", "cataloguer", "receiver")
    with empty_database() as settings:
        with Team(settings, without=idle) as team, closing(Web()) as web, open_services(settings) as services:
            empty, site = size_of(services), web.site()
            paths = (f"/news/2024/a-story-of-usual-length-{n}.html" for n in range(1, arguments.pages))
            site.page("/", links(*site.pages(*paths)))
            data = {"id": "daily", "seeds": [site.url()], "delay": 0, "render": "never"}
            ids = [crawl(services, job_from_data(data, "bench").job, team) for _ in range(arguments.launches)]
        with open_services(settings) as services:
            with services.db.write() as tx:
                ago = f"{DAY} * ({ids[-1]} - id)"
                tx.run(f"UPDATE launches SET started_at = started_at - {ago}, ended_at = ended_at - {ago}")
                urls = tx.value("SELECT sum(items) FROM launches")
            whole, before = size_of(services, compacted=True) - empty, reports(services, ids)
            done = prune_due(services.db, KEPT * DAY, threading.Event())
            pruned, after = size_of(services, compacted=True) - empty, reports(services, ids)
    print(f"{len(ids)} launches and {urls:,} URLs; {len(done)} launches were pruned")
    print(f"without pruning: {whole / 1e6:.1f} MB, {whole / int(urls):.0f} bytes a URL")
    print(f"with pruning:    {pruned / 1e6:.1f} MB, {pruned / int(urls):.0f} bytes a URL")
    return judge(
        Figure("size with pruning, against without", pruned / whole),
        Figure("reports that changed", sum(a != b for a, b in zip(before, after, strict=True)), at_most=0),
    )


if __name__ == "__main__":
    sys.exit(main())
