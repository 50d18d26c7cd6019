"""Finding a page's login form by brozzler's rule, and filling it in as a browser would."""

import re
import secrets
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from hirsel.shared.rules.login_urls import is_login, page_of
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.urls.charsets import web_codec

Fields = list[tuple[str, str]]

CAPTCHA = re.compile(r"captcha|security.?code|verif(y|ication).?code", re.IGNORECASE)
USER = re.compile(r"user|login|e-?mail|account|name", re.IGNORECASE)

_JOINING = re.compile(r"regist|sign.?up|join|create", re.IGNORECASE)
_OTHER_ERRAND = re.compile(rf"{_JOINING.pattern}|subscribe|news|search|forg[eo]t|reset|lost|recover", re.I)
# By the numbers of text and password fields.
_ASKS: dict[tuple[int, int], Literal["both", "user", "password"]] = {
    (1, 1): "both",
    (1, 0): "user",
    (0, 1): "password",
}
_MOST_FORMS = 50
_NOT_TEXT = frozenset({
    "hidden", "password", "checkbox", "radio", "submit", "button", "image", "reset", "file", "number",
    "tel", "url", "search", "date", "time", "month", "week", "datetime-local", "color", "range",
})  # fmt: skip


class Submission(NamedTuple):
    url: str
    method: str
    body: bytes = b""
    content_type: str = ""


class Form(Struct, kw_only=True):
    action: str | None  # None if it leads to no URL
    method: str  # as it is written, which may be not at all
    multipart: bool
    charset: str
    fields: Fields  # with their default values
    username: str
    password: str
    asks: Literal["both", "user", "password"]  # some sites ask on two pages
    captcha: str | None  # the field's name
    captcha_image: str | None
    is_scripted: bool  # it looks as though a script fills it in or sends it

    def submission(self, username: str, password: str, answer: str = "") -> Submission:
        typed = {self.username: username, self.password: password, self.captcha: answer}
        fields = [(name, typed.get(name, value)) for name, value in self.fields]
        codec = web_codec(self.charset)
        coding = codec.name if codec and not codec.name.startswith("utf") else "utf-8"
        url = self.action or ""
        query = urlencode(fields, encoding=coding, errors="xmlcharrefreplace")
        if self.method != "post":
            return Submission(f"{page_of(url)}?{query}", "GET")
        if not self.multipart:
            return Submission(url, "POST", query.encode(), "application/x-www-form-urlencoded")
        boundary = f"----hirsel{secrets.token_hex(12)}"
        parts = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="{_quoted(name)}"\r\n\r\n{value}\r\n'
            for name, value in fields
        )
        body = f"{''.join(parts)}--{boundary}--\r\n".encode(coding, "xmlcharrefreplace")
        return Submission(url, "POST", body, f"multipart/form-data; boundary={boundary}")


def login_forms(tree: LexborHTMLParser, url: str, base: str, charset: str, *, named: bool) -> list[Form]:
    """The page's login forms, best first. On a page `named` in login_url, they may have more fields or use GET."""
    has_password = tree.css_first("input[type=password i]") is not None
    if not (has_password or named or is_login(url)):
        return []
    controls: dict[int, list[LexborNode]] = {}
    forms = tree.css("form")[:_MOST_FORMS]
    by_id = {form.id: form for form in reversed(forms) if form.id}
    for control in tree.css("input, select, textarea, button"):
        owner = by_id.get(_said(control, "form")) or _owner(control)
        if owner is not None and "disabled" not in control.attributes:
            controls.setdefault(owner.mem_id, []).append(control)
    has_scripts = tree.css_first("script") is not None
    found = (
        _read(form, controls.get(form.mem_id, []), (url, base), charset, named, has_scripts) for form in forms
    )
    usable = (form for form in found if form and not (has_password and form.asks == "user"))
    return sorted(usable, key=lambda form: (form.method != "post", _is_for_joining(form)))


def _owner(control: LexborNode) -> LexborNode | None:
    node = control.parent
    while node is not None and node.tag != "form":
        # A form between a table's rows is left empty by the parser, and still owns the controls after it.
        if node.tag == "table" and (form := node.css_first("form")) and form.child is None:
            return form
        node = node.parent
    return node


