"""The `hirsel` command."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from hirsel.cli.commands import scripts
from hirsel.cli.commands.common import warn
from hirsel.shared.base.terminal import run_command
from hirsel.shared.base.version import VERSION

# Each command's module in `commands/`, and its function or its group of subcommands there.
_COMMANDS = {
    "crawl": "crawl.crawl",
    "check": "check.check",
    "report": "report.report",
    "why": "why.why",
    "changes": "changes.changes",
    "qa": "qa.qa",
    "export": "export.export",
    "index": "index.index",
    "serve": "serve.serve",
    "preserve": "preserve.preserve",
    "merge-cdx": "preserve.merge_cdx",
    "audit": "audit.audit",
    "doctor": "doctor.doctor",
    "agent": "agent.agent",
    "node": "node.node",
    "feed": "feed.feed",
    "drain": "feed.drain",
    "search": "search.search",
    "import": "imports.import_files",
    "job": "groups.of_jobs",
    "collection": "collection.app",
    "block": "block.app",
    "limit": "limit.app",
    "access": "groups.of_access",
    "catalogue": "catalogue.app",
    "login": "groups.of_logins",
    "token": "token.app",
    "user": "user.app",
}


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """Only the command that the arguments name, if they name one, since building them all takes 0.1 s."""
    app = typer.Typer(
        help="Capture websites into WARC files.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_before_any_command)
    named = [name for name in arguments[:1] if name in _COMMANDS]
    for name in named or _COMMANDS:
        module_name, _, attribute = _COMMANDS[name].partition(".")
        module = import_module(f"hirsel.cli.commands.{module_name}")
        if isinstance(command := getattr(module, attribute), typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, context_settings=getattr(module, "COMMAND_SETTINGS", None))(command)
    if not named:
        scripts.add_to(app)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hirsel {VERSION}")
        raise typer.Exit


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
    status = run_command(lambda arguments: app_for(arguments)(arguments) or 0)
    gc.freeze()  # or the interpreter would walk every object several times as it shuts down
    sys.exit(status)
