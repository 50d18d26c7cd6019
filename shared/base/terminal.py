"""Shared by every command and script: checks arguments, and turns errors into a message and an exit status."""

import io
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from hirsel.shared.base.errors import HirselError, InputError

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def printable(text: str, escape: str = "\\x{:02x}") -> str:
    """Escapes control characters, so that text from a page or a file cannot control the terminal."""
    return _CONTROLS.sub(lambda found: escape.format(ord(found[0])), text)


def printable_line(text: str) -> str:
    """Like `printable`, but also escapes line breaks and invisible characters."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def require_utf8(text: str, what: str, remedy: str) -> None:
    """Refuses non-UTF-8 text. Python accepts it on the command line, but no database or message can hold it."""
    if _UNDECODED_BYTE.search(text):
        shown = _UNDECODED_BYTE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)
        shown = re.sub(r"(?<=//)[^/]*@", "xxxxx@", shown)
        raise InputError(f"{what} '{shown}' is not UTF-8. {remedy}")


def run_command(command: Callable[[list[str]], int], argv: Sequence[str] | None = None) -> int:
    """The exit status: the command's own, 2 for a mistake in the input, or 1 for any other failure."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a page's characters
    try:
        for argument in arguments:
            require_utf8(argument, "The argument", "Retype it, percent-encode a URL, or rename a file.")
        status = command(arguments)
        print(end="", flush=True)  # flush now, while BrokenPipeError can still be caught
    except SystemExit as finished:
        return int(finished.code or 0)
    except KeyboardInterrupt:
        return 1
    except BrokenPipeError:  # as in `| head`
        _discard_output()
        return 1
    except (HirselError, OSError) as error:
        print(printable(str(error)), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except Exception as error:
        if not getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
        print(
            f"state.sqlite in the data folder is damaged: {error}. Restore it from a copy, or name a new"
            " folder with --dir. The WARCs are unharmed, and `hirsel index` adds them to the new one.",
            file=sys.stderr,
        )
        return 1
    return status


def _discard_output() -> None:
    """Redirects stdout to /dev/null, or Python would try to flush it at exit and print an error."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
