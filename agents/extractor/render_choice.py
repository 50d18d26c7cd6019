"""Chooses which captured pages to render in a browser, and adds the links that the browser found."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from hirsel.agents.extractor.scripted_pages import scripts_of
from hirsel.agents.extractor.templates import MOST_READ, Template, section_of, template_of
from hirsel.shared.frontier import renders
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import Reach, hash64
from hirsel.shared.rules.challenges import CHALLENGE_NOTE
from hirsel.shared.rules.order import last_hop, place
from hirsel.shared.rules.render_samples import FIRST_SAMPLE, ONE_IN, TemplateStats
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.links.content_codings import LazyBody
from hirsel.shared.web.urls import split
from hirsel.shared.web.warc.files import is_viral

MOST_TEMPLATES = 50  # on one origin; further pages are grouped by their script files and traits
MOST_VARIANTS = 200  # and after so many, by their script files alone
_SEED_BONUS = 1  # so that a seed is rendered before its pages
_FIRST_LOT = -(2**63)


class RenderChoice:
    """The choice for one batch of pages. It does nothing if no seed wants a browser."""

    def __init__(self, tx: Tx, pages: Sequence[FetchedPage], seeds: Mapping[int, SeedRow]) -> None:
        self._seeds = seeds
        self._links: dict[int, dict[str, Hop]] = {}
        self._reasons: dict[int, tuple[str, Reach]] = {}  # by capture
        self._chosen: list[tuple[FetchedPage, Template | None, str | None]] = []
        self._scripts: dict[Template, str | None] = {}  # by template
        if any(seed.settings.render != "never" for seed in seeds.values()):
            self._links = renders.links_of(tx, [page.fresh_id or page.id for page in pages])
            self._note_reasons(tx, [page for page in pages if not (page.fresh_id or page.id in self._links)])

    def _note_reasons(self, tx: Tx, pages: Sequence[FetchedPage]) -> None:
        notes = dict(tx.all("SELECT id, notes FROM captures WHERE id IN :ids", ids=[p.id for p in pages]))
        for page in pages:
            noted = notes[page.id].split(",")
            if CHALLENGE_NOTE in noted or not (200 <= page.status < 300 or page.status == 304):
                continue
            if is_viral(page.record.place.name):
                continue
            for reach in page.reaches:
                mode, hop = self._seeds[reach.seed_id].settings.render, last_hop(reach.way.path)
                if mode == "never" or hop == "M" or (hop == "E" and renders.PART_NOTE in noted):
                    continue
                if not hop and (mode != "auto" or _was_asked_for(tx, reach.seed_id)):
                    self._reasons[page.id] = "seed", reach
                elif mode == "always":
                    self._reasons[page.id] = "always", reach
                elif mode == "auto" and (page.id not in self._reasons or not hop):
                    self._reasons[page.id] = "auto", reach

    def look_at(self, page: FetchedPage, found: Found, body: LazyBody) -> None:
        """Adds the browser's links, and notes the page's template."""
        found.links |= self._links.get(page.fresh_id or page.id, {})
        if page.id in self._reasons and found.kind == "html" and Hop.REDIRECT not in found.links.values():
            markup, is_auto = body.read(MOST_READ), self._reasons[page.id][0] == "auto"
            template = template_of(split(page.url).origin, markup) if is_auto else None
            self._chosen.append(
                (page, template, self._scripts_of(template, markup) if template or not is_auto else None)
            )

    def _scripts_of(self, template: Template | None, markup: bytes) -> str | None:
        """The page's scripts, worked out once for each template in the batch."""
        if template is None:
            return scripts_of(markup)
        if template not in self._scripts:
            self._scripts[template] = scripts_of(markup)
        return self._scripts[template]

    def commit(self, tx: Tx, capture_ids: Collection[int], settings: Settings) -> None:
        """Writes the render rows of the pages that this batch finishes."""
        if not self._chosen:
            return
        known = renders.links_of(tx, [page.id for page, *_ in self._chosen])
        learnt: dict[int, dict[int, TemplateStats]] = defaultdict(dict)
        called = set()
        for page, template, scripts in self._chosen:
            if page.id in known or page.id not in capture_ids:
                continue
            reason, reach = self._reasons[page.id]
            is_seed = not last_hop(reach.way.path)
            if reason == "auto" and not (template or (is_seed and _may_picture(tx, page, settings))):
                continue
            is_held = reason == "auto" and not is_seed
            rank = place(reach.way, self._seeds[reach.seed_id].settings.priority)
            lessons = learnt[page.launch_id]
            key = _count_page(tx, page, template, lessons) if template else None
            # These are sampled first, so that samples span the crawl and meet a template that changes late.
            is_milestone = key is not None and lessons[key].pages % ONE_IN == 0
            row = {
                "launch_id": page.launch_id,
                "seed_id": reach.seed_id,
                "url_id": page.url_id,
                "origin_id": page.origin_id,
                "capture_id": page.id,
                "url": page.url,
                "template": key,
                "scripts": scripts,
                "lot": _FIRST_LOT if is_milestone else hash64(split(page.url).target),
                "priority": rank.priority + _SEED_BONUS * is_seed,
                "state": "held" if is_held else "queued",
                "why": None if is_held else "seed" if is_seed else reason,
            }
            renders.add(tx, row)
            if not is_held:
                called.add(page.origin_id)
        renders.call_for_browser(tx, called)
        for launch_id, lessons in learnt.items():
            renders.act_on(tx, launch_id, lessons)


