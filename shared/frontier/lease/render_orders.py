"""Loads a render's order when its lease is claimed, and stores its result afterwards."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

from hirsel.shared.archive.records import Record, records_of
from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import cookies, omissions, renders, seeds, senders, viewers
from hirsel.shared.frontier.admit import shared_urls
from hirsel.shared.frontier.admit.admission import extract_again, seen_among
from hirsel.shared.frontier.lease.claims import Lease, Task, attach_logins
from hirsel.shared.frontier.lease.render_offers import MOST_TRIES
from hirsel.shared.frontier.record import cookie_trails
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.seeds import SeedRow, to_json
from hirsel.shared.frontier.urls import Extra, key_of, read_extra
from hirsel.shared.rules.causes import RenderCause
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.rules.scope import LinkPath, Refusal
from hirsel.shared.rules.steps import Step
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.spider_kinds import LINK
from hirsel.shared.web.http import Cookie
from hirsel.shared.web.http.cookie_trails import Trail
from hirsel.shared.web.links import Hop
from hirsel.shared.web.viewers.page_requests import InferredTiles

if TYPE_CHECKING:
    from hirsel.shared.frontier.lease.login_plans import Login

ARTEFACTS = ("screenshot", "thumbnail", "dom", "text")
_USUAL_CAUSES: dict[str, RenderCause] = {"failed": "render_failed", "skipped": "blocked"}


class Order(Struct):
    id: int
    url: str
    url_id: int
    capture_id: int
    template: int | None
    tries: int
    seed: SeedRow
    way: LinkPath
    token: str
    record: Record
    waited: float  # seconds since the page was fetched
    fragment: str  # from the seed's URL, since an app may route by it
    login: "Login | None" = None
    trail: Trail | None = None  # the cookies that it was fetched with and set
    skipped_controls: frozenset[str] = frozenset()  # the keys of those that give nothing on its template

    def as_task(self) -> Task:
        extra = Extra(trail=self.trail)
        return Task(self.url_id, self.url, self.seed, self.way.path, None, 0, extra, login=self.login)


class Result(Struct, kw_only=True):
    """How a render ended. `queued` returns the page, and uses up a try only with a `reason` and not `held_up`."""

    state: Literal["queued", "rendered", "failed", "skipped"] = "queued"
    cause: RenderCause | None = None
    reason: str | None = None
    held_up: bool = False  # by a transient error on our side
    links: dict[str, Hop] = field(default_factory=dict)  # that parsing did not find
    loaded: list[str] = field(default_factory=list)  # the URLs of its parts, new or not
    ruled_out: set[str] = field(default_factory=set)  # those that an application's ready rules leave
    replies: dict[int, str] = field(default_factory=dict)  # the URLs of parts that were new, by a key
    cookies: list[Cookie] = field(default_factory=list)
    onward: Trail | None = None
    artefacts: dict[str, Outcome] = field(default_factory=dict)
    title: str | None = None
    seconds: float | None = None
    screen: str | None = None
    text_key: int | None = None
    error_keys: list[int] | None = None  # of what its scripts threw
    tiles: InferredTiles = field(default_factory=InferredTiles)
    controls: dict[str, bool] = field(default_factory=dict)  # by key: whether it led to a URL
    steps: list[Step] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)


def take_up(tx: Tx, lease_ids: Collection[int]) -> dict[int, Order]:
    """The orders, by lease. The try is counted first, so that a page which kills the agent is given up in the end."""
    tx.run("UPDATE renders SET tries = tries + 1 WHERE lease_id IN :ids AND state = 'leased'", ids=lease_ids)
    rows = tx.all(
        """SELECT r.id, r.url, r.url_id, r.capture_id, r.template, r.tries, r.seed_id, r.lease_id, o.token,
                   u.hops, u.hops_off, u.cost, u.path, u.extra, c.logged_at, s.given
            FROM renders r JOIN urls u ON u.id = r.url_id JOIN origins o ON o.id = r.origin_id
                 JOIN captures c ON c.id = r.capture_id JOIN seeds s ON s.id = r.seed_id
            WHERE r.lease_id IN :ids AND r.state = 'leased'""",
        ids=lease_ids,
    )
    known = seeds.load(tx, {row.seed_id for row in rows})
    records = records_of(tx, [row.capture_id for row in rows])
    orders = {}
    for row in rows:
        extra = read_extra(row.extra)
        ways = {other.seed_id: other.way for other in extra.others}
        way = ways.get(row.seed_id) or LinkPath(row.hops, row.hops_off, row.cost, row.path)
        orders[row.lease_id] = Order(
            row.id,
            row.url,
            row.url_id,
            row.capture_id,
            row.template,
            row.tries,
            known[row.seed_id],
            way,
            row.token,
            records[row.capture_id],
            tx.now - row.logged_at,
            "" if way.path.strip("R") else "".join(row.given.partition("#")[1:]),
            trail=extra.onward,
            skipped_controls=_skipped_controls(tx, known[row.seed_id].launch_id, row.template),
        )
    return orders


def _skipped_controls(tx: Tx, launch_id: int, template: int | None) -> frozenset[str]:
    if template is None:
        return frozenset()
    return renders.lessons_of(tx, launch_id, [template])[template].skipped_controls


def attach_login(tx: Tx, order: Order, lease: Lease) -> None:
    task = order.as_task()
    attach_logins(tx, [task], lease.origin.host, lease.cookies)
    order.login = task.login


def close(tx: Tx, lease_id: int, order: Order, result: Result) -> list[int]:
    """Stores a render's result. Returns the captures from which the extractor has new links to take."""
    state = result.state
    counts = state != "queued" or bool(result.reason and not result.held_up)
    if state == "queued" and counts and order.tries >= MOST_TRIES:
        state = "failed"
    tiles = viewers.new_tiles(tx, order.seed, order.capture_id, result.tiles.urls)
    links = dict.fromkeys(tiles.taken, Hop.TILE) | result.links
    if not tx.run(
        """UPDATE renders SET state = :state, cause = :cause, reason = :reason, tries = tries - :refund,
                  links = :links, title = :title, seconds = :seconds, screen = :screen, text_key = :text_key,
                  screenshot_id = :screenshot, thumbnail_id = :thumbnail, dom_id = :dom, text_id = :text,
                  error_keys = :error_keys, steps = :steps
           WHERE id = :id AND lease_id = :lease AND state = 'leased'""",
        id=order.id,
        lease=lease_id,
        state=state,
        cause=result.cause or _USUAL_CAUSES.get(state),
        reason=storable(result.reason),
        refund=int(not counts),
        links=to_json(links) if links else None,
        title=storable(result.title),
        seconds=result.seconds,
        screen=result.screen,
        text_key=result.text_key,
        error_keys=None if result.error_keys is None else to_json(result.error_keys),
        steps=to_json(result.steps) if result.steps else None,
        **{name: _capture_of(tx, result.artefacts.get(name)) for name in ARTEFACTS},
    ):
        return []
    if state == "rendered":
        omissions.forget_render(tx, order.url_id)
        omissions.add(tx, order.seed.launch_id, order.seed.id, order.url_id, order.url, result.omissions)
    cookies.save(tx, [(order.seed.launch_id, cookie) for cookie in result.cookies])
    _note_shared(tx, order.seed, result.loaded)
    if result.onward:
        cookie_trails.leave(tx, {order.url_id: result.onward})
    if state in ("rendered", "failed"):
        _learn(tx, order, result)
    viewers.note_parts(tx, order.seed, order.capture_id, len(tiles.taken))
    if tiles.is_cut or result.tiles.is_cut:
        bound = viewers.SEED_BOUND if tiles.is_cut else viewers.PAGE_BOUND
        viewers.note_bound(tx, order.seed, order.url_id, order.url, bound)
    images = viewers.learn_spellings(tx, order.seed.launch_id, result.tiles.spellings)
    if not links:
        return images
    # An extractor that is reading the page at this moment will see that it must read it again.
    tx.run("UPDATE urls SET revision = revision + 1 WHERE id = :id", id=order.url_id)
    return images + extract_again(tx, [order.capture_id])


