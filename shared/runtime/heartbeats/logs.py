"""Log lines, as text or as JSON, with secrets masked."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from hirsel.shared.base.masks import MASK
from hirsel.shared.base.terminal import printable
from hirsel.shared.runtime.settings import Settings

_SHORT = 6  # a shorter secret is masked only as a whole word, to avoid garbling text
_NOT_SECRET = {"", "guest"}  # RabbitMQ's published default
_USERINFO = re.compile(r"(?<=://)[^/\s]{1,2000}(?=@)")
_AFTER_A_NAME = re.compile(
    r"(?i)(\bauthorization['\"]?: ['\"]?(?:bearer |basic )?|\bbearer\.|/wayback/(?=[\w-]{20})"
    r"|(?:password|passwd|secret|token|api_?key|signature|delegation)=)[^\s&'\"/]+"
)
# These libraries would log whole requests, with their keys, or repeat what we already log.
_CHATTY = ("alembic", "boto3", "botocore", "hdfs", "httpcore", "httpx", "urllib3", "uvicorn", "websockets")


def log_as(name: str, level: int, settings: Settings) -> None:
    """Sets up logging for the process. `level` applies unless the operator has set HIRSEL_LOG_LEVEL."""
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(name, settings))
    logging.basicConfig(
        level=(settings.monitoring.log_level or "").upper() or level, handlers=[handler], force=True
    )
    for library in _CHATTY:
        logging.getLogger(library).setLevel(logging.WARNING)
    logging.getLogger("pika").setLevel(logging.CRITICAL)


class Masker:
    def __init__(self, settings: Settings) -> None:
        secrets = sorted(set(_secrets_in(settings)) - _NOT_SECRET, key=len, reverse=True)
        self._secrets = [
            re.compile(rf"(?<!\w){re.escape(each)}(?!\w)" if len(each) < _SHORT else re.escape(each))
            for each in secrets
        ]

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = secret.sub(MASK, text)
        return _AFTER_A_NAME.sub(rf"\1{MASK}", _USERINFO.sub(MASK, text))


def _secrets_in(group: Any) -> Iterator[str]:
    """The secret values in the settings. A setting is secret if its field has `repr=False`."""
    for each in fields(group):
        value = getattr(group, each.name)
        if is_dataclass(value):
            yield from _secrets_in(value)
        elif isinstance(value, str) and not each.repr:
            if each.name == "webhook_url" or not ("://" in value or value.startswith("/")):
                yield value  # in other URLs only the password is secret
            for userinfo in _USERINFO.findall(value):
                password = userinfo.partition(":")[2]
                yield from (password, unquote(password))


class Lines(logging.Formatter):
    def __init__(self, agent: str, settings: Settings) -> None:
        super().__init__(f"%(asctime)s %(levelname)s {agent}: %(message)s")
        self._agent, self._node = agent, settings.node
        self.as_json = settings.monitoring.log_format == "json"
        self._mask = Masker(settings)

    def format(self, record: logging.LogRecord) -> str:
        if not self.as_json:
            return printable(self._mask(super().format(record)))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "agent": self._agent,
            "node": self._node,
            "pid": record.process,
            "logger": record.name,
            "message": self._mask(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = self._mask(self.formatException(record.exc_info))
        return json.dumps(line)
