from hirsel.shared.curation.search.finder import search
from hirsel.shared.curation.search.model import SearchQuery
from hirsel.shared.frontier.urls import hash64
from tests.shared.curation.exports.archives import SITE, Filling
from tests.support.web import response


def page(text, title="Flock", around=""):
    return response(f"<title>{title}</title><nav>{around}</nav><p>{text}", "text/html; charset=utf-8")


def launch(services, day, pages, job="flock", originals=None, renders=None):
    """Captures these replies, or pages with these texts. Those in `originals` are revisits. Returns the rows."""
    rows = {}
    with Filling(services, job, f"{day}T12:00:00Z") as filling:
        for path, given in pages.items():
            reply = page(given) if isinstance(given, str) else given
            rows[path] = filling.add(path, reply, revisit_of=(originals or {}).get(path))
        for path, text in (renders or {}).items():
            add_render(filling, path, text)
    return rows


def add_render(filling, path, text):
    """Stands in for the browser's record of a page."""
    row, url = filling.add("/render", page(text), "I"), SITE + path
    with filling.services.db.write(durable=False) as tx:
        tx.run("UPDATE captures SET url_key = :key WHERE url = :url", key=hash64(url), url=url)
        tx.update(
            "captures",
            "url = :url, url_key = :url_key",
            [{"id": row["id"], "url": f"urn:dom:{url}", "url_key": hash64(f"urn:dom:{url}")}],
        )


def hits(services, text, public=None, **filters):
    return search(services, SearchQuery(text, **filters), public=public).hits


def paths(services, text, **options):
    return [hit.url.removeprefix(SITE) for hit in hits(services, text, **options)]


def days(hit):
    """Shown, first, last and gone by."""
    return tuple(each and f"{each:%Y-%m-%d}" for each in (hit.at, hit.first, hit.last, hit.gone_by))