def _note_shared(tx: Tx, seed: SeedRow, urls: list[str]) -> None:
    """A part that another seed had fetched is given to the browser from the archive, and so is never admitted."""
    others = tx.all(
        "SELECT id, seed_id FROM urls WHERE launch_id = :launch AND key IN :keys AND seed_id <> :seed",
        launch=seed.launch_id,
        keys={key_of(url, seed.settings) for url in urls},
        seed=seed.id,
    )
    reaches = ((url_id, each) for url_id, owner in others for each in (owner, seed.id))
    shared_urls.note(tx, seed.launch_id, reaches)


def _capture_of(tx: Tx, outcome: Outcome | None) -> int | None:
    if not (outcome and outcome.record):
        return None
    sql = "SELECT id FROM captures WHERE warc_id = :warc AND warc_id IS NOT NULL AND start = :start"
    capture_id: int | None = tx.value(sql, warc=outcome.record.warc_id, start=outcome.record.start)
    return capture_id


def _learn(tx: Tx, order: Order, result: Result) -> None:
    seed = order.seed
    scope, follows_links = seed.scope(()), senders.of_seeds(tx, [seed.id])[seed.id].spider == LINK
    wanted = {
        key_of(url, seed.settings): url
        for url, hop in result.links.items()
        if (follows_links or hop is not Hop.LINK)
        and url not in result.ruled_out
        and not isinstance(scope.follow(url, hop, order.way, (order.url,)), Refusal)
    }
    known = seen_among(tx, seed.launch_id, wanted)
    links = [url for key, url in wanted.items() if key not in known]
    found = len(links) + len(result.replies)
    if order.template is not None:
        learnt = renders.lessons_of(tx, seed.launch_id, [order.template])
        found = learnt[order.template].learn(links, result.replies, failed=result.state != "rendered")
        # The explorer cannot know what the launch already holds. If the render added nothing, no control paid.
        paid = {key: has_paid and found > 0 for key, has_paid in result.controls.items()}
        learnt[order.template].learn_controls(paid)
        renders.act_on(tx, seed.launch_id, learnt)
    tx.run("UPDATE renders SET found = :found WHERE id = :id", id=order.id, found=found)
