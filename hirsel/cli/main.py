"""The `hirsel` command."""

import gc
import sys
from typing import Annotated

import typer

from hirsel.cli.commands import (
    access,
    agent,
    audit,
    block,
    catalogue,
    changes,
    check,
    collection,
    crawl,
    doctor,
    export,
    feed,
    imports,
    index,
    inputs,
    job,
    limit,
    login,
    node,
    preserve,
    qa,
    report,
    scripts,
    search,
    serve,
    solver,
    steer,
    takedown,
    token,
    user,
    why,
)
from hirsel.cli.commands.common import warn
from hirsel.shared.base.terminal import run_command
from hirsel.shared.base.version import VERSION

app = typer.Typer(
    help="Capture websites into WARC files.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    crawl.crawl,
    check.check,
    report.report,
    why.why,
    changes.changes,
    qa.qa,
    export.export,
    index.index,
    serve.serve,
    preserve.preserve,
    preserve.merge_cdx,
    audit.audit,
    doctor.doctor,
    agent.agent,
    node.node,
    feed.feed,
    feed.drain,
):
    app.command()(command)
app.command(context_settings=search.COMMAND_SETTINGS)(search.search)
app.command("import")(imports.import_files)
scripts.add_to(app)

steer.add_to(job.app)
takedown.add_to(access.app)
job.app.command()(inputs.inputs)
login.app.add_typer(solver.app, name="solver")
app.add_typer(job.app, name="job")
app.add_typer(collection.app, name="collection")
app.add_typer(block.app, name="block")
app.add_typer(limit.app, name="limit")
app.add_typer(access.app, name="access")
app.add_typer(catalogue.app, name="catalogue")
app.add_typer(login.app, name="login")
app.add_typer(token.app, name="token")
app.add_typer(user.app, name="user")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hirsel {VERSION}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    from hirsel.shared.runtime.settings import misspelt_variables

    for warning in misspelt_variables():
        warn(warning)


def main() -> None:
    gc.set_threshold(20_000)  # collect less often: imports and batches make many objects and few cycles
    sys.exit(run_command(lambda arguments: app(arguments) or 0))
