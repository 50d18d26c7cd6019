from hirsel.shared.capture.browser.findings import ruled_out_links
from hirsel.shared.web.links import Hop

DIFF = "http://wiki.test/index.php?title=Sheep&diff=46&oldid=45"
LINKS = {DIFF: Hop.LINK, "http://wiki.test/index.php/Wool": Hop.LINK}


def test_only_the_links_that_a_known_application_leaves_are_no_find():
    assert ruled_out_links('<meta name="generator" content="MediaWiki 1.39">', LINKS) == {DIFF}
    assert ruled_out_links("<p>Any other site", LINKS) == set()
