"""Command-line flags for W3ACT's address and account, the same as in Shepherd's scripts."""

import argparse

from hirsel.shared.jobs.w3act.client import DEFAULT_URL
from hirsel.shared.runtime.settings import Settings


def add_w3act_flags(parser: argparse.ArgumentParser, *, short: bool = True) -> None:
    """`short` is false for a script that has other uses for -w, -u and -p."""
    group = parser.add_argument_group("W3ACT")
    for letter, name, about in (
        ("-w", "--w3act-url", f"default: HIRSEL_W3ACT_URL, else {DEFAULT_URL}"),
        ("-u", "--w3act-user", "the account's e-mail address; default: HIRSEL_W3ACT_USER"),
        ("-p", "--w3act-pw", "default: HIRSEL_W3ACT_PASSWORD, which other users cannot see in `ps`"),
    ):
        group.add_argument(*((letter, name) if short else (name,)), help=about)


def with_w3act_flags(settings: Settings, arguments: argparse.Namespace) -> Settings:
    """The settings, overridden by any flags that were given, for `W3act.from_settings`."""
    return settings.overridden(
        w3act_url=arguments.w3act_url, w3act_user=arguments.w3act_user, w3act_password=arguments.w3act_pw
    )
