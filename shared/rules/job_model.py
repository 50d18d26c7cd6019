"""A job once it has been read, merged and checked. Times are seconds and sizes are bytes."""

from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

Match = Literal["MATCHES", "DOES_NOT_MATCH"]
Frequency = Literal["DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "SIXMONTHLY", "ANNUAL"]
TimeUnit = Literal["MINUTES", "HOURS", "DAYS", "WEEKS", "MONTHS", "YEARS"]

# A field is a job key, and its type says how it is read (`jobs.shapes.shapes_of`).
Text = Annotated[str | None, "one line"]
OptionalText = Annotated[str | None, "one line, or none"]
Regex = Annotated[str | None, "a regular expression"]
Seconds = Annotated[float, "0 or more"]
Timeout = Annotated[float, "above 0"]
CountLimit = Annotated[int | None, "above 0"]


class Model(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ScopeRule(Model, frozen=True, kw_only=True, omit_defaults=True):
    """Matches when all of its conditions do."""

    domain: str | None = None
    substring: Text = None
    regex: Regex = None
    ssurt: Text = None
    surt: Text = None
    parent_url_regex: Regex = None


class AddedBlock(ScopeRule, frozen=True):
    """A block on a launch or the installation. Unlike in brozzler's rules, its site is one with or without www."""


class Scope(Model, frozen=True):
    covers: Literal["page", "plus1", "prefix", "host", "subdomains"] = "prefix"
    accepts: tuple[ScopeRule, ...] = ()  # a seed's two lists may be `JoinedRules`
    blocks: tuple[ScopeRule, ...] = ()
    max_hops: int | None = None
    max_hops_off: int = 0


class Budget(Model, frozen=True):
    max_duration: Annotated[float | None, "seconds above 0"] = None
    max_items: CountLimit = None
    max_bytes: Annotated[int | None, "bytes above 0"] = None

    def reached(self, items: int, size: int) -> str | None:
        """The name of the limit that these totals reach, if any."""
        if self.max_bytes and size >= self.max_bytes:
            return "max_bytes"
        return "max_items" if self.max_items and items >= self.max_items else None


class Limits(Budget, frozen=True):
    max_cost: Annotated[float | None, "above 0"] = None


class UrlRule(Model, frozen=True, kw_only=True, omit_defaults=True):
    action: Literal["ADD", "MULTIPLY"]
    amount: Annotated[float, "signed"]
    pattern: str | None = None
    match: Match | None = None


class MimeRule(Model, frozen=True, kw_only=True, omit_defaults=True):
    save: bool
    pattern: str | None = None
    match: Match | None = None


class ProxyRule(Model, frozen=True, kw_only=True, omit_defaults=True):
    proxy_url: str | None = None
    pattern: str | None = None
    match: Match | None = None
    ranges: tuple[str, ...] | None = None  # as `proxy_ranges`, in a policy that was saved through the API


class RobotsPolicy(Model, frozen=True):
    usage: Literal["OBEY", "INVERT", "IGNORE"] = "OBEY"
    read_sitemaps: bool = True
    obey_crawl_delay: bool = True


class Normalization(Model, frozen=True):
    enabled: bool = True
    strip_parameters: tuple[str, ...] = ("JSESSIONID", "PHPSESSID")


class UserAgent(Model, frozen=True):
    name: str


class Authentication(Model, frozen=True):
    enabled: bool = False  # whether stored domain logins are used


class Policy(Model, frozen=True):
    name: Text = None
    replaces_automatic_rule: Annotated[bool, "not a key"] = False  # true of a named policy that has URL rules
    limits: Limits = Limits()
    url_rules: tuple[UrlRule, ...] = ()
    mime_type_rules: tuple[MimeRule, ...] = ()
    proxy_rules: tuple[ProxyRule, ...] = ()
    robots_txt: RobotsPolicy = RobotsPolicy()
    url_normalization: Normalization = Normalization()
    user_agents: tuple[UserAgent, ...] = ()
    authentication: Authentication = Authentication()
    captcha_solver_id: OptionalText = None


class RenderRequest(Model, frozen=True):
    """What a message on `uris-to-render` asks for, besides a render of its URL."""

    selectors: tuple[str, ...] = ()  # of elements to photograph
    onward_queue: str | None = None  # for the URLs that the page leads to
    path_from_seed: str = ""
    heritable_data: dict[str, Any] = {}


class SeedSettings(Model, frozen=True):
    """What may be set for a job or for one seed. Seeds with equal settings share one object."""

    scope: Scope = Scope()
    policy: Policy = Policy()
    time_limit: Annotated[float | None, "seconds, and 0 for none"] = None
    ignore_robots: bool = False
    sitemaps: bool = True
    guess: bool = True
    user_agent: Text = None
    proxy: str | None = None  # always a URL with a scheme
    proxy_ranges: tuple[str, ...] | None = None  # private ranges allowed for the proxy; None allows all
    warcprox_meta: dict[str, Any] | None = None
    delay: Seconds = 0.5
    retry_delay: Seconds = 5.0
    idle_timeout: Timeout = 20.0
    fetch_timeout: Timeout = 3600.0
    max_size: Annotated[int, "bytes above 0"] = 4 * 2**30
    dedup: bool = True
    render: Literal["never", "seeds", "auto", "always"] = "auto"
    render_timeout: Timeout = 60.0
    explore: bool = True
    resolve: dict[str, str] = {}  # lower-case ASCII host name to address
    allow_private: tuple[str, ...] = ()  # networks in CIDR form
    priority: int | None = None
    recrawl_after: Annotated[float | None, "seconds"] = None
    conditional: bool = False
    detect_traps: bool = True
    pdfs_only: bool = False
    watched: bool = False  # its documents are catalogued
    document_prefix: OptionalText = None
    video_capture: Literal[
        "ENABLE_VIDEO_CAPTURE", "DISABLE_VIDEO_CAPTURE", "BLOCK_VIDEO_MIME_TYPES", "DISABLE_YTDLP_CAPTURE"
    ] = "ENABLE_VIDEO_CAPTURE"
    behavior: str | None = None  # the script itself
    behavior_parameters: dict[str, Any] = {}
    render_request: RenderRequest | None = None  # no job sets this
    username: str | None = None
    password: str | None = None
    login_url: str | None = None  # may be relative to the seed
    login_test: str | None = None
    cookies: str | None = None  # in the format of `cookie_files.unpack`
    trusted_certificates: tuple[str, ...] = ()  # in the format of `web.http.certificates`


class Seed(Model, frozen=True):
    url: str  # as a browser would request it
    given: str  # as the user wrote it, less stray spaces, with a scheme
    settings: SeedSettings
    metadata: dict[str, Any] = {}
    opens: tuple[str, ...] | None = None  # private ranges it may reach; None: those of its address
    collections: tuple[str, ...] = ()  # their names


class Notify(Model, frozen=True, omit_defaults=True):
    """Whom to tell when a launch has ended, and of what."""

    webhook: str | None = None  # a secret
    email: tuple[str, ...] = ()
    changes: bool = True
    trouble: bool = True
    phrases: tuple[str, ...] = ()
    ranges: tuple[str, ...] | None = None  # as `proxy_ranges`, for the webhook


class Schedule(Model, frozen=True):
    """Exactly one of cron, frequency and time_unit is set."""

    cron: str | None = None
    frequency: Frequency | None = None
    time_unit: TimeUnit | None = None
    num_units: Annotated[int, "above 0"] = 1
    timing: Literal["REGULAR_INTERVAL", "AFTER_PREVIOUS_JOB_FINISHED"] = "REGULAR_INTERVAL"
    start: float | None = None  # since the epoch
    end: float | None = None
    timezone: str = "UTC"
    job_name: str | None = None
    enabled: bool = True
    overlap: Literal["wait", "skip", "replace"] = "wait"
    notify: Notify | None = None


class DomainCrawl(Model, frozen=True):
    """Admits any host under the suffixes, and gives each registered domain a budget of its own."""

    suffixes: tuple[str, ...]  # lower-case ASCII, with no leading dot
    max_subdomains: int | None = 100
    max_new_hosts: int | None = 100_000


class JobSettings(Model, frozen=True):
    """What belongs to a whole launch."""

    max_claimed_sites: CountLimit = None
    job_limits: Budget = Budget()
    schedule: Schedule | None = None
    domains: DomainCrawl | None = None
    spider: str = "link"
    results_queue: str | None = None
    expires: float | None = None  # since the epoch
    attrs: dict[str, Any] | None = None

    @property
    def notify(self) -> Notify | None:
        return self.schedule.notify if self.schedule else None

    def with_notify(self, notify: Notify) -> "JobSettings":
        return replace(self, schedule=replace(self.schedule or Schedule(), notify=notify))

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now


class JobSpec(Model, frozen=True):
    id: str
    name: str
    seeds: tuple[Seed, ...]
    tags: tuple[str, ...] = ()
    settings: JobSettings = JobSettings()
    defaults: SeedSettings = SeedSettings()  # for seeds that join later
    metadata: dict[str, Any] = {}
    inputs: dict[str, bytes] = {}  # each file that was read, by name, with its secrets masked
    collections: tuple[str, ...] = ()  # the names of those that the whole job joins

    def collection_names(self) -> list[str]:
        """Those that the job or any of its seeds joins."""
        return list(
            dict.fromkeys([*self.collections, *(name for seed in self.seeds for name in seed.collections)])
        )
