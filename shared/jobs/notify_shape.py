"""A schedule's `notify` as it is written: whom to tell of a run, and of what."""

import re
from typing import Any

from hirsel.shared.base.masks import MASK
from hirsel.shared.base.problems import Mistake, SourcePosition, shown
from hirsel.shared.jobs.reference_shapes import SECRET, Reference
from hirsel.shared.jobs.shapes import TEXT, Shape, Values, given, list_of, record, shapes_of, words_of
from hirsel.shared.rules.job_model import Notify
from hirsel.shared.web.text.folded_words import words_in
from hirsel.shared.web.urls import resolve

MOST_ADDRESSES = 20
MOST_PHRASES = 50
LONGEST_PHRASE = 200

_EMAIL_ADDRESS = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]{1,64}@[A-Za-z0-9][A-Za-z0-9.-]{0,252}"


def check_webhook(written: str) -> str:
    """The address is often a secret, so no mistake quotes it."""
    if not (re.fullmatch(r"https?://\S+", written.strip(), re.IGNORECASE) and (url := resolve(written))):
        raise Mistake("is not a web address", "Write it in full, like https://chat.example.org/hooks/abc.")
    return url


def _webhook(value: Any, at: SourcePosition) -> Any:
    webhook = SECRET.convert(value, at)
    if webhook == MASK:
        at.warn("is masked, as in a copy of a job, so nothing will be sent to it", "Give the address again.")
    return webhook if isinstance(webhook, Reference) or webhook in (None, MASK) else check_webhook(webhook)


def _email(written: str) -> str:
    named = re.fullmatch(r"[^<>@]*<(.*)>|mailto:(.*)", written)
    if not re.fullmatch(_EMAIL_ADDRESS, address := (named[1] or named[2] or "") if named else written):
        raise Mistake(f"{shown(written)} is not an email address", "Write it like ann@example.org.")
    return address


def _phrase(written: str) -> str:
    if not words_in(written) or len(written) > LONGEST_PHRASE:
        cause = f"{shown(written)} has no words, or has more than {LONGEST_PHRASE} characters"
        raise Mistake(cause, "Give a few words, as the page would have them.")
    return written


def _notify(values: Values, at: SourcePosition) -> Notify:
    lists: Values = {key: tuple(dict.fromkeys(given(values).get(key, ()))) for key in ("email", "phrases")}
    notify = Notify(**given(values) | lists)
    if values.get("webhook") is None and not values.get("email") and not at.findings.errors:
        at.error("names nobody to tell", "Give a webhook, an email address or both.")
    if not (notify.changes or notify.trouble or notify.phrases):
        at.error("leaves nothing to tell", "Turn on changes or trouble, or give phrases.")
    for key, most in (("email", MOST_ADDRESSES), ("phrases", MOST_PHRASES)):
        if len(lists[key]) > most:
            at.inside(key).error(f"has more than {most} items", "Remove some.")
    return notify


_FIELDS = shapes_of(
    Notify,
    webhook=Shape(_webhook, SECRET.schema),
    email=words_of(TEXT.then(_email)),
    phrases=list_of(TEXT.then(_phrase), "phrase"),
)
NOTIFY = record(_FIELDS, _notify, model=Notify, aliases={"emails": "email", "phrase": "phrases"})
