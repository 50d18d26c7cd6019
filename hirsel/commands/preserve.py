"""`hirsel preserve`."""

import typer


def add_to(app: typer.Typer) -> None:
    pass
