"""Guesses a cookie's purpose (consent, session, preference) from its name and value."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["consent", "session", "preference", "other"]

_LANGUAGES = """
    af am ar az be bg bn bs ca cs cy cym cymraeg da de deu deutsch el en eng english es espanol et eu fa fi
    fo fr fra francais fre french fy ga gaeilge gd ger german gl gla gle gu he hi hr hu hy id is it ja ka kk
    km kn ko ku kw lb lt lv mi mk ml mn mr ms mt nb ne nl nn no pa pl ps pt ro ru se si sk sl so spa spanish
    sq sr sv sw ta te th tl tr uk ur uz vi welsh zh zu
"""
_CURRENCIES = """
    aud brl cad chf cny czk dkk eur gbp hkd inr jpy krw mxn nok nzd pln sek sgd usd zar
"""
_LOOKS = """
    amp classic contrast dark desktop light mobile night tablet textonly touch
"""
LANGUAGES, CURRENCIES, LOOKS = (frozenset(each.split()) for each in (_LANGUAGES, _CURRENCIES, _LOOKS))

_CONSENT = re.compile(
    r"consent|gdpr|ccpa|optanon|cookie.?(law|notice|polic|control|banner|ok|pref|setting|yes|bot|message)|accept(?!.?lang)"
    r"|agree|disclaimer|adult|over.?(18|21)|cmplz|clearance|didomi|(^|[^a-z])(age|terms|tos|cmp|socs)([^a-z]|$)|^age.?(gate|ok|ver|ch)"
)
_SESSION = re.compile(
    r"sess|sid$|(^|[^a-z])sid(?!e)|auth(?!or)|logged|login|remember|^(s|id|uid|cfid|visitor)$"
)
_TOKEN_NAME = re.compile(r"token|csrf|xsrf|jwt|nonce")
_CREDENTIAL = re.compile(
    r"(?!.*(csrf|xsrf|forgery|verif))^.*(sess|sid($|[^a-z])|auth(?!or$)|logged|remember|token|jwt)"
)
_PREFERENCE = re.compile(
    r"lang|locale|i18n|l10n|lng|cultur|iaith|sprache|idioma|googtrans|translat|currenc|ccy|countr|region|market|theme"
    r"|skin|dark|night|contrast|colou?r|font|text.?size|style|layout|mobile|desktop|device|display|full.?site|pref|units"
    r"|(^|[^a-z])(hl|cur|curr|view|mode|format|store|sort|order|m)([^a-z]|$)|view$|mode$|format$"
)
_SETTINGS = re.compile(r"(lang(uage)?|locale|currency|theme)(\"|%22)?(:|=|%3[ad])")  # several in one value
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w%.+/=:|~\"!-]{12,}|\d{12,}|(?=.*[a-z])(?=.*[A-Z])[\w=-]{20,}")
_LOCALE = re.compile(r"([a-z]{2,8})([-_]([a-z]{2}|han[st]|latn|419))?")


def names_a_choice(word: str) -> bool:
    """Whether the word is a language, a currency or a display mode, such as cy, en-GB, EUR or dark."""
    word = word.lower()
    return (
        word in CURRENCIES or word in LOOKS or bool((tag := _LOCALE.fullmatch(word)) and tag[1] in LANGUAGES)
    )


def looks_random(value: str) -> bool:
    return _RANDOM.fullmatch(value) is not None


def is_credential(name: str, value: str) -> bool:
    """Whether the cookie is clearly a login credential, rather than a user name or id that pages display."""
    return len(value) >= 16 and _CREDENTIAL.search(name.lower()) is not None and looks_random(value)


def names_consent(text: str) -> bool:
    return _CONSENT.search(text.lower()) is not None


def role_of(name: str, value: str) -> Role:
    role = _role_by_name(name)
    if value.lower() != "no" and names_a_choice(value):
        return "preference"
    if role == "other" and _SETTINGS.search(value.lower()):
        return "preference"
    return "session" if role == "other" and looks_random(value) else role


@lru_cache(1024)
def _role_by_name(name: str) -> Role:
    if names_consent(name):
        return "consent"
    if _SESSION.search(name.lower()) or _TOKEN_NAME.search(name.lower()):
        return "session"
    return "preference" if _PREFERENCE.search(name.lower()) else "other"
