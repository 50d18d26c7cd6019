"""Stores' addresses, their credentials, and servers that let us down."""

import json
import logging
import traceback

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.settings import load_settings
from hirsel.shared.runtime.stores import StoreAway, open_store
from tests.support.ports import free_port
from tests.support.web import Close, response

SECRET = "hunter2secret"
SECRETS = {f"HIRSEL_{name}": SECRET for name in ("HDFS_TOKEN", "S3_ACCESS_KEY", "S3_SECRET_KEY")}


@pytest.fixture(autouse=True)
def metadata(web, monkeypatch, tmp_path):
    """Stands in for the metadata addresses, so that not even a fault of ours could reach a real one."""
    site = web.site(host="127.0.0.1")
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "PROFILE", "CONTAINER_CREDENTIALS_RELATIVE_URI"):
        monkeypatch.delenv(f"AWS_{name}", raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", site.url())
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", site.url("/container"))
    return site


def opened(address, **environ):
    return open_store(address, load_settings(environ=environ))


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("/a/b/../c/", "/a/c"),
        ("file:///a%20b", "/a b"),
        ("webhdfs://ann@one.test:9870;two.test:9870//a/", "webhdfs://ann@one.test:9870,two.test:9870/a"),
        ("http://one.test:14000/webhdfs/v1/a b?user.name=ann", "webhdfs://ann@one.test:14000/a%20b"),
        ("https://one.test", "swebhdfs://one.test/"),
        ("s3://bucket/", "s3://bucket"),
        (
            "s3://bucket/a/?region=r&endpoint=http://s3.test:1",
            "s3://bucket/a?endpoint=http://s3.test:1&region=r",
        ),
    ],
)
def test_an_address_has_one_spelling(given, address):
    assert opened(given, **SECRETS).address == opened(address).address == address


@pytest.mark.parametrize(
    "address",
    [
        *(" ", __file__, "ftp://one.test/a", "hdfs://one.test:8020/a", "file://one.test/a", "s3:///a"),
        *("webhdfs:///a", "webhdfs://one.test:99999/a", "webhdfs://[/a", "s3://bucket/../a"),
        f"s3://key:{SECRET}@bucket/a",
        f"s3://key:a/{SECRET}@bucket/a",
        f"s3://bucket/a?endpoint=http://key:{SECRET}@s3.test",
        f"s3://bucket/a?secret={SECRET}",
        f"webhdfs://ann:{SECRET}@one.test/a",
        f"webhdfs://ann@one.test/a?delegation={SECRET}",
    ],
)
def test_a_bad_address_is_refused_without_its_secret(address):
    with pytest.raises(InputError) as raised:
        opened(address)
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("pattern", ["webhdfs://{}/a", "s3://bucket/a?endpoint=http://{}"])
def test_a_failing_server_is_waited_for_and_no_secret_shows(pattern, web, caplog, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    caplog.set_level(logging.INFO)
    site = web.site()
    refusal = {"RemoteException": {"exception": "InvalidToken", "message": f"token {SECRET} has expired"}}
    for place, reply in (
        (f"127.0.0.1:{free_port()}", None),
        (f"{site.host}:{site.port}", response(json.dumps(refusal), "application/json", 403)),
        (f"{site.host}:{site.port}", response(f"<html>{SECRET}", status=502)),
        (f"{site.host}:{site.port}", response("<html>Some other server", status=404)),
    ):
        site.fallback = lambda hit, reply=reply: reply
        with pytest.raises(StoreAway) as raised:
            opened(pattern.format(place), **SECRETS).read("file")
        assert SECRET not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_an_answer_that_breaks_off_is_not_taken_for_damage(web):
    site, status = web.site(), json.dumps({"FileStatus": {"type": "FILE", "length": 100}})
    site.fallback = lambda hit: (
        Close(b"HTTP/1.1 200 OK\r\n\r\nhalf") if "OPEN" in hit.target else response(status)
    )
    with pytest.raises(StoreAway, match="broke off"):
        opened(f"webhdfs://{site.host}:{site.port}/a").digest("file")


@pytest.mark.parametrize(
    "config",
    ["", "defaults_mode = auto", "role_arn = arn:aws:iam::1:role/a\ncredential_source = Ec2InstanceMetadata"],
)
def test_no_metadata_address_is_asked_for_credentials(config, metadata, web, tmp_path):
    (tmp_path / "AWS_CONFIG_FILE").write_text(f"[default]\n{config}\n")
    with pytest.raises(StoreAway, match="HIRSEL_S3_ACCESS_KEY"):
        opened(f"s3://bucket?endpoint={web.site().url()}").size("file")
    assert not metadata.hits
