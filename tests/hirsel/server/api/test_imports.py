"""Uploading files and importing them, by hand and with the Python client."""

import hirsel
from tests.hirsel.server.api.conftest import api_on, everything, ok, refused
from tests.hirsel.server.archive.support import TOKEN
from tests.shared.curation.imports.files import by_record, page

WARC = by_record(page(f"/{n}") for n in range(20))


def test_the_client_sends_a_file_larger_than_a_request_may_be(embedded_settings, tmp_path):
    (tmp_path / "old.warc.gz").write_bytes(WARC[:-50])
    with (
        api_on(embedded_settings, api_max_body=1000) as api,
        hirsel.Client(str(api.base_url), TOKEN) as client,
    ):
        result = client.import_files("old/site", tmp_path / "old.warc.gz")
        [file] = result["files"]
        assert (result["launch"], file["name"], file["captures"], file["losses"]) == (1, "old.warc.gz", 19, 1)
        assert client.job("old/site").started.year == 2014
        assert [(each["action"], each["detail"]) for each in everything(api, "/api/changes")] == [
            ("import files", "Began to import old.warc.gz.")
        ]
    assert [path.suffix for path in (embedded_settings.dir / "uploads").iterdir()] == [".state"]


def test_an_upload_must_come_in_order_and_whole(api):
    upload = ok(api.post("/api/uploads", json={"name": "../a.warc", "size": 10}), 201)
    place = f"/api/uploads/{upload['id']}"
    assert api.put(place, params={"offset": 4}, content=b"late").status_code == 409
    for _ in range(2):
        assert ok(api.put(place, params={"offset": 0}, content=b"WARC"))["received"] == 4
    assert api.put(place, params={"offset": 4}, content=b"far too long").status_code == 422
    assert refused(api.post("/api/jobs/old/imports", json={"uploads": [upload["id"]]})) == ["uploads"]
    assert api.post("/api/jobs/old/imports", json={"uploads": ["../state"]}).status_code == 404
    assert api.post("/api/uploads", json={"name": "huge.warc", "size": 2**60}).status_code == 503