def _read(
    form: LexborNode,
    controls: list[LexborNode],
    urls: tuple[str, str],
    charset: str,
    named: bool,
    scripts: bool,
) -> Form | None:
    passwords = [each for each in controls if _kind(each) == "password"]
    texts = [each for each in controls if _kind(each) == "text"]
    image = next((each for each in form.css("img") if _is_captcha(each)), None)
    answer = next((each for each in texts if _is_captcha(each)), None)
    if answer is None and image is not None and len(texts) == 2:
        answer = texts[1]
    texts = [each for each in texts if answer is None or each.mem_id != answer.mem_id]
    if named:
        texts = texts or [each for each in controls if _kind(each) in ("tel", "number")]
        texts = sorted(texts, key=lambda each: not USER.search(_said(each, "name")))[:1]
    button = next((each for each in controls if _kind(each) in ("submit", "image")), None)

    def chosen(name: str) -> str:
        return (button is not None and _said(button, f"form{name}")) or _said(form, name).strip()

    method, action = chosen("method").lower(), chosen("action")
    target = resolve(action, urls[1]) if action else urls[0]
    asks = _ASKS.get((len(texts), len(passwords)))
    if not asks or not (method == "post" or named or (scripts and not method)):
        return None
    if passwords and _said(passwords[0], "autocomplete") == "new-password" and _JOINING.search(action):
        return None
    if asks == "user" and not _is_first_step(texts[0], target or "", urls[0]):
        return None
    image = image or (form.css_first("img") if answer is not None else None)
    source = _said(image, "src") if image is not None else ""
    username, password = (_said(each[0], "name") if each else "" for each in (texts, passwords))
    unfilled = any(_kind(each) == "hidden" and not _said(each, "value") for each in controls)
    return Form(
        action=target if all(_said(each, "name") for each in texts + passwords) else None,
        asks=asks,
        method=method,
        multipart=chosen("enctype").lower() == "multipart/form-data",
        charset=next(iter(_said(form, "accept-charset").replace(",", " ").split()), charset),
        fields=[field for each in controls for field in _defaults(each, button)],
        username=username,
        password=password,
        captcha=_said(answer, "name") if answer is not None and source else None,
        captcha_image=source if source.startswith("data:") else resolve(source, urls[1]) if source else None,
        is_scripted="onsubmit" in form.attributes
        or (scripts and (unfilled or not method or action in ("", "#"))),
    )


def _is_first_step(field: LexborNode, target: str, url: str) -> bool:
    """A login page may also have a box for searching, for a newsletter or for a lost password."""
    if not target or _OTHER_ERRAND.search(target.split("/", 3)[-1].partition("?")[0]):
        return False
    is_for_user = bool(USER.search(f"{_said(field, 'name')} {_said(field, 'type')}"))
    leads_in = is_login(target) or page_of(target) == page_of(url)
    return "username" in _said(field, "autocomplete") or (is_for_user and leads_in)


def _is_for_joining(form: Form) -> bool:
    return bool(_JOINING.search((form.action or "").split("/", 3)[-1]))


def _defaults(control: LexborNode, button: LexborNode | None) -> Fields:
    name, kind = _said(control, "name"), _kind(control)
    if not name or kind in ("button", "reset", "file"):
        return []
    if kind in ("submit", "image"):
        if button is None or control.mem_id != button.mem_id:
            return []
        return (
            [(name, _said(control, "value"))]
            if kind == "submit"
            else [(f"{name}.x", "0"), (f"{name}.y", "0")]
        )
    if kind in ("checkbox", "radio"):
        value = _said(control, "value") if "value" in control.attributes else "on"
        return [(name, value)] if "checked" in control.attributes else []
    if kind == "select":
        options = [each for each in control.css("option") if "disabled" not in each.attributes]
        selected = [each for each in options if "selected" in each.attributes]
        if "multiple" not in control.attributes:
            selected = selected[-1:] or options[:1]
        return [
            (name, _said(each, "value") if "value" in each.attributes else each.text().strip())
            for each in selected
        ]
    return [(name, control.text() if kind == "textarea" else _said(control, "value"))]


def _kind(control: LexborNode) -> str:
    written = _said(control, "type").strip().lower()
    if control.tag == "button":
        return written if written in ("button", "reset") else "submit"
    if control.tag != "input":
        return str(control.tag)
    return written if written in _NOT_TEXT else "text"


def _is_captcha(node: LexborNode) -> bool:
    return any(CAPTCHA.search(_said(node, name)[:200]) for name in ("name", "id", "class", "src", "alt"))


def _said(node: LexborNode, attribute: str) -> str:
    return node.attributes.get(attribute) or ""


def _quoted(name: str) -> str:
    return name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")
