import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hirsel.shared.curation.search import index_files, index_updates, word_index
from hirsel.shared.curation.search.index_status import index_status
from hirsel.shared.curation.search.index_updates import catch_up, has_work
from hirsel.shared.frontier.launch.deletion import delete_job
from tests.agents.cataloguer.samples import pdf
from tests.hirsel.server.archive.support import withhold
from tests.shared.curation.exports.archives import SITE
from tests.shared.curation.search.support import hits, launch, paths
from tests.support.web import response

# Dies at the worst moment: its second round's words are committed, and the ledger is not.
KILLED = """
import os, signal
from hirsel.shared.curation.search import index_updates, word_index
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings

commit, rounds = word_index.WordWriter.commit, []
def commit_and_die(self):
    rounds.append(commit(self))
    if len(rounds) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
word_index.WordWriter.commit, index_updates.ROUND_SECONDS = commit_and_die, 0
with open_services(load_settings()) as services:
    index_updates.catch_up(services)
"""


def documents(services):
    """The ids of those that say "ewe", as the engine itself has them."""
    with index_files.view_of_index(services) as index:
        return sorted(index.words.every(word_index.anywhere(("ewe",))))


def flaws(services):
    return {each.url.removeprefix(SITE): each.flaw for each in index_status(services).examples}


def test_a_kill_loses_and_doubles_nothing(embedded, laptop):
    launch(embedded, "2026-01-01", {f"/{n}": f"ewe number{n}" for n in range(4)})
    with laptop.program(sys.executable, "-c", KILLED) as process:
        assert process.wait(90) == -9
    assert (paths(embedded, "ewe"), index_status(embedded).behind) == (["/0"], 3)
    catch_up(embedded)
    assert documents(embedded) == [1, 2, 3, 4] and not index_status(embedded).behind
    assert [paths(embedded, f"number{n}") for n in range(4)] == [[f"/{n}"] for n in range(4)]


def test_several_may_index_and_search_at_once(embedded, monkeypatch):
    monkeypatch.setattr(index_updates, "ROUND_SECONDS", 0)
    launch(embedded, "2026-01-01", {f"/{n}": "ewe" for n in range(6)})

    def index_and_count(_):
        catch_up(embedded)
        return len(hits(embedded, "ewe"))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(index_and_count, range(3))) == [6] * 3
    assert len(documents(embedded)) == 6


def test_unchanged_words_are_indexed_once(embedded):
    first = launch(embedded, "2026-01-01", {"/": "ewe"})
    launch(embedded, "2026-02-01", {"/": "ewe"}, originals=first)
    catch_up(embedded)
    launch(embedded, "2026-03-01", {"/": "ewe"})
    launch(embedded, "2026-04-01", {"/": "ewe<script>token = 12</script>"})
    catch_up(embedded)
    assert documents(embedded) == [1] and hits(embedded, "ewe")[0].captures == 4


@pytest.mark.parametrize("fault", ["deleted", "ledger", "words", "older words", "version"])
def test_an_index_that_cannot_be_used_is_built_again(embedded, monkeypatch, fault):
    launch(embedded, "2026-01-01", {"/": "ewe"})
    catch_up(embedded)
    (build,) = (embedded.settings.dir / "search").iterdir()
    if fault == "deleted":
        shutil.rmtree(build.parent)
    elif fault == "older words":  # as in a backup that was made while it changed
        shutil.rmtree(build / "words")
        word_index.create(build / "words")
    elif fault == "version":
        monkeypatch.setattr(index_files, "VERSION", index_files.VERSION + 1)
    else:
        (build / {"ledger": "ledger.sqlite", "words": "words/meta.json"}[fault]).write_text("rubbish" * 99)
    assert not hits(embedded, "ewe") and index_status(embedded).behind == 1 and has_work(embedded)
    catch_up(embedded)
    assert paths(embedded, "ewe") == ["/"] and not build.exists() and not has_work(embedded)


def test_a_full_disk_stops_indexing_and_not_searching(embedded, laptop):
    launch(embedded, "2026-01-01", {"/a": "ewe"})
    catch_up(embedded)
    launch(embedded, "2026-02-01", {"/b": "ewe"})
    laptop.env["HIRSEL_MIN_FREE_DISK"] = str(2**60)
    done = laptop.run("search", "ewe")
    assert (
        "1 page found" in done.stdout
        and "nearly full" in done.stderr
        and "1 capture not indexed" in done.stderr
    )


