"""`hirsel crawl`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from hirsel.cli.commands.common import Dir, given, say, warn

if TYPE_CHECKING:
    from hirsel.shared.rules.job_model import JobSpec
    from hirsel.shared.runtime.settings import Settings

Sources = Annotated[list[str], typer.Argument(metavar="URL... | JOB.yaml | SEEDLIST", show_default=False)]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Go on with the good seeds, and list the others.")]
NOT_ALL_COMPLETE = 3


def crawl(
    sources: Sources,
    folder: Dir = None,
    job_id: Annotated[str | None, typer.Option("--id", help="The job's id.")] = None,
    delay: Annotated[str | None, typer.Option(help="Rest between requests to a host. Default: 0.5s.")] = None,
    scope: Annotated[
        str | None, typer.Option(help="page, plus1, prefix (the default), host or subdomains.")
    ] = None,
    max_hops: Annotated[
        int | None, typer.Option(help="Follow links no further than this from a seed.")
    ] = None,
    time_limit: Annotated[str | None, typer.Option(help="For each seed, such as 10min.")] = None,
    policy: Annotated[str | None, typer.Option(help="A policy's name.")] = None,
    collections: Annotated[
        list[str] | None,
        typer.Option("--collection", metavar="TITLE", help="Put the job in this collection. Repeatable."),
    ] = None,
    skip_bad: SkipBad = False,
    detach: Annotated[
        bool, typer.Option("--detach", help="Only submit it, for agents that run elsewhere.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 3 unless every seed is complete.")
    ] = False,
) -> None:
    """Crawl to the end. Run again, it resumes an unfinished launch, or else starts a new one."""
    from hirsel.cli.crawl_run import run_launch, submit
    from hirsel.shared.runtime.settings import load_settings

    settings = load_settings(folder)
    limits = given(covers=scope, max_hops=max_hops)
    job = read_job(
        settings,
        sources,
        skip_bad,
        given(
            id=job_id,
            delay=delay,
            time_limit=time_limit,
            policy=policy,
            scope=limits or None,
            collections=collections or None,
        ),
    )
    if detach:
        launch = submit(settings, job)
        say(
            f"Launch {launch.number} of {launch.job_id} is with the agents. `hirsel report` shows how it goes."
        )
        return
    report = run_launch(settings, job)
    if report.state != "finished":
        raise typer.Exit(1)
    if strict and any(seed.outcome != "complete" for seed in report.seeds):
        raise typer.Exit(NOT_ALL_COMPLETE)


def read_job(
    settings: "Settings", sources: list[str], skip_bad: bool, overrides: dict[str, Any]
) -> "JobSpec":
    from hirsel.shared.jobs.load import load_job
    from hirsel.shared.jobs.policy_files import SavedPolicy, saved_policies

    def from_database() -> dict[str, SavedPolicy]:
        from hirsel.shared.jobs.saved import policies_of

        return policies_of(settings)

    with saved_policies(from_database):
        loaded = load_job(sources, overrides=overrides, skip_bad=skip_bad)
    for problem in loaded.warnings:
        warn(problem)
    for problem in loaded.skipped:
        warn(f"skipped {problem}")
    if loaded.job.settings.spider != "link":
        from hirsel.agents.spider.process import check_spider

        check_spider(loaded.job.settings.spider)
    return loaded.job
