"""Replay and the console need different origins. On one, an archived page could read a person's session."""

from ada_url import URL, check_url

from hirsel.shared.base.remedies import Action, Remark, Remedy

SHARED_ORIGIN = Remark(
    "Replay has the same host and port as the console, so an archived page could act as whoever signs in."
    " Nobody can sign in there until replay has a host name or port of its own.",
    Remedy(Action.SET_SETTING, "HIRSEL_REPLAY_URL"),
)


def same_origin(one: str | None, other: str | None) -> bool:
    return bool(
        one and other and check_url(one) and check_url(other) and URL(one).origin == URL(other).origin
    )
