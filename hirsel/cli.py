"""The `hirsel` command."""

import gc
import sys
from typing import Annotated

import typer

from hirsel.commands import (
    access,
    agent,
    audit,
    block,
    catalogue,
    check,
    crawl,
    doctor,
    job,
    login,
    node,
    preserve,
    qa,
    report,
    scripts,
    serve,
    steer,
    token,
    why,
)
from hirsel.commands.common import warn
from hirsel.commands.export import export
from hirsel.commands.feed import drain, feed
from hirsel.commands.index import index
from hirsel.commands.inputs import inputs
from hirsel.commands.limit import app as limit_app
from shared.terminal import run_command
from shared.version import VERSION

app = typer.Typer(
    help="Capture websites into WARC files.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(crawl.crawl)
app.command()(check.check)
app.command()(report.report)
app.command()(why.why)
steer.add_to(job.app)
job.app.command()(inputs)
app.add_typer(job.app, name="job")
app.add_typer(block.app, name="block")
app.add_typer(limit_app, name="limit")
app.command()(agent.agent)
app.command()(node.node)
scripts.add_to(app)
app.command()(export)
app.command()(index)
app.command()(feed)
app.command()(drain)
app.command()(serve.serve)
app.add_typer(access.app, name="access")
app.add_typer(catalogue.app, name="catalogue")
for commands in (login, qa, preserve, audit, token, doctor):
    commands.add_to(app)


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
    from shared.settings import misspelt_variables

    for warning in misspelt_variables():
        warn(warning)


def main() -> None:
    gc.set_threshold(20_000)  # imports, and then each batch, make thousands of objects that hold no cycle
    sys.exit(run_command(lambda arguments: app(arguments) or 0))