def test_deleted_captures_go_at_once_and_their_words_follow(services):
    first = launch(services, "2026-01-01", {"/shared": "ewe", "/own": "ewe"}, "first")
    launch(services, "2026-02-01", {"/shared": "ewe"}, "second", originals=first)
    launch(services, "2026-03-01", {"/last": "ewe"}, "third")
    catch_up(services)
    delete_job(services, "first", with_warcs=True)
    delete_job(services, "third", with_warcs=True)
    (hit,) = hits(services, "ewe")
    assert (hit.url, hit.first.month, hit.snippet) == (f"{SITE}/shared", 2, "ewe")
    catch_up(services)
    assert len(documents(services)) == 1 and not has_work(services)
    delete_job(services, "second", with_warcs=False)  # its captures stay in replay
    assert paths(services, "ewe") == ["/shared"]


def test_a_database_restored_from_a_backup_is_indexed_right(embedded):
    launch(embedded, "2026-01-01", {"/a": "ewe"})
    state = embedded.settings.dir / "state.sqlite"
    with closing(sqlite3.connect(state)) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        launch(embedded, "2026-02-01", {"/b": "ewe", "/c": "ewe"}, "lost")
        catch_up(embedded)
        backup.backup(live)
    launch(embedded, "2026-03-01", {"/d": "ram", "/e": "ram"}, "later")
    assert paths(embedded, "ewe") == ["/a"]
    catch_up(embedded)
    assert sorted(paths(embedded, "ram")) == ["/d", "/e"] and len(documents(embedded)) == 1


def test_what_cannot_be_read_is_named_and_holds_up_nothing(embedded):
    launch(embedded, "2026-01-01", {"/away": "ewe", "/away-too": "ewe"}, "away")
    (away,) = embedded.settings.dir.rglob("away-1.warc.gz")
    hidden = away.rename(away.with_name("hidden"))
    pages = {
        "/torn": "ewe",
        "/broken.pdf": response(b"%PDF-1.7 ewe", "application/pdf"),
        "/scan.pdf": response(pdf(Title="Ewe"), "application/pdf"),
        "/withheld.pdf": response(pdf(), "application/pdf"),
        "/fine": "ewe",
    }
    torn = launch(embedded, "2026-02-01", pages)["/torn"]
    with next(embedded.settings.dir.rglob("flock-1.warc.gz")).open("r+b") as warc:
        warc.seek(torn["start"] + 20)
        warc.write(bytes(40))
    catch_up(embedded)
    withhold(embedded, f"{SITE}/withheld.pdf")
    lasting = {"/torn": "damaged", "/broken.pdf": "damaged", "/scan.pdf": "scanned"}
    assert flaws(embedded) == lasting | {"/away": "unreachable", "/away-too": "unreachable"}
    assert (index_status(embedded).unread, index_status(embedded).behind) == (5, 0)
    assert paths(embedded, "ewe") == ["/scan.pdf", "/fine"]
    hidden.rename(away)
    catch_up(embedded)
    assert flaws(embedded) == lasting and len(hits(embedded, "ewe")) == 4
    away.unlink()
    assert [hit.snippet for hit in hits(embedded, "ewe", job="away")] == ["", ""]


def test_a_page_that_defeats_the_parser_costs_only_itself(embedded, monkeypatch):
    monkeypatch.setattr("hirsel.shared.curation.search.text_reader.MAX_MEMORY", 400 * 2**20)
    # The parser copies each open <b> into every paragraph that follows.
    bomb = (
        "<listing>"
        + "".join(f"<b id={n}>" for n in range(3000))
        + "</listing>"
        + "<listing>ewe</listing>" * 30_000
    )
    launch(embedded, "2026-01-01", {"/before": "ewe", "/bomb": bomb, "/after": "ewe"})
    catch_up(embedded)
    assert sorted(paths(embedded, "ewe")) == ["/after", "/before"] and list(flaws(embedded)) == ["/bomb"]
