"""What happened to a URL in a launch, or what would, and which rule decided."""

from collections.abc import Sequence

from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.curation.reports.exploring import explain_exploring, explain_request
from hirsel.shared.curation.reports.linking_pages import LinkSearch, search_links
from hirsel.shared.curation.reports.logins import explain_login
from hirsel.shared.frontier import blocks, pruned, seeds
from hirsel.shared.frontier.admit import branches, domains, undecided
from hirsel.shared.frontier.admit.admission import find
from hirsel.shared.frontier.admit.spider_links import explain_absence
from hirsel.shared.frontier.blocks import blocks_on
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import UrlRow, key_of, key_of_guess, url_with_key
from hirsel.shared.rules.block_patterns import matched_by
from hirsel.shared.rules.causes import remedy_for
from hirsel.shared.rules.conditions import matches
from hirsel.shared.rules.guesses import is_guess, is_guessed
from hirsel.shared.rules.policy import robots_usage, user_agents
from hirsel.shared.rules.scope import LinkPath, Refusal
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.links import Hop
from hirsel.shared.web.robots import Robots
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.urls import split

_MOST_SEEDS_TRIED = 2000
_MOST_SEEDS_SHOWN = 3
_STATES = {
    "queued": "It is waiting in the queue",
    "leased": "It is with a fetcher",
    "deferred": "It is waiting for a retry",
    "fetched": "It was captured",
    "failed": "It failed",
    "forbidden": "It was not fetched",
    "skipped": "It was skipped",
    "left": "It was still waiting when its seed was stopped",
}


_ARRIVALS = {
    "L": "a link",
    "E": "a part of the page",
    "R": "a redirect",
    "M": "a sitemap",
    "I": "an entry in a list",
}
_CAPS = {"max_subdomains": "subdomains", "max_new_hosts": "new hosts"}
_DEPTHS = {"max_hops": "were too many hops from the seed", "max_cost": "cost too much"}

Lines = Sequence[str | Remark]


def tell_why(services: Services, launch: Launch, url: str) -> list[Remark]:
    """For a URL that the launch never took in, this reads its pages again, to name one that links to it."""
    with services.db.read() as tx:
        lines = _record_of(tx, services.settings, launch, url)
    if lines is None:
        search = search_links(services, launch.id, url)
        with services.db.read() as tx:
            lines = _absence(tx, services.settings, launch, url, search)
    return [Remark(line) if isinstance(line, str) else line for line in lines]


def explain(tx: Tx, settings: Settings, launch: Launch, url: str) -> list[str]:
    """From the database alone, in the command line's words."""
    lines = _record_of(tx, settings, launch, url) or _absence(tx, settings, launch, url, LinkSearch())
    return list(map(str, lines))


def _record_of(tx: Tx, settings: Settings, launch: Launch, url: str) -> Lines | None:
    if notice := pruned.notice(tx, launch.id):
        captures = _captures_of(tx, launch, url)
        return [
            f"{notice}, so the way to a URL and the rule that decided are no longer known.",
            "It was captured." if captures else "The run has no capture of exactly this URL.",
            *captures,
            Remark("", Remedy(Action.READ_LOG, str(settings.dir / launch.folder / "crawl.log"))),
        ]
    if launch.imported_at is not None:
        return _as_imported(tx, launch, url)
    if row := find(tx, launch.id, url):
        return [
            *_history(tx, launch, url, row),
            *_added_blocks(tx, launch, url),
            *explain_login(tx, launch, url),
        ]
    if row := url_with_key(tx, launch.id, key_of_guess(url)):
        return _as_a_guess(tx, launch, url, row)
    if row := undecided.find(tx, launch.id, url):
        return [
            f"It failed: {row.reason}.",
            f"It was found on {row.via}, and not asked for. Write the pattern more simply, and crawl again.",
        ]
    if captures := _captures_of(tx, launch, url):
        lead = explain_request(tx, launch.id, url)
        return [*(lead or ["It was fetched on the way to something else, as robots.txt is."]), *captures]
    return None


def _as_imported(tx: Tx, launch: Launch, url: str) -> Lines:
    row = find(tx, launch.id, url)
    captures = _captures_of(tx, launch, row.url if row else url)
    lacks = f"It is lacking: {row.reason}." if row and row.reason and not captures else None
    return [
        "This run was imported, so no rule of Hirsel's decided what it holds.",
        *(captures or [lacks or "Its files have no capture of this URL."]),
        *([f"It was found on {row.via}."] if row and row.via else []),
    ]


