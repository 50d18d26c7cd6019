"""What a block, a login or a policy's rules would match. Nothing is fetched or stored."""

import time
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Struct
from pydantic import Field

from hirsel.server.api.lookups import url_in
from hirsel.server.api.router import BodySpec, api_router, blaming, changes_nothing
from hirsel.server.api.steer import NewBlock, Text
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.frontier.launch import launches
from hirsel.shared.jobs import stored_logins
from hirsel.shared.jobs.policy_shape import check_pattern
from hirsel.shared.rules import rule_order
from hirsel.shared.rules.block_patterns import in_words
from hirsel.shared.rules.conditions import matches
from hirsel.shared.rules.job_model import Match, ProxyRule
from hirsel.shared.rules.policy import first_hit

MOST_TRIED, MOST_SECONDS, MOST_SHOWN = 5000, 2.0, 5

router = api_router("checks")


class BlockToCheck(NewBlock):
    job: Annotated[Text | None, Field(description="Try it on this job's URLs, and not on any job's.")] = None
    test_url: Text | None = None


class BlockPreview(Struct):
    meaning: str
    tried: int  # URLs that crawls have met
    matched: int
    examples: list[str]
    blocks_test_url: bool | None


class LoginToCheck(BodySpec):
    domain: Text


class LoginPreview(Struct):
    hosts: list[str]


class RuleToCheck(BodySpec):
    pattern: Text | None = None
    match: Match | None = None


class RulesToCheck(BodySpec):
    kind: Literal["url_rules", "mime_type_rules", "proxy_rules"]
    rules: list[RuleToCheck] = Field(max_length=1000)
    example: Annotated[Text | None, Field(description="A media type, or a URL on the seed's site.")] = None


class RuleWarning(Struct):
    rule: int
    problem: str


class RulesPreview(Struct):
    unreachable: list[RuleWarning]
    deciding: int | None  # the index of the rule that decides the example


@router.post("/check/block")
@needs("curator")
@changes_nothing
def check_block(body: BlockToCheck, context: Here) -> BlockPreview:
    """Tries a block on up to 5,000 URLs that crawls have met."""
    rule = body.rule()
    test_url = body.test_url and url_in("test_url", body.test_url)
    with context.services.db.read() as tx:
        launch_id = body.job and launches.latest(tx, body.job).id
        which = "WHERE launch_id = :launch ORDER BY key" if launch_id else "ORDER BY id DESC"
        urls = tx.column(f"SELECT url FROM urls {which} LIMIT {MOST_TRIED}", launch=launch_id)
    deadline = time.monotonic() + MOST_SECONDS
    verdicts = {url: matches(rule, url) for url in urls if time.monotonic() < deadline}
    matched = sorted(url for url, is_blocked in verdicts.items() if is_blocked)
    examples = [mask_credentials(url) for url in matched[:MOST_SHOWN]]
    return BlockPreview(
        in_words(rule), len(verdicts), len(matched), examples, matches(rule, test_url) if test_url else None
    )


@router.post("/check/login")
@needs("curator")
@changes_nothing
def check_login(body: LoginToCheck, context: Here) -> LoginPreview:
    """The hosts on which a login for this domain would be used."""
    with context.services.db.read() as tx:
        return LoginPreview(stored_logins.hosts_served(tx, body.domain))


@router.post("/check/rules")
@needs("curator")
@changes_nothing
def check_rules(body: RulesToCheck) -> RulesPreview:
    """Which of a policy's rules can never apply, and which one decides an example."""
    for place, each in enumerate(body.rules):
        if each.pattern:
            with blaming(f"rules[{place}].pattern"):
                check_pattern(each.pattern)
    rules = [ProxyRule(pattern=each.pattern or None, match=each.match) for each in body.rules]
    of_types, deciding = body.kind == "mime_type_rules", None
    if body.example:
        example = body.example.lower() if of_types else url_in("example", body.example)
        with suppress(SlowPattern):
            deciding = first_hit(rules, example, () if of_types else (example,))
    found = rule_order.unreachable(rules, of_types=of_types)
    return RulesPreview([RuleWarning(each.place, each.in_words()) for each in found], deciding)
