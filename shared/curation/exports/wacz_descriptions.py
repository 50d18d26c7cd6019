"""What a WACZ's datapackage.json says about its contents."""

from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.archive.cdx.query_terms import EARLIEST, LATEST
from hirsel.shared.curation.collections.contents import described_content
from hirsel.shared.curation.exports.selection import Selection
from hirsel.shared.rules.dublin_core import first_of
from hirsel.shared.runtime.services import Services


def wacz_description(services: Services, selection: Selection) -> dict[str, object]:
    """The standard fields that viewers show, and the whole of the Dublin Core under a key of its own."""
    with services.db.read() as tx:
        launch_ids = [each.id for each in selection.launches]
        content = described_content(tx, launch_ids, selection.title, selection.collection)
        rules = load_rules(tx)
    # A site's description could repeat what was taken down with it.
    sites = [
        {"url": site.id, **site.description}
        for site in content.sites
        if not any((rule.earliest, rule.latest) == (EARLIEST, LATEST) for rule in rules.about(site.id))
    ]
    collections = [{"id": each.id, **each.description} for each in content.collections]
    shown = (content.collections[0].description if len(collections) == 1 else {}) | content.whole
    is_unnamed = any(selection.title == each.job_id for each in selection.launches)
    about: dict[str, object] = {
        "title": first_of(content.whole, "title") if is_unnamed else selection.title,
        "description": "\n\n".join(shown.get("description", ())),
        "keywords": shown.get("subject"),
        "dublinCore": {
            "whole": content.whole,
            "collections": collections,
            "sites": sites,
            "allSitesListed": not content.is_cut,
        },
    }
    return {key: value for key, value in about.items() if value}
