"""Wraps a package's METS in a bag, and stores that as its SIP, a tar.gz. Shepherd calls it generate-sips."""

import threading
from functools import partial
from pathlib import Path

from hirsel.agents.sip_generator.shepherd_import import adopt_cipd
from hirsel.shared.preservation import descriptions, mets, packages, stages
from hirsel.shared.preservation.agent_loop import Duty, serve_duty
from hirsel.shared.preservation.bags import pack_bag
from hirsel.shared.preservation.deposits import deposit, deposit_manifest
from hirsel.shared.preservation.packages import DEPOSITED_KINDS, Package, iso
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import open_store


def generate(services: Services, package: Package) -> None:
    sip = deposit(services, package, "sip", f"{package.name}.tar.gz", partial(_write, services, package))
    deposit_manifest(services, package, ".sip.sha512", [sip])


def _write(services: Services, package: Package, target: Path) -> None:
    with services.db.read() as tx:
        files = packages.files(tx, package.id, DEPOSITED_KINDS)
        (sip,) = packages.files(tx, package.id, ["sip"])
        content = descriptions.of_package(tx, package)
    # A SIP that is rebuilt must come out the same.
    address = package.all_stores[0] if sip.stored else package.store
    settings, store = services.settings.preservation, open_store(address, services.settings)
    folder = target.with_name(package.name)
    folder.mkdir()
    (folder / f"{package.name}.xml").write_bytes(
        mets.describe(package, files, store.url_of, settings, content)
    )
    info = {
        "Source-Organization": settings.institution,
        "Contact-Name": settings.contact_name,
        "Contact-Email": settings.contact_email,
        "Timestamp": iso(package.created_at),
        "Bagging-Date": iso(package.created_at)[:10],
        "Description": f"{settings.sip_description}: {' '.join(package.job_id.split())}",
        "External-Identifier": package.name,
    }
    tags: dict[str, str | list[str]] = {name: value for name, value in info.items() if value}
    tags |= descriptions.as_bag_info(content) if content else {}
    pack_bag(folder, tags, package.created_at, target)


DUTY = Duty({stages.SIP: generate}, adopt=adopt_cipd)


def run(services: Services, stop: threading.Event) -> None:
    serve_duty(services, DUTY, stop)
