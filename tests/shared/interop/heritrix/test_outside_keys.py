"""OutbackCDX learns a request's method and body only from the key that it is sent."""

from contextlib import closing

from hirsel.agents.indexer.agent import index_captures
from hirsel.agents.indexer.outside_index import OutsideIndex
from hirsel.shared.frontier.captures import Archived
from hirsel.shared.runtime.messages import Captures
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.exports.archives import SITE, Filling
from tests.shared.interop.heritrix.outbackcdx import OutbackCdx
from tests.support.web import response


def test_posts_keep_their_keys_and_leave_the_page_its_own(embedded_settings, web):
    server, bodies = OutbackCdx(web), ["q=ewe", "q=" + "x" * 3000]
    with open_services(embedded_settings) as services, closing(OutsideIndex(server.url)) as outside:
        with Filling(services) as launch:
            ids = [launch.add("/a", response("the page"))["id"]]
            for body in bodies:
                request = f"POST /a HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n{body}"
                ids.append(launch.add("/a", response(body), request=request.encode())["id"])
                (described := Archived()).describe_request(f"{SITE}/a", request.encode())
                with services.db.write() as tx:
                    tx.update(
                        "captures",
                        "request_key = :request_key",
                        [{"id": ids[-1], "request_key": described.request_key}],
                    )
        index_captures(services, [Captures(version=1, captures=ids)], outside)
    keys = ["test,flock)/a", *(f"test,flock)/a?__wb_method=post&{body}" for body in bodies)]
    assert sorted(fields[0] for fields in server.of(f"{SITE}/a")) == keys