def _absence(tx: Tx, settings: Settings, launch: Launch, url: str, search: LinkSearch) -> Lines:
    return [
        "It is not among the run's URLs.",
        *(_as_refused(tx, launch, url, search) or _prospects(tx, settings, launch, url, search)),
        *_added_blocks(tx, launch, url),
        *explain_login(tx, launch, url),
    ]


def _as_refused(tx: Tx, launch: Launch, url: str, search: LinkSearch) -> list[str]:
    if not (page := search.page):
        return []
    seed = seeds.load(tx, [page.seed_id])[page.seed_id]
    scope, link = seed.scope(blocks_on(tx, launch.id)), (url, page.hop, page.way, (page.url,))
    if not isinstance(scope.follow(*link), Refusal):
        return []
    return [
        f"It was found on {page.url}, as {_ARRIVALS[page.hop[-1]]}.",
        scope.explain(*link),
        f"What the seed {seed.url} covers: {scope.describe()}",
    ]


def _as_a_guess(tx: Tx, launch: Launch, url: str, row: UrlRow) -> list[str]:
    lines = ["Nothing names it, but it is where sites usually keep a sitemap, so Hirsel tries it."]
    if row.url != url:
        lines.append(f"It redirects to {row.url}.")
    if row.state == "failed":
        return [*lines, f"That gave nothing, which is no failure: {row.reason}."]
    lines.append(f"{_STATES[row.state]}{f': {row.reason}' if row.reason else ''}.")
    return lines + _captures_of(tx, launch, row.url)


def _how_it_was_guessed(row: UrlRow) -> list[str]:
    is_icon = is_guessed(row.path, Hop.ICON)
    lead = "Browsers ask every site for it" if is_icon else "No link in scope and no embed names it"
    outcome = [f"That gave nothing, which is no failure: {row.reason}."] if row.state == "failed" else []
    return [f"{lead}, so Hirsel tries it as a guess.", *outcome]


def _added_blocks(tx: Tx, launch: Launch, url: str) -> list[str]:
    return [
        f"{'This run' if block.launch_id else 'The installation'} has blocked {matched_by(block.rule)}"
        f" since {block.added:%Y-%m-%d}{f': {block.reason}' if block.reason else ''}."
        for block in blocks.listed(tx, launch.id)
        if matches(block.rule, url)
    ]


def _as_a_trap(tx: Tx, launch: Launch, url: str) -> Lines:
    if stopped := branches.who_stopped(tx, launch.id, url):
        page, branch = stopped
        lead = f"But the link to it on {page} was not followed. It is in the closed branch"
    elif kin := [each for each in branches.closed_branches(tx, launch.id) if each.family == family(url)]:
        lead, branch = "No captured page links to it, and it may lie further down the closed branch", kin[0]
    else:
        return []
    action = Action.REOPEN_VIEWS if branch.is_view else Action.REOPEN_TRAP
    return [
        f"{lead} {branch.family}: {branch.reason}.",
        Remark("", Remedy(action, branch.family, launch.job_id)),
    ]


def _by_a_cap(tx: Tx, launch: Launch, url: str) -> Lines:
    rule = domains.refused_by(tx, launch.id, url)
    if rule is None or rule == domains.OUT_OF_SCOPE:
        return []
    text = f"But its host was refused, as the domain crawl had reached its limit on {_CAPS[rule]}."
    return [Remark(text, Remedy(Action.CHANGE_JOB, rule))]


def _history(tx: Tx, launch: Launch, url: str, row: UrlRow) -> Lines:
    seed = seeds.load(tx, [row.seed_id])[row.seed_id]
    outcome = f"{_STATES[row.state]}{f': {row.reason}' if row.reason else ''}."
    lines: list[str | Remark] = [Remark(outcome, remedy_for(row.status, row.cause))]
    if is_guess(row.path):
        lines = [*_how_it_was_guessed(row), *([] if row.state == "failed" else lines)]
    if row.url != url:
        lines.append(f"It counts as the same URL as {row.url}.")
    if not row.path:
        lines.append("It is a seed.")
    else:
        hop = next(each for each in reversed(Hop) if row.path.endswith(each))
        how = "a guess" if is_guess(row.path) else _ARRIVALS[hop[-1]]
        lines.append(
            f"It was found on {row.via}, as {how}, {counted(row.hops, 'hop')} from the seed {seed.url}."
        )
        step = hop in (Hop.LINK, Hop.LISTED, Hop.GUESSED_LINK)
        parent = LinkPath(
            row.hops - step,
            max(0, row.hops_off - step),
            _parent_cost(tx, row, seed),
            row.path.removesuffix(hop),
        )
        lines.append(seed.scope(blocks_on(tx, launch.id)).explain(row.url, hop, parent, (row.via or "",)))
    lines += explain_exploring(tx, launch.id, row)
    return [*lines, *_captures(tx, row.url, "url_id = :id", id=row.id)]