def _was_asked_for(tx: Tx, seed_id: int) -> bool:
    return bool(tx.value("SELECT render_asked FROM seeds WHERE id = :id", id=seed_id))


def _may_picture(tx: Tx, page: FetchedPage, settings: Settings) -> bool:
    """Whether to render a seed with no scripts, just for a screenshot. Only a launch's first seeds are."""
    most = settings.browser.render_plain_seeds
    sql = "SELECT id FROM seeds WHERE launch_id = :id ORDER BY id LIMIT :most"
    first = tx.column(sql, id=page.launch_id, most=most) if most else ()
    return any(reach.seed_id in first for reach in page.reaches)


def _count_page(tx: Tx, page: FetchedPage, template: Template, learnt: dict[int, TemplateStats]) -> int:
    """Counts the page towards its template, creating that if need be, and returns the template's key."""
    new = TemplateStats(section_of(split(page.url).target), traits=template.traits)
    key = _key_for(tx, page, template, new, learnt)
    if key not in learnt:
        count = tx.value("SELECT count(*) FROM templates WHERE origin_id = :id", id=page.origin_id)
        if count >= MOST_VARIANTS:
            key = template.broad_key
            learnt |= renders.lessons_of(tx, page.launch_id, {key} - learnt.keys())
        elif count >= MOST_TEMPLATES:
            template = template._replace(key=template.broad_key)
            key = _key_for(tx, page, template, new, learnt)
    if key not in learnt:
        new.first_sample = FIRST_SAMPLE if key in (template.key, template.broad_key) else 1
        learnt[key] = new
        renders.add_template(tx, page.launch_id, key, page.origin_id, page.url)
    learnt[key].pages += 1
    return key


def _key_for(
    tx: Tx, page: FetchedPage, template: Template, new: TemplateStats, learnt: dict[int, TemplateStats]
) -> int:
    """The template's key, or its variant's if the page differs from the template's first. Loads it into `learnt`."""
    if template.key not in learnt:
        learnt |= renders.lessons_of(tx, page.launch_id, [template.key])
    first = learnt.get(template.key, new)
    if (first.section, first.traits) == (new.section, new.traits):
        return template.key
    if (variant := template.variant(new.section)) not in learnt:
        learnt |= renders.lessons_of(tx, page.launch_id, [variant])
    return variant
