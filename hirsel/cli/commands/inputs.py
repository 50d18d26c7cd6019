"""`hirsel job inputs`: the files that a launch was made from, as they were then."""

from pathlib import Path
from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir, JobId, installation, say
from hirsel.shared.base.errors import InputError


def inputs(
    job: JobId,
    launch: Annotated[int | None, typer.Option(help="A launch's number. Default: the latest.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FOLDER", help="Write them into this folder.")
    ] = None,
    folder: Dir = None,
) -> None:
    """Show a launch's own copies of its job, policy and seed files."""
    from hirsel.shared.curation.reports.full_report import numbered_launch
    from hirsel.shared.frontier.launch.new_launches import inputs_of

    with installation(folder) as services, services.db.read() as tx:
        chosen = numbered_launch(tx, job, launch)
        copies = inputs_of(tx, chosen.id)
    if not copies:
        say(f"Launch {chosen.number} of {job} was not made from files.")
    elif output:
        _write(copies, output)
    else:
        say("\n\n".join(f"# {name}\n{_as_text(content)}" for name, content in copies.items()))


def _as_text(content: bytes) -> str:
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return "\n".join(content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace").splitlines())


def _write(copies: dict[str, bytes], output: Path) -> None:
    """Writes the copies, but never over a file: the originals have the same names, and hold the secrets."""
    from hirsel.shared.frontier.launch.new_launches import file_name_for

    paths = {output / (file_name_for(name) if "/" in name else name): copies[name] for name in copies}
    try:
        if taken := [path for path in paths if path.exists()]:
            raise InputError(f"{taken[0]} already exists. Name another folder.")
        output.mkdir(parents=True, exist_ok=True)
        for path, content in paths.items():
            with path.open("xb") as file:
                file.write(content)
            say(str(path))
    except OSError as error:
        raise InputError(f"Cannot write into {output}: {error.strerror}. Name another folder.") from None
