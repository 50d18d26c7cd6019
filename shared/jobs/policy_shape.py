"""A policy as it is written, in Starbelly's field names."""

from collections.abc import Callable, Mapping
from typing import Any, get_args

from msgspec import structs

from hirsel.shared.base.problems import SourcePosition
from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.base.version import VERSION
from hirsel.shared.jobs.network_shapes import PROXY
from hirsel.shared.jobs.shapes import (
    ANYTHING,
    BAD,
    BOOLEAN,
    TEXT,
    Shape,
    Values,
    check_regex,
    given,
    is_model,
    list_of,
    optional,
    record,
    record_of,
    shapes_of,
    word,
)
from hirsel.shared.rules import job_model
from hirsel.shared.rules.policy import compiled, expand
from hirsel.shared.rules.rule_order import unreachable

RULE_LISTS = ("url_rules", "mime_type_rules", "proxy_rules")

_EMBEDS = {
    "CSS": "text/css",
    "images": "image/png",
    "scripts": "application/javascript",
    "fonts": "font/woff2",
}

Rules = list[tuple[Any, SourcePosition]]


def check_pattern(pattern: str) -> str:
    check_regex(expand(pattern, r"example\.org"))
    return pattern


def _check_order(
    rules: Rules, at: SourcePosition, needed: tuple[str, ...], last_needs: tuple[str, ...]
) -> None:
    if not rules:
        at.error("has no rules", "Give at least a last rule with no pattern, or remove the key.")
    for number, (rule, place) in enumerate(rules, 1):
        if rule is BAD:
            continue
        last = number == len(rules)
        wanted = last_needs if last else ("pattern", "match", *needed)
        if missing := [key for key in wanted if rule.get(key) is None]:
            which = "The last rule" if last else "Each rule before the last"
            place.error(f"has no {' or '.join(missing)}", f"{which} needs {', '.join(wanted)}.")
        if last and (rule.get("pattern") is not None or rule.get("match") is not None):
            place.error(
                "the last rule must not have a pattern or match", "End with a rule for everything else."
            )


def _warn_of_dropped_embeds(rules: list[Values], at: SourcePosition) -> None:
    def saves(mime: str) -> bool:
        for rule in rules[:-1]:
            try:
                if compiled(rule["pattern"], ()).search(mime) == (rule["match"] == "MATCHES"):
                    return bool(rule["save"])
            except SlowPattern:
                return True
        return bool(rules[-1]["save"])

    if dropped := [kind for kind, mime in _EMBEDS.items() if not saves(mime)]:
        at.warn(f"these rules drop {', '.join(dropped)}", "Pages that embed them will not replay whole.")


def _rules(
    kind: type[job_model.Model],
    *,
    last_may_be_empty: bool = False,
    advise: Callable[[list[Values], SourcePosition], None] | None = None,
    **special: Shape,
) -> Shape:
    fields = shapes_of(kind, **special)
    needed = tuple(fields)
    match = optional(word(get_args(job_model.Match)))
    rule = record({"pattern": TEXT.then(check_pattern), "match": match, **fields}, model=kind)
    written = list_of(
        rule, "rule", lambda rules, at: _check_order(rules, at, needed, () if last_may_be_empty else needed)
    )

    def convert(value: Any, at: SourcePosition) -> Any:
        before = len(at.findings.errors)
        rules = written.convert(value, at)
        if len(at.findings.errors) > before:
            return BAD
        if advise:
            advise(list(rules), at)
        built: tuple[Any, ...] = tuple(kind(**given(each)) for each in rules)
        for each in unreachable(built, of_types=kind is job_model.MimeRule):
            at.warn(f"rule {each.place + 1} {each.in_words()}", "Change their order, or remove one.")
        return built

    return Shape(convert, written.schema)


def _user_agent(values: Values, at: SourcePosition) -> Any:
    name = values.get("name")
    if name is None:
        at.error("has no name", "Give the User-Agent text as its name.")
    return job_model.UserAgent(name.replace("{VERSION}", VERSION)) if isinstance(name, str) else BAD


def _not_empty(agents: Rules, at: SourcePosition) -> None:
    if not agents:
        at.error("is empty", "List at least one user agent, or remove the key.")


def _authentication(value: Any, at: SourcePosition) -> Any:
    return _AUTHENTICATION.convert(value if isinstance(value, Mapping) else {"enabled": value}, at)


def _kept(values: Values, _: SourcePosition) -> Values:
    return {key: value for key, value in values.items() if key in job_model.Policy.__struct_fields__}


_AUTHENTICATION = record_of(job_model.Authentication)
POLICY_FIELDS = shapes_of(
    job_model.Policy,
    url_rules=_rules(job_model.UrlRule),
    mime_type_rules=_rules(job_model.MimeRule, advise=_warn_of_dropped_embeds),
    proxy_rules=_rules(job_model.ProxyRule, proxy_url=PROXY, last_may_be_empty=True),
    robots_txt=record_of(job_model.RobotsPolicy).or_text(lambda usage: {"usage": usage}),
    user_agents=list_of(
        record({"name": TEXT}, _user_agent).or_text(lambda name: {"name": name}), "item", _not_empty
    ),
    authentication=Shape(_authentication, {"anyOf": [_AUTHENTICATION.schema, BOOLEAN.schema]}),
) | dict.fromkeys(("id", "created_at", "updated_at"), ANYTHING)
POLICY = record(
    POLICY_FIELDS,
    _kept,
    aliases={"url_normalisation": "url_normalization"},
    elsewhere=dict.fromkeys(job_model.Limits.__struct_fields__, "under 'limits'"),
)


_PARTS = {each.name: each.type for each in structs.fields(job_model.Policy) if is_model(each.type)}


def build_policy(values: Values) -> job_model.Policy:
    fields = given(values)
    return job_model.Policy(
        **fields | {key: part(**given(fields[key])) for key, part in _PARTS.items() if key in fields}
    )
