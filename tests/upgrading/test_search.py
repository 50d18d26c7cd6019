"""What an earlier release stored is searched with no new crawl."""

import json

from tests.upgrading.site import SITE
from tests.upgrading.test_old_archives import old

__all__ = ["old"]


def test_old_captures_are_found(old):
    def found(*words):
        answer = json.loads(old.run("search", *words, "--json").stdout)
        assert answer["index"]["behind"] == 0
        return {hit["url"].removeprefix(SITE): hit for hit in answer["hits"]}

    assert set(found("done")) == {"/done/", "/done/a"}  # and not /done/missing
    assert not found("human") and not found("forbidden")  # a challenge, and an error page
    assert found("busy-once")["/busy-once/"]["captures"] == 2
    assert set(found("limited", "--job", "pruned")) == {"/limited/", "/limited/a"}
    assert "words words" in found("words")["/large/"]["snippet"]
    assert f"{SITE}/large/: only part of it was read" in old.run("search", "--unread").stdout
