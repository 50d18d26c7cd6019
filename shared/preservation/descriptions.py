"""A package's Dublin Core. It is fixed when the package is first packed, so that its SIP can be made again."""

import msgspec

from hirsel.shared.preservation.packages import Package
from hirsel.shared.rules.dublin_core import DescribedContent, Description
from hirsel.shared.runtime.db.database import Tx


def keep(tx: Tx, package: Package, content: DescribedContent) -> None:
    row = {"package_id": package.id, "description": msgspec.json.encode(content).decode()}
    tx.insert_new("package_descriptions", [row])


def of_package(tx: Tx, package: Package) -> DescribedContent | None:
    stored = tx.value("SELECT description FROM package_descriptions WHERE package_id = :id", id=package.id)
    return msgspec.json.decode(stored, type=DescribedContent) if stored else None


def as_bag_info(content: DescribedContent) -> dict[str, list[str]]:
    """Such as DC-Title for the crawl, and Collection-1-Title for the first collection that it is in."""
    tags = _tags("DC", content.whole)
    for number, collection in enumerate(content.collections, 1):
        tags |= _tags(f"Collection-{number}", collection.description)
    return tags


def _tags(prefix: str, description: Description) -> dict[str, list[str]]:
    return {
        f"{prefix}-{element.title()}": [" ".join(value.split()) for value in values]
        for element, values in description.items()
    }
