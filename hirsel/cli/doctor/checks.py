"""What `hirsel doctor` looks at."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from hirsel.cli.doctor.runner import ANSWER_WITHIN, Check, Diagnosis
from hirsel.replay.executable import find_pywb
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.words import counted, in_bytes
from hirsel.shared.capture.browser.executable import find_chromium
from hirsel.shared.runtime.db.database import driver_for, open_database, outages_named
from hirsel.shared.runtime.db.migrations import revisions, why_unusable
from hirsel.shared.runtime.heartbeats import registry
from hirsel.shared.runtime.queues import open_broker
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.spider_kinds import all_queues
from hirsel.shared.runtime.stores import open_store
from hirsel.shared.runtime.stores.errors import NoSuchStore
from hirsel.shared.web.viruses.clamd import Clamd

_LOW_DISK = 5 * 10**9
_INSTALL_CHROMIUM = "Install Chromium (apt install chromium), or name its program in HIRSEL_CHROMIUM."
_INSTALL_PYWB = "Run `make replay`, or name pywb's `wayback` command in HIRSEL_PYWB."
_MAKE_ROOM = "Free some space, move WARCs to a store with `hirsel preserve`, or use another --dir."


def broker(settings: Settings) -> Diagnosis:
    if not (settings.amqp_url or (settings.dir / "queues.sqlite").exists()):
        return Diagnosis("ok", "Embedded. The queues are made on first use.")
    with open_broker(settings) as queues:
        queues.check()
        parked = {name: each.parked for name, each in queues.overview(all_queues()).items() if each.parked}
    if parked:
        return Diagnosis(
            "warning",
            f"{counted(sum(parked.values()), 'message')} parked, in {', '.join(parked)}.",
            "See why with `hirsel peek --parked`, mend the cause, and requeue.",
        )
    if settings.amqp_url and not settings.database_url:
        detail = "RabbitMQ answers, but the database is SQLite, which other machines cannot share."
        return Diagnosis("warning", detail, "For a cluster, set HIRSEL_DATABASE_URL too.")
    return Diagnosis("ok", "RabbitMQ answers." if settings.amqp_url else "Embedded, in queues.sqlite.")


def database(settings: Settings) -> Diagnosis:
    if not _has_database(settings):
        return Diagnosis("ok", "Embedded. It is made on first use.")
    driver = driver_for(settings)
    with outages_named(driver):
        revision = driver.revision()
    name = driver.name if settings.database_url else "Embedded: state.sqlite"
    if why := why_unusable(revision, "it"):
        return Diagnosis("failed", *why)
    if revision != revisions()[-1]:
        return Diagnosis("ok", f"{name} answers. Its tables are brought up to date on next use.")
    with closing(open_database(settings)) as db, db.read() as tx:
        agents = registry.alive(tx)
    nodes = len({agent.node for agent in agents})
    running = (
        f"{counted(len(agents), 'agent')} running, on {counted(nodes, 'node')}"
        if agents
        else "No agents running"
    )
    return Diagnosis("ok", f"{name} answers. {running}.")


def browser(settings: Settings) -> Diagnosis:
    if path := find_chromium(settings):
        return Diagnosis("ok", f"{_output_of(path, '--version')}, at {path}.")
    if named := settings.browser.chromium:
        return Diagnosis(
            "failed", f"HIRSEL_CHROMIUM names {named}, which is not a program.", _INSTALL_CHROMIUM
        )
    return Diagnosis(
        "warning", "None was found, so pages are captured without their scripts' work.", _INSTALL_CHROMIUM
    )


def pywb(settings: Settings) -> Diagnosis:
    if python := find_pywb(settings):
        version = _output_of(python, "-I", "-c", "import pywb; print(pywb.__version__)")
        return Diagnosis("ok", f"pywb {version}, in {python.parent.parent}.")
    return Diagnosis("warning", "It is not installed, so there is no replay.", _INSTALL_PYWB)


def disk(settings: Settings) -> Diagnosis:
    folder = _nearest(settings.dir)
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(b"hirsel")
    except OSError as error:
        raise HirselError(f"Cannot write in {folder}: {error.strerror}.") from error
    free = shutil.disk_usage(folder).free
    detail = f"{in_bytes(free)} free for {settings.dir}."
    if free < settings.min_free_disk:
        floor = f"Fetching waits until {in_bytes(settings.min_free_disk)} are free (HIRSEL_MIN_FREE_DISK)."
        return Diagnosis("failed", f"{detail} {floor}", _MAKE_ROOM)
    return Diagnosis("warning", detail, _MAKE_ROOM) if free < _LOW_DISK else Diagnosis("ok", detail)


def store(settings: Settings) -> Diagnosis:
    if not settings.preservation.store:
        return Diagnosis("off", "None is set. To preserve crawls, name one in HIRSEL_STORE.")
    place = open_store(settings.preservation.store, settings)
    local = Path(place.address) if place.address.startswith("/") else None
    if local and not (_nearest(local).is_dir() and os.access(_nearest(local), os.W_OK | os.X_OK)):
        raise HirselError(f"Cannot write in {_nearest(local)}.")
    try:
        place.require()
    except NoSuchStore:
        if _has_been_used(settings, place.address):
            raise
        advice = "If it should be there, mount it or correct HIRSEL_STORE."
        return Diagnosis("warning", f"{place.address} does not exist yet, and is made on first use.", advice)
    return Diagnosis("ok", f"{place.address} answers.")


def scanner(settings: Settings) -> Diagnosis:
    if not settings.stores.clamd:
        return Diagnosis("off", "Captures are not scanned for viruses. To scan them, set HIRSEL_CLAMD.")
    clamd = Clamd(settings.stores.clamd)
    version = clamd.version()
    clamd.scan([b"hirsel"])
    return Diagnosis("ok", f"{version}, at {settings.stores.clamd}.")


def _has_database(settings: Settings) -> bool:
    return bool(settings.database_url) or (settings.dir / "state.sqlite").exists()


def _has_been_used(settings: Settings, address: str) -> bool:
    if not _has_database(settings):
        return False
    driver = driver_for(settings)
    try:
        with outages_named(driver):
            if driver.revision() != revisions()[-1]:  # opening it would migrate it
                return False
        with closing(open_database(settings)) as db, db.read() as tx:
            sql = "SELECT 1 FROM warcs WHERE store = :store AND store IS NOT NULL LIMIT 1"
            return bool(tx.value(sql, store=address))
    except TransientError:
        return False


def _nearest(folder: Path) -> Path:
    return next(each for each in (folder, *folder.parents) if each.exists())


def _output_of(program: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=ANSWER_WITHIN - 0.5,
        )
    except subprocess.TimeoutExpired:
        raise HirselError(f"{program} does not answer.") from None
    if done.returncode or not done.stdout.strip():
        cause = done.stderr.strip().rpartition("\n")[2][:300] or f"it ended with status {done.returncode}"
        raise HirselError(f"{program} does not run: {cause}")
    return done.stdout.strip().rpartition("\n")[2][:200]


def checks_for(settings: Settings) -> dict[str, Check]:
    mend_broker = "Stop Hirsel, and delete queues.sqlite. The crawl's work is issued again from the database."
    mend_database = "Check the permissions of state.sqlite. If it is damaged, restore it from a copy."
    if settings.amqp_url:
        mend_broker = "Start RabbitMQ, and check the host, port, user and virtual host in HIRSEL_AMQP_URL."
    if settings.database_url:
        mend_database = "Start PostgreSQL, and check the host, port, user and name in HIRSEL_DATABASE_URL."
    return {
        "broker": Check(broker, mend_broker),
        "database": Check(database, mend_database),
        "browser": Check(browser, _INSTALL_CHROMIUM),
        "pywb": Check(pywb, _INSTALL_PYWB),
        "disk": Check(disk, "Name a folder that you can write in, with --dir or HIRSEL_DIR."),
        "store": Check(store, "Mount or start the store, and check HIRSEL_STORE and its credentials."),
        "scanner": Check(scanner, "Start clamd, or correct HIRSEL_CLAMD. Fetching waits while it is down."),
    }
