"""Sends an alert as an email, through the operator's mail server."""

import smtplib
import ssl
from contextlib import closing, suppress
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from hirsel.shared.base.terminal import printable, printable_line
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.http.guard import literal_address

TIMEOUT = 10.0  # seconds for each of the server's answers


class _Letter(Struct):
    id: str
    at: datetime
    text: str
    lines: list[str]


def send_mail(settings: Settings, address: str, body: str) -> str | None:
    """Returns the reason for any failure."""
    if not settings.smtp_url:
        return "no mail server has been set up"
    try:
        with closing(_connect(settings.smtp_url, settings.node)) as server:
            server.send_message(_message(settings, address, msgspec.json.decode(body, type=_Letter)))
            with suppress(OSError):  # it has the message, and must not be sent it again
                server.quit()
    except smtplib.SMTPRecipientsRefused:
        return f"the mail server refused {address}"
    except smtplib.SMTPAuthenticationError:
        return "the mail server refused the name or password"
    except smtplib.SMTPResponseException as error:
        return f"the mail server answered {error.smtp_code}"
    except smtplib.SMTPNotSupportedError:
        return "the mail server offers no encrypted login"
    except ssl.SSLCertVerificationError:
        return "the mail server's certificate could not be verified"
    except (OSError, ValueError) as error:
        return f"the mail server could not be reached ({type(error).__name__})"
    return None


def _connect(url: str, node: str) -> smtplib.SMTP:
    parts, context = urlsplit(url), ssl.create_default_context()
    host = parts.hostname or ""
    if parts.scheme == "smtps":
        server: smtplib.SMTP = smtplib.SMTP_SSL(
            host, parts.port or 465, node, timeout=TIMEOUT, context=context
        )
    else:
        server = smtplib.SMTP(host, parts.port or 25, node, timeout=TIMEOUT)
    try:
        server.ehlo_or_helo_if_needed()
        # This machine's own server often has a certificate that names nobody. A password is never sent in the clear.
        is_local = (literal := literal_address(host)) is not None and ip_address(literal).is_loopback
        if parts.scheme == "smtp" and (parts.username or (server.has_extn("starttls") and not is_local)):
            server.starttls(context=context)
        if parts.username:
            server.login(unquote(parts.username), unquote(parts.password or ""))
    except BaseException:
        server.close()
        raise
    return server


def _message(settings: Settings, address: str, letter: _Letter) -> EmailMessage:
    message, sender = EmailMessage(), settings.mail_from or f"Hirsel <hirsel@{settings.node}>"
    # The library would decode an encoded word, which could hold a line break and so another header.
    message["Subject"] = printable_line(letter.text).replace("=?", "= ?")
    message["From"], message["To"] = sender, address
    message["Date"] = format_datetime(letter.at)
    message["Message-ID"] = f"<{letter.id}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(printable("\n".join([letter.text, "", *letter.lines])), cte="quoted-printable")
    return message
