"""A job and its seeds as they are written: brozzler's keys, and Hirsel's own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hirsel.shared.base import quantities
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.problems import Mistake, SourcePosition, shown
from hirsel.shared.jobs.addresses import read_address
from hirsel.shared.jobs.certificate_shapes import CERTIFICATES
from hirsel.shared.jobs.collection_names import COLLECTIONS
from hirsel.shared.jobs.network_shapes import HOST, NETWORKS, PROXY, RESOLVE, WARCPROX_META
from hirsel.shared.jobs.policy_shape import POLICY, POLICY_FIELDS
from hirsel.shared.jobs.reference_shapes import COOKIES, FILE, SCRIPT, SECRET
from hirsel.shared.jobs.schedule_shape import SCHEDULE, SCHEDULE_FIELDS
from hirsel.shared.jobs.shapes import (
    ANYTHING,
    BAD,
    FREE_MAP,
    REGEX,
    TEXT,
    Shape,
    Values,
    given,
    list_of,
    optional,
    record,
    record_of,
    scalar,
    shapes_of,
    word,
    words_of,
)
from hirsel.shared.rules import job_model
from hirsel.shared.runtime import spider_kinds
from hirsel.shared.runtime.messages import QUEUE_NAME

MAX_ID_LENGTH = 200

_LEGACY_CONDITIONS = {"STRING_MATCH": "substring", "SURT_MATCH": "surt", "REGEX_MATCH": "regex"}


class Named(NamedTuple):
    """The name of a policy or a file, to be looked up after the document has been read."""

    name: str
    at: SourcePosition


def _scope_rule(values: Values, at: SourcePosition) -> Any:
    legacy, value = values.pop("url_match", None), values.pop("value", None)
    if (legacy is None) != (value is None):
        raise Mistake("url_match and value need each other", "Give both, or use substring, surt or regex.")
    if legacy is BAD:
        return BAD
    if legacy:
        condition = _LEGACY_CONDITIONS[legacy]
        if condition in values:
            raise Mistake(f"url_match repeats {condition}", "Keep one of them.")
        values[condition] = REGEX.read(value, at.inside("value")) if condition == "regex" else value
    if blank := [key for key, condition in values.items() if condition is None]:
        raise Mistake(f"{blank[0]} is blank, so the rule would match too much", "Fill it in or remove it.")
    return job_model.ScopeRule(**given(values))


def _filled_rule(value: Any, at: SourcePosition) -> Any:
    if isinstance(value, Mapping) and not any(item is not None for item in value.values()):
        raise Mistake("is empty, so it would match every URL", "Give it a condition such as domain or regex.")
    return _RULE.convert(value, at)


def _scope(values: Values, _: SourcePosition) -> Values:
    if isinstance(surt := values.pop("surt", None), str):
        values["accepts"] = (*given(values).get("accepts", ()), job_model.ScopeRule(surt=surt))
    return values


def _policy(value: Any, at: SourcePosition) -> Any:
    if not isinstance(value, Mapping):
        return _NAMED.convert(value, at)
    policy = POLICY.convert(value, at)
    if isinstance(name := policy.get("name"), str) and "url_rules" not in policy:
        cause = f"in an inline policy, the name {shown(name)} is only a label"
        at.warn(cause, "To use a saved policy, write 'policy: NAME'.")
    return policy


def _priority(value: object) -> int:
    priority = quantities.count(value)
    if not 1 <= priority <= 100:
        raise Mistake(f"{priority} is not between 1 and 100", "Use 100 for the most urgent work.")
    return priority


def _identifier(name: str) -> str:
    if len(name) > MAX_ID_LENGTH:
        raise Mistake(f"is longer than {MAX_ID_LENGTH} characters", "Shorten it.")
    return name


def _queue_name(name: str) -> str:
    if not QUEUE_NAME.fullmatch(name):
        raise Mistake(f"{shown(name)} cannot name a queue", "Use up to 200 letters, digits and _ . : -")
    return name


def _expires(value: object) -> float | None:
    return None if value in (0, "0") else quantities.moment(value, end_of_day=True)


def _domains(value: Any, at: SourcePosition) -> Any:
    values = _DOMAINS.convert(value if isinstance(value, Mapping) else {"suffixes": value}, at)
    if not values.get("suffixes"):
        raise Mistake("has no usable suffixes", "List some, such as gov.uk.")
    return values


def _login_url(written: str) -> str:
    url = written if written.startswith("/") and not written.startswith("//") else read_address(written).url
    if mask_credentials(url) != url:
        raise Mistake("holds a user name or password", "Give those under username and password.")
    return url


def _seed(values: Values, at: SourcePosition) -> Values:
    if (values.get("username") is None) != (values.get("password") is None) and len(values) > 1:
        at.warn("username and password need each other, so nothing will log in", "Give both.")
    return values


_NAMED = Shape(lambda value, at: Named(TEXT.convert(value, at), at), {"type": "string"})
_RULE = record(
    shapes_of(job_model.ScopeRule, domain=HOST)
    | {"url_match": word(tuple(_LEGACY_CONDITIONS)), "value": TEXT},
    _scope_rule,
)
_RULES = list_of(Shape(_filled_rule, {**_RULE.schema, "minProperties": 1}), "rule")
_DOMAINS = record_of(job_model.DomainCrawl, suffixes=words_of(HOST))
SCOPE_FIELDS = shapes_of(job_model.Scope, accepts=_RULES, blocks=_RULES) | {"surt": TEXT}
_SCOPE = record(SCOPE_FIELDS, _scope, model=job_model.Scope, aliases={"max_hops_off_surt": "max_hops_off"})

INHERITED_FIELDS = shapes_of(
    job_model.SeedSettings,
    scope=_SCOPE.or_text(lambda covers: {"covers": covers}),
    policy=optional(Shape(_policy, {"anyOf": [POLICY.schema, _NAMED.schema]})),
    proxy=PROXY,
    warcprox_meta=WARCPROX_META,
    resolve=RESOLVE,
    allow_private=NETWORKS,
    priority=scalar(_priority, "integer", "string", minimum=1, maximum=100),
    metadata=FREE_MAP,
    behavior=optional(SCRIPT),
    behavior_file=optional(FILE),
    cookies=optional(COOKIES),
    cookie_file=optional(FILE),
    trusted_certificates=CERTIFICATES,
)
SEED_ONLY_FIELDS = {
    "url": Shape(ANYTHING.convert, {"type": "string"}),
    "username": SECRET,
    "password": SECRET,
    "login_url": optional(TEXT.then(_login_url)),
    "login_test": optional(TEXT),
    "collections": COLLECTIONS,
}
JOB_ONLY_FIELDS = {
    "id": TEXT.then(_identifier),
    "name": TEXT,
    "tags": words_of(TEXT),
    "collections": COLLECTIONS,
    "seeds": Shape(lambda value, at: (value, at), {}),  # read one at a time, so that bad ones can be skipped
    "seeds_file": list_of(_NAMED, "file"),
    **shapes_of(
        job_model.JobSettings,
        schedule=SCHEDULE,
        overlap=SCHEDULE_FIELDS["overlap"],
        domains=Shape(_domains, {"anyOf": [_DOMAINS.schema, words_of(HOST).schema]}),
        spider=TEXT.then(spider_kinds.known),
        results_queue=TEXT.then(_queue_name).then(spider_kinds.outbound),
        expires=optional(scalar(_expires, "string", "number")),
    ),
}
_NESTED = (
    dict.fromkeys(SCOPE_FIELDS, "under 'scope'")
    | dict.fromkeys(POLICY_FIELDS, "under 'policy'")
    | dict.fromkeys(job_model.Limits.__struct_fields__, "under 'policy', in 'limits'")
    | dict.fromkeys(SCHEDULE_FIELDS, "under 'schedule'")
)
_SPELLINGS = {
    "behaviour": "behavior",
    "behaviour_file": "behavior_file",
    "behaviour_parameters": "behavior_parameters",
    "collection": "collections",
    "cookies_file": "cookie_file",
}
SEED = record(
    SEED_ONLY_FIELDS | INHERITED_FIELDS,
    _seed,
    aliases=_SPELLINGS,
    model=job_model.SeedSettings,
    elsewhere=_NESTED | dict.fromkeys(JOB_ONLY_FIELDS, "at the top level, or under this seed's 'metadata'"),
)
JOB = record(
    JOB_ONLY_FIELDS | INHERITED_FIELDS,
    aliases=_SPELLINGS,
    model=job_model.SeedSettings,
    elsewhere=_NESTED | dict.fromkeys(SEED_ONLY_FIELDS, "in an item of 'seeds'"),
)
