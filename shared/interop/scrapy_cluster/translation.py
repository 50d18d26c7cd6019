"""Turns a crawl request into a seed. Scrapy's patterns match anywhere in a URL, but ours must match all of it."""

import re

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Mistake, shown
from hirsel.shared.rules.job_model import Scope, ScopeRule, Seed, SeedSettings
from hirsel.shared.runtime.scrapy_messages import CrawlRequest
from hirsel.shared.runtime.spider_kinds import known
from hirsel.shared.web.urls import resolve, split

MAX_ACCEPT_RULES = 2000
MEDIA_EXTENSIONS = (
    "3gp 7z aac aiff apk avi bin bmp bz2 css dmg doc docx eps exe flv gif gz ico iso jpeg jpg js m4a m4v mid mov "
    "mp3 mp4 mpg odp ods odt ogg pdf png pps ppt pptx ps psd rar rss svg swf tar tif tiff wav webm webp wma wmv "
    "xls xlsx xz zip"
)

_GLOBAL_FLAGS = re.compile(r"(?:\(\?[aimsux]+\))*")


def seed_for(request: CrawlRequest) -> Seed:
    """Raises InputError for a request that has the right form but cannot be crawled."""
    if not (url := resolve(request.url)):
        raise InputError(f"{shown(request.url)} is not an http or https URL. Write it with its scheme.")
    try:
        known(request.spiderid)
    except Mistake as mistake:
        raise InputError(f"spiderid: {mistake.cause}. {mistake.remedy}") from None
    blocks = tuple(ScopeRule(regex=_anywhere(each, "deny_regex")) for each in request.deny_regex or ())
    settings = SeedSettings(
        scope=Scope(covers="page", accepts=_accepts(request), blocks=blocks, max_hops=request.maxdepth),
        priority=request.priority,
        user_agent=request.useragent,
        sitemaps=False,
        guess=False,
        render="never",
    )
    return Seed(url=url, given=url, settings=settings)


def _accepts(request: CrawlRequest) -> tuple[ScopeRule, ...]:
    """Extensions are refused here and not by blocks, which would also keep out a page's images."""
    domains = [_host(each) for each in request.allowed_domains or ()]
    patterns = [_anywhere(each, "allow_regex") for each in request.allow_regex or ()] or [".*"]
    if len(domains) * len(patterns) > MAX_ACCEPT_RULES:
        raise InputError(
            f"allowed_domains and allow_regex make over {MAX_ACCEPT_RULES:,} pairs. Join patterns with |."
        )
    unless = _not_ending_in(request.deny_extensions)
    return tuple(
        ScopeRule(domain=domain, regex=unless + pattern)
        for domain in domains or (None,)
        for pattern in patterns
    )


def _host(domain: str) -> str:
    url = resolve(f"http://{domain.strip().removeprefix('*').strip('.')}/")
    if not url or split(url).target != "/" or split(url).userinfo:
        raise InputError(f"allowed_domains: {shown(domain)} is not a domain. Write it as in example.org.")
    return split(url).host


def _not_ending_in(extensions: list[str] | None) -> str:
    given = MEDIA_EXTENSIONS.split() if extensions is None else extensions
    endings = "|".join(re.escape(each.removeprefix(".")) for each in given if each)
    return rf"(?![a-z]+://[^/]*/[^?]*\.(?i:{endings})(?:\?|$))" if endings else ""


def _anywhere(pattern: str, field: str) -> str:
    # Flags such as (?i) are only allowed at the very start, so they become those of a group.
    start = flags.end() if (flags := _GLOBAL_FLAGS.match(pattern)) else 0
    letters = "".join(sorted(set(filter(str.isalpha, pattern[:start]))))
    end_of_comment = "\n" if "x" in letters else ""
    whole = f"(?>.*?(?{letters}:{pattern[start:]}{end_of_comment})).*"
    try:
        re.compile(pattern)
        re.compile(whole)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"{field}: {shown(pattern)} is not a regular expression: {error}.") from None
    return whole
