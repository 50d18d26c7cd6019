"""A collection's sites, where its jobs have many launches."""

import json
import re

from tests.hirsel.room.test_sites import answer, reader_of
from tests.shared.curation.imports.files import by_record, imported
from tests.support.in_process import hirsel, laptop  # noqa: F401


def test_the_room_follows_each_change_to_a_collection(hirsel):  # noqa: F811
    def launch(job, year, *names):
        imported(
            hirsel, by_record(answer(f"http://{n}.test/", year, title=n.title()) for n in names), job=job
        )

    def shown():
        return re.findall(r">(\w+)</a></h3>", reader.get("/collections/open").text)

    def waiting():
        sites = json.loads(hirsel.run("collection", "show", "open", "--json").stdout)["sites"]
        return [(site["url"], site["job_id"], site["is_published"]) for site in sites if site["is_waiting"]]

    launch("one", 2010, "ash", "birch")
    launch("one", 2011, "ash")
    launch("two", 2012, "ash", "cedar")
    hirsel.run("collection", "create", "Open")
    for job in ("one", "two"):
        hirsel.run("collection", "add", "open", job)
    hirsel.run("collection", "publish", "open")
    with reader_of(hirsel) as reader:
        assert (shown(), waiting()) == (["Ash", "Birch", "Cedar"], [])
        launch("two", 2013, "alder", "cedar")
        assert shown() == ["Ash", "Birch", "Cedar"]
        assert waiting() == [("http://alder.test/", "two", False), ("http://cedar.test/", "two", True)]
        hirsel.run("collection", "publish", "open")
        assert (shown(), waiting()) == (["Alder", "Ash", "Birch", "Cedar"], [])
        hirsel.run("collection", "remove", "open", "one")
        assert shown() == ["Alder", "Ash", "Cedar"]
