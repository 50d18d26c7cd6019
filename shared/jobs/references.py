"""Settings whose value is kept elsewhere: in a file beside the job, or in the environment."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hirsel.shared.base.problems import Mistake, shown
from hirsel.shared.base.text import read_file
from hirsel.shared.jobs.certificate_shapes import certificates_from_file
from hirsel.shared.jobs.cookie_files import read_cookies
from hirsel.shared.jobs.inputs import Inputs, file_name
from hirsel.shared.jobs.notify_shape import check_webhook
from hirsel.shared.jobs.policy_files import PolicyLibrary
from hirsel.shared.jobs.reference_shapes import Reference, check_script, check_secret
from hirsel.shared.jobs.shapes import BAD, Values
from hirsel.shared.runtime.settings import variable

_FILE_KEYS = {"behavior_file": "behavior", "cookie_file": "cookies"}
_KEYS = frozenset({"username", "password", "behavior", "cookies", "trusted_certificates", *_FILE_KEYS})
_REMEDIES = {
    "behavior": "Give the script itself, under 'behavior'.",
    "cookies": "Give the file's text, under 'cookies'.",
    "trusted_certificates": "Give the certificate's text, or its fingerprint.",
}


class ReferenceLoader:
    """Loads referenced values. With no `folder` the job is untrusted, and may read no file or variable."""

    def __init__(self, folder: Path | None, policies: PolicyLibrary, inputs: Inputs) -> None:
        self._folder, self._policies, self._inputs = folder, policies, inputs
        self._read: dict[tuple[str, str, str], str | tuple[str, ...]] = {}

    def look_up_in(self, settings: Values) -> Values:
        """The settings, with each reference replaced by the value that it names."""
        settings = self._policies.look_up_in(settings)
        if isinstance(schedule := settings.get("schedule"), dict) and (notify := schedule.get("notify")):
            webhook = self._value("webhook", notify.webhook)
            settings = settings | {"schedule": schedule | {"notify": replace(notify, webhook=webhook)}}
        if _KEYS.isdisjoint(settings):
            return settings
        settings = dict(settings)
        for file_key, key in _FILE_KEYS.items():
            if file_key in settings:
                named = settings.pop(file_key)
                if isinstance(named, Reference) and settings.get(key) is not None:
                    named.at.error(f"{key!r} is set as well", "Keep one of them.")
                settings[key] = settings.get(key) or named
        return {key: self._value(key, value) for key, value in settings.items()}

    def _value(self, key: str, value: Any) -> Any:
        if key == "trusted_certificates" and type(value) is tuple:
            items = (self._value(key, each) if isinstance(each, Reference) else (each,) for each in value)
            return tuple(each for item in items if item is not BAD for each in item)
        if not isinstance(value, Reference):
            return value
        identity = key, value.kind, value.name
        try:
            if identity not in self._read:
                self._read[identity] = self._fetch(key, value)
        except Mistake as mistake:
            value.at.report(mistake)
            return BAD
        return self._read[identity]

    def _fetch(self, key: str, named: Reference) -> str | tuple[str, ...]:
        if self._folder is None:
            source = "the environment" if named.kind == "env" else "a file"
            cause = f"only a job file on the crawler's own machine may read {source}"
            raise Mistake(cause, _REMEDIES.get(key, "Give the value itself."))
        check = check_webhook if key == "webhook" else str
        if named.kind == "env":
            return check(secret_from_variable(named.name))
        path = self._folder / os.path.expanduser(named.name.replace("\\", "/"))  # noqa: PTH111 (never raises)
        try:
            if key in ("username", "password", "webhook"):
                return check(secret_from_file(path))
            if key == "trusted_certificates":  # the file is not kept, since it may hold a private key too
                return certificates_from_file(path)
            content = read_file(path)
            if key == "cookies":
                return read_cookies(content, named.at)
            text = check_script(_utf8(content))
        except Mistake as mistake:
            where = f"{shown(path)}, line {mistake.line}," if mistake.line else shown(path)
            raise Mistake(f"{where} {mistake.cause}", mistake.remedy) from None
        self._inputs.keep(file_name(path), content)
        return text


def secret_from_variable(name: str) -> str:
    if not (found := variable(name)):
        raise Mistake(f"the variable {shown(name)} is not set", "Export it, and try again.")
    return check_secret(found)


def secret_from_file(path: Path) -> str:
    return check_secret(_utf8(read_file(path)).rstrip("\r\n"))


def _utf8(content: bytes) -> str:
    try:
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise Mistake("is not UTF-8 text", "Save it as UTF-8.") from None
