"""A launch's cookies for one host, kept in separate jars so that a preference set on one page does not alter others.

The plain jar serves ordinary URLs. Each variant of the site, such as /cy/, has its own jar and session.
A trail is the cookies sent only with one page's links. Spare copies are tried if a page refuses us.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from hirsel.shared.base import clock
from hirsel.shared.capture.fetcher.decisions import location
from hirsel.shared.capture.visitor import reach
from hirsel.shared.capture.visitor.reach import CookieContext
from hirsel.shared.capture.visitor.variants import choices_in, is_switch
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.order import last_hop
from hirsel.shared.web.http import Cookie, Exchange, Jar
from hirsel.shared.web.http.cookie_roles import role_of
from hirsel.shared.web.http.cookie_trails import Trail
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.urls import split

PLAIN, SPARE, SPARE_CHOICES = "", "(spare)", "(spare choices)"
MOST_JARS = 100  # in the database; any more last for one lease
LONGEST_TRAIL = 8000  # bytes of names and values, as of a Cookie header
_SMALL_PAGE = 2048


class Filed(Struct):
    changes: list[Cookie]  # for the database
    onward: Trail | None


class Jars:
    def __init__(self, cookies: Iterable[Cookie]) -> None:
        self._jars: defaultdict[str, Jar] = defaultdict(Jar)
        self._unsaved: set[str] = set()
        self.add(cookies)

    @property
    def plain(self) -> Jar:
        return self._jars[PLAIN]

    def add(self, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            self._jars[cookie.jar].add([cookie])

    def held_in(self, name: str) -> list[Cookie]:
        return self._jars[name].all() if name in self._jars else []

    def sessions_in(self, name: str) -> list[Cookie]:
        live = (each for each in self.held_in(name) if each.is_live(clock.now()))
        return [each for each in live if role_of(each.name, each.value) == "session" and not each.private]

    def for_task(self, task: Task) -> Jar:
        """The cookies for a task. The jar is a copy: what a response sets in it is lost unless passed to `file`."""
        trail = trail_of(task)
        if not (trail or any(self._jars.values())):  # as on most sites
            return Jar()
        variant = variant_of(task)
        held = self.plain.all()
        if variant:
            held = [c for c in held if role_of(c.name, c.value) in ("consent", "other") and not c.private]
            held += self.held_in(variant)
        laid_over = trail.cookies if trail else ()
        if task.login:  # an anonymous session must not replace the login's
            laid_over = tuple(each for each in laid_over if role_of(each.name, each.value) != "session")
        return Jar([*held, *laid_over])

    def file(self, task: Task, cookies: Sequence[Cookie], occasion: CookieContext) -> Filed:
        """Puts the cookies that a response or a page's scripts changed into the right jars."""
        variant, changes, carried = variant_of(task), [], []
        for cookie in cookies:
            where = reach.reach_of(cookie, occasion, variant)
            is_preference = role_of(cookie.name, cookie.value) == "preference"
            if where != "trail":
                changes += self.put(PLAIN if where == "launch" else variant, [cookie])
            if where == "trail" or (where == "variant" and occasion.is_choice):
                carried.append(structs.replace(cookie, private=False, jar=PLAIN))
            if occasion.is_member:
                continue
            if is_preference and (where == "trail" or variant):
                changes += self.put(SPARE if occasion.is_front and not variant else SPARE_CHOICES, [cookie])
            elif where == "trail" or (where == "variant" and variant and not occasion.is_choice):
                changes += self.put(SPARE, [cookie])
        return Filed(changes, self._onward(task, variant, carried, occasion))

    def put(self, name: str, cookies: Iterable[Cookie]) -> list[Cookie]:
        if name not in (*self._jars, PLAIN, SPARE, SPARE_CHOICES) and len(self._jars) >= MOST_JARS:
            self._unsaved.add(name)
        jar, now = self._jars[name], clock.now()
        changes = [change for each in cookies for change in jar.put(structs.replace(each, jar=name), now)]
        return [] if name in self._unsaved else changes

    def remove(self, name: str, cookies: Sequence[Cookie]) -> list[Cookie]:
        return self._jars[name].remove(cookies)

    def _onward(
        self, task: Task, variant: str, cookies: list[Cookie], occasion: CookieContext
    ) -> Trail | None:
        trail = trail_of(task) or Trail()
        kept, size = [], 0
        for cookie in reversed(Jar([*trail.cookies, *cookies]).all()):
            if (size := size + len(cookie.name) + len(cookie.value)) <= LONGEST_TRAIL:
                kept.append(cookie)
        if not (kept or (variant and self.held_in(variant))):
            return None
        return Trail(variant, tuple(reversed(kept)), occasion.is_choice or occasion.may_switch)


def trail_of(task: Task) -> Trail | None:
    trail = task.extra.trail
    return None if trail is None or trail.if_refused else trail


def variant_of(task: Task) -> str:
    """The name of the task's jar. A login has one session, and so one jar."""
    return PLAIN if task.login else _named_variant(task)


def home_variant(seed: SeedRow) -> str:
    return _name(choices_in(seed.url, split(seed.url).host))


def variant_named_by(url: str, seed: SeedRow) -> str:
    """The variant that a URL asks for. The one that the seed redirects to, as from / to /en/, counts as plain."""
    home = split(seed.url).host
    if not (choices := choices_in(url, home)):
        return PLAIN
    landed = {choice for each in (seed.landings or "").split() for choice in choices_in(each, home)}
    return _name(choices - (landed - choices_in(seed.url, home)))


def is_asked_logged_out(task: Task) -> bool:
    """A link such as /set-language/cy is asked for without the login, or it would change the account's settings."""
    if not task.login or task.login.session.method in (None, "basic") or task.seed.userinfo:
        return False
    is_link = task.path.endswith(("L", "I")) and is_switch(task.url)
    return is_link and bool(variant_named_by(task.url, task.seed))


def occasion_of(task: Task, exchange: Exchange | None = None) -> CookieContext:
    trail, variant = trail_of(task), _named_variant(task)
    occasion = CookieContext(
        is_front=task.extra.robots_for is not None or not task.path.strip("ER"),
        is_member=task.login is not None,
        is_choice=variant not in (PLAIN, home_variant(task.seed)) or bool(trail and trail.is_choice),
        is_way_in=reach.is_way_in(task.url),
    )
    if exchange:
        status, target = exchange.status, location(exchange.url, exchange.status, exchange.headers)
        is_gate = target in (task.url, *task.extra.chain) or _asks_for_reload(exchange)
        occasion.is_way_in |= is_gate or (status >= 400 and status not in (404, 410))
        is_link = task.path.endswith(("L", "I"))
        occasion.may_switch = is_link and not is_gate and reach.may_switch(task.url, status, target)
    return occasion


def _named_variant(task: Task) -> str:
    hop, trail = last_hop(task.path), trail_of(task)
    if task.extra.robots_for is not None:
        return PLAIN
    if not hop:
        return home_variant(task.seed)
    own = variant_named_by(task.url, task.seed) if hop in ("L", "I") else PLAIN
    return own or (trail.variant if trail else PLAIN)


def _name(choices: Iterable[str]) -> str:
    return " ".join(sorted(choices))


def _asks_for_reload(exchange: Exchange) -> bool:
    if refresh := exchange.header("refresh"):
        return "url" not in refresh.lower() or refresh.endswith(split(exchange.url).target)
    if exchange.payload_size > _SMALL_PAGE or "html" not in (exchange.header("content-type") or ""):
        return False
    return reach.asks_for_reload(decoded_body(exchange.headers, exchange.payload(), 4 * _SMALL_PAGE))
