"""The operators' scripts, which keep Shepherd's arguments and so parse their own."""

import sys
from importlib import import_module

import typer

_SCRIPTS = {
    "launch": ("hirsel.agents.launcher", "Launch the jobs that are due, from files, folders or W3ACT."),
    "inject": ("hirsel.agents.inject", "Send URLs to be crawled."),
    "peek": ("hirsel.agents.mq_peek", "Show the queues and their messages, without consuming any."),
    "h3cc": ("hirsel.agents.h3cc", "Question and control this crawler, or a Heritrix."),
    "w3act": ("hirsel.agents.w3act", "Read and change targets in W3ACT."),
}


def add_to(app: typer.Typer) -> None:
    for name, (module, summary) in _SCRIPTS.items():
        _add(app, name, module, summary)


def _add(app: typer.Typer, name: str, module: str, summary: str) -> None:
    passing_on = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}

    @app.command(name, help=summary, context_settings=passing_on)
    def script(context: typer.Context) -> None:
        sys.argv[0] = context.command_path  # which argparse shows in its usage line
        raise typer.Exit(import_module(module).main(context.args))
