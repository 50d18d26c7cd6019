"""An unaltered pywb, configured as the manual says."""

import json
import subprocess
from contextlib import suppress

import httpx

from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import Shelf, client_of, serving, withhold
from tests.support.ports import free_port
from tests.support.waiting import eventually
from tests.support.web import response


def answers(client):
    with suppress(httpx.ConnectError):
        return client.get("/").is_success
    return False


def test_an_outside_pywb_replays_with_a_read_only_key(pywb, embedded_settings, tmp_path, request):
    with open_services(embedded_settings) as services, serving(services) as served:
        shelf = Shelf(services)
        page = shelf.add("http://a.test/page", "20200101000000", response("the page"))
        shelf.add("http://a.test/page", "20210101000000", response("the page"), revisit_of=page)
        shelf.add("http://a.test/page", "20220101000000", response("", status=304), revisit_of=page)
        shelf.seal()

        base = f"{served.url}/wayback/{served.read_key}"
        collection = {"index_paths": f"cdx+{base}/cdx", "archive_paths": f"{base}/warcs/"}
        (tmp_path / "config.yaml").write_text(json.dumps({"collections": {"hirsel": collection}}))
        port = free_port()
        command = [pywb, "-m", "pywb.apps.cli", "--bind", "127.0.0.1", "--port", str(port)]
        process = subprocess.Popen(command, cwd=tmp_path, env={})
        request.addfinalizer(lambda: (process.kill(), process.wait()))

        with client_of(f"http://127.0.0.1:{port}/hirsel") as client:
            eventually(lambda: answers(client), 60)
            targets = [f"/{year}0101000000id_/http://a.test/page" for year in (2020, 2021, 2022)]
            assert [client.get(target).text for target in targets] == ["the page"] * 3
            withhold(services, "a.test/page", latest="2020")
            assert [client.get(target).status_code for target in targets] == [404] * 3
