"""Admits URLs that arrive on a queue. Each becomes a seed of the job that it names, or of the standing job."""

from msgspec import structs

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import login_sites, profiles, seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.w3act_targets import as_target
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.frontier.pruned import require_frontier
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules import job_model
from hirsel.shared.rules.credential_signs import headers_have_credentials
from hirsel.shared.rules.job_model import JobSpec, RenderRequest, SeedSettings
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.encrypted_settings import encrypted_headers
from hirsel.shared.runtime.messages import QUEUE_NAME, Ancestry, Uri
from hirsel.shared.web.urls import resolve, split

STANDING_JOB = "injected"
STANDING_FOR = 24 * 3600.0  # then the standing job begins a new launch, with a fresh seen set
MAX_HEADER_BYTES = 16_384
MAX_SELECTORS = 20
_LONGEST_SELECTOR = 300
_NOT_PASSED_ON = ("host", "connection", "accept-encoding", "upgrade-insecure-requests", "warcprox-meta")


def checked_url(uri: Uri) -> str:
    if uri.method.upper() != "GET":
        raise InputError(f"Only GET requests are crawled, and this one is a {uri.method[:20]!r}.")
    if sum(len(name) + len(value) for name, value in uri.headers.items()) > MAX_HEADER_BYTES:
        raise InputError(f"Its headers come to more than {MAX_HEADER_BYTES:,} bytes.")
    if not (url := resolve(uri.url)):
        raise InputError(f"{uri.url[:200]!r} is not an http or https URL. Write it in full, with its scheme.")
    return url


def receive(tx: Tx, uri: Uri, opens: tuple[str, ...] | None = None, *, to_render: bool = False) -> list[int]:
    """Admits one URL. Returns the captures that must be extracted again."""
    url = checked_url(uri)
    launch = launch_for(tx, uri.job)
    seed = _seed_for(tx, launch, uri, url, opens, to_render)
    if to_render:
        tx.run("UPDATE seeds SET render_asked = TRUE WHERE id = :id", id=seed.id)
    via = resolve(uri.parent_url) if uri.parent_url and uri.parent_url != uri.url else None
    headers = {
        name: value
        for name, value in uri.headers.items()
        if not name.startswith(":") and name.lower() not in _NOT_PASSED_ON
    }
    if headers_have_credentials(headers):
        login_sites.note(tx, launch.id, [split(url).host])
    candidate = Candidate.of(
        seed,
        seed.url,
        LinkPath(),
        via,
        headers=encrypted_headers(tx.keyring, headers),
        forced=uri.force_fetch,
    )
    return admit(tx, launch.id, [candidate]).to_extract


def launch_for(tx: Tx, job_id: str | None) -> Launch:
    if job_id not in (None, STANDING_JOB):
        launch = launches.latest(tx, storable(job_id) or "")
        launches.require_crawl(launch)
        require_frontier(tx, launch.id)
        if not launches.reopen(tx, launch.id):
            raise InputError(f"The job {job_id!r} has been cancelled. Crawl it again first.")
        return launch
    last = launches.find_latest(tx, STANDING_JOB)
    if (
        last
        and (last.state in UNFINISHED or tx.now - last.started_at < STANDING_FOR)
        and launches.reopen(tx, last.id)
    ):
        return last
    return start_or_join(tx, JobSpec(id=STANDING_JOB, name="Injected URLs", seeds=()))[0]


def _seed_for(
    tx: Tx, launch: Launch, uri: Uri, url: str, opens: tuple[str, ...] | None, to_render: bool
) -> SeedRow:
    """Finds or creates the URL's seed, so that a repeated message adds no second seed."""
    settings = _settings_for(tx, launch, uri)
    if to_render and settings.render == "never":
        settings = structs.replace(settings, render="seeds")
    if to_render and (uri.selectors or uri.client_id):
        settings = structs.replace(settings, render_request=_render_request(uri))
    alike = tx.column(
        "SELECT id FROM seeds WHERE launch_id = :id AND url_key = :key AND (url = :url OR userinfo IS NOT NULL)",
        id=launch.id,
        key=seeds.key_for(url),
        url=url,
    )
    for seed in seeds.load(tx, alike).values():
        if profiles.text_of(tx, launch.id, seed.settings) == profiles.text_of(tx, launch.id, settings):
            return seed
    return seeds.create(
        tx,
        launch.id,
        [job_model.Seed(url=url, given=url, settings=settings, opens=opens)],
        storable(uri.source),
    )[0]


def _render_request(uri: Uri) -> RenderRequest:
    selectors = tuple(dict.fromkeys(each for each in uri.selectors if each != ":root"))
    if len(selectors) > MAX_SELECTORS or any(len(each) > _LONGEST_SELECTOR for each in selectors):
        raise InputError(
            f"It may have {MAX_SELECTORS} selectors, each of up to {_LONGEST_SELECTOR} characters."
        )
    if uri.client_id and not QUEUE_NAME.fullmatch(uri.client_id):
        raise InputError(f"Its clientId, {uri.client_id[:200]!r}, cannot name a queue.")
    ancestry = uri.metadata or Ancestry()
    return RenderRequest(
        selectors=selectors,
        onward_queue=uri.client_id,
        path_from_seed=ancestry.path_from_seed,
        heritable_data=ancestry.heritable_data,
    )


def _settings_for(tx: Tx, launch: Launch, uri: Uri) -> SeedSettings:
    defaults = seeds.defaults(tx, launch.id)
    if launch.job_id == STANDING_JOB and (synced := as_target(tx, checked_url(uri), defaults)):
        return synced
    if uri.is_seed:
        return defaults
    # Only a seed widens the scope. Any other URL is captured with its embeds.
    return structs.replace(defaults, scope=structs.replace(defaults.scope, max_hops=0))