def _parent_cost(tx: Tx, row: UrlRow, seed: SeedRow) -> float:
    parent = url_with_key(tx, seed.launch_id, key_of(row.via or "", seed.settings))
    return parent.cost if parent and parent.cost else 1.0


def _captures_of(tx: Tx, launch: Launch, url: str) -> list[str]:
    # The sum keeps the planner from going through all of the launch's captures.
    return _captures(tx, url, "launch_id + 0 = :id", id=launch.id)


def _captures(tx: Tx, url: str, which: str, **parameters: int) -> list[str]:
    rows = tx.all(
        f"""SELECT c.date, c.status, c.start, c.original_id, c.virus, w.name
            FROM (SELECT * FROM captures c WHERE {OF_URL} AND {which}) c JOIN warcs w ON w.id = c.warc_id
            ORDER BY c.id""",
        **of_url(url),
        **parameters,
    )
    return [
        f"On {row.date[:10]} at {row.date[11:19]} UTC the server answered {row.status}"
        f"{', a revisit' if row.original_id else ''}. That is kept in {row.name}, at offset {row.start}."
        + (f" It is infected with {row.virus}, so it is never replayed or exported." if row.virus else "")
        for row in rows
    ]


def _prospects(tx: Tx, settings: Settings, launch: Launch, url: str, search: LinkSearch) -> Lines:
    """Refused links are not stored, so the rules are applied again, as if a seed's page linked to it."""
    added, host = blocks_on(tx, launch.id), split(url).host
    nearest_first = tx.column(
        "SELECT id FROM seeds WHERE launch_id = :id ORDER BY url LIKE :host DESC, id LIMIT :most",
        id=launch.id,
        host=f"%{host}%",
        most=_MOST_SEEDS_TRIED,
    )
    loaded = seeds.load(tx, nearest_first)
    tried = [loaded[seed_id] for seed_id in nearest_first]
    accepting = [
        seed
        for seed in tried
        if not isinstance(seed.scope(added).follow(url, Hop.LINK, LinkPath(), (seed.url,)), Refusal)
    ]
    lines: list[str | Remark] = []
    known_cause = _by_a_cap(tx, launch, url) or _as_a_trap(tx, launch, url) if accepting else []
    for seed in (accepting or tried)[: 1 if known_cause else _MOST_SEEDS_SHOWN]:
        lines.append(
            f"As a link on {seed.url}: {seed.scope(added).explain(url, Hop.LINK, LinkPath(), (seed.url,))}"
        )
        if accepting:
            lines += known_cause or _what_else_stops_it(tx, settings, seed, url, search)
        else:
            lines.append(f"What that seed covers: {seed.scope(added).describe()}")
    if search.page and not known_cause:
        lines.append(f"It was found on {search.page.url}.")
    elif search.is_cut_short:
        lines.append(
            f"None of the first {counted(search.pages_read, 'page')} links to it. The others were not read."
        )
    return lines


def _what_else_stops_it(tx: Tx, settings: Settings, seed: SeedRow, url: str, search: LinkSearch) -> Lines:
    text = tx.value(
        "SELECT robots FROM origins WHERE launch_id = :id AND origin = :origin",
        id=seed.launch_id,
        origin=split(url).origin,
    )
    agent = user_agents(seed.settings, settings.user_agent)[0]
    if text and robots_usage(seed.settings) == "OBEY" and not Robots(text).allows(url, agent):
        return ["But robots.txt forbids it."]
    if narrowed := explain_absence(tx, seed, url):
        return [narrowed]
    if search.page:
        return ["But its page's links have not been taken in, as when a limit has stopped the seed."]
    too_far = tx.all(
        "SELECT rule, links FROM refusals WHERE seed_id = :id AND rule IN ('max_hops', 'max_cost')",
        id=seed.id,
    )
    if too_far:
        rules = " and ".join(f"{links:,} {_DEPTHS[rule]}" for rule, links in too_far)
        return [
            f"So either no captured page links to it, or it lies too deep: of this seed's links, {rules}."
        ]
    return [] if search.is_cut_short else ["So no page that has been captured links to it."]
