"""`hirsel doctor`."""

from dataclasses import replace
from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, say, say_json


def doctor(
    store: Annotated[str | None, typer.Option(help="The store to check. Default: HIRSEL_STORE.")] = None,
    folder: Dir = None,
    as_json: Json = False,
) -> None:
    """Check the installation, and say how to mend each fault.

    It looks at the broker, database, browser, pywb, disk, store and virus scanner.
    """
    from msgspec.structs import asdict

    from hirsel.cli.doctor.checks import checks_for
    from hirsel.cli.doctor.runner import examine
    from hirsel.shared.runtime.settings import load_settings

    settings = load_settings(folder)
    if store:
        settings = replace(settings, preservation=replace(settings.preservation, store=store))
    findings = examine(settings, checks_for(settings))
    is_well = all(each.status != "failed" for each in findings.values())
    if as_json:
        say_json(
            {"ok": is_well, "checks": [{"name": name, **asdict(each)} for name, each in findings.items()]}
        )
    else:
        for name, each in findings.items():
            say(f"{name:9} {each.status:8} {' '.join(each.detail.split())}")
            if each.mend:
                say(f"{'':18} To mend: {each.mend}")
    if not is_well:
        raise typer.Exit(1)
