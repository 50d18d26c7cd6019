"""OutbackCDX learns a request's method and body only from the key that it is sent."""

from contextlib import closing

from agents.indexer import index_captures
from shared.cdx.outside import OutsideIndex
from shared.messages import Captures
from shared.services import open_services
from shared.state.captures import Archived
from tests.exports.archives import SITE, Filling
from tests.heritrix.outbackcdx import OutbackCdx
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
