import shutil
from contextlib import closing

import pytest

from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from tests.support.in_process import InProcess, hirsel, laptop  # noqa: F401
from tests.support.web import Web, links


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Two jobs, crawled once for all tests: `first`, and `job`, which holds revisits of it in several WARCs."""
    folder = tmp_path_factory.mktemp("template")
    made = InProcess(Settings(dir=folder / "data"), folder)
    made.env["HIRSEL_WARC_SIZE"] = "3 kB"
    with closing(Web()) as web:
        site = web.site()
        site.page("/", links(*site.pages("/a", "/b"), "/missing"))
        made.run("crawl", made.job([site.url("/a")], "first"))
        seeds = [site.url().replace("://", "://ewe:hunter2secret@")]
        made.run("crawl", made.job(seeds, metadata={"api_key": "hunter3secret", "curator": "Dùn <Èideann>"}))
    return made.settings.dir


@pytest.fixture
def crawled(template, laptop):  # noqa: F811
    shutil.copytree(template, laptop.settings.dir, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run"))
    with open_services(laptop.settings) as services, services.db.write() as tx:
        tx.run("UPDATE warcs SET root = :root", root=str(laptop.settings.dir))
    return laptop


@pytest.fixture
def store(tmp_path):
    return tmp_path / "the store"
