"""A delegation token is kept alive, against real HDFS and Kerberos."""

import time
import uuid

import pytest

from hirsel.shared.runtime.settings import load_settings
from hirsel.shared.runtime.stores import StoreAway, open_store
from tests.peers.secured_hdfs import LIFE_SECONDS, RENEW_SECONDS, secured_hdfs

pytestmark = [pytest.mark.peers, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with secured_hdfs(tmp_path_factory.mktemp("secured")) as peer:
        yield peer


@pytest.fixture
def store_for(hdfs, monkeypatch):
    def store_for(token, login):
        for name, value in hdfs.login(login).items():
            monkeypatch.setenv(name, value)
        settings = load_settings(environ={"HIRSEL_HDFS_TOKEN": token})
        return open_store(f"webhdfs://localhost:{hdfs.port}/{uuid.uuid4().hex}", settings)

    return store_for


def test_work_goes_on_past_a_tokens_renewal_and_its_whole_life(hdfs, store_for, caplog):
    token = hdfs.token("ewe", renewer="ewe")
    store, began, used = store_for(token, "ewe"), time.monotonic(), []
    store.create()
    while time.monotonic() < began + LIFE_SECONDS + 3:
        assert store.read(store.put(uuid.uuid4().hex, b"fleece").key) == b"fleece"
        used.append(store._client._get_file_status("/").url)
    assert token in used[0] and token not in used[-1]
    assert len(set(used)) <= 3  # it is renewed while it can be
    assert not caplog.text


def test_a_token_that_lapsed_while_nothing_ran(hdfs, store_for, caplog):
    tokens = [hdfs.token("ewe", renewer="yarn") for _ in range(3)]
    time.sleep(RENEW_SECONDS + 1)
    store = store_for(tokens[0], "ewe")
    store.create()
    store.put("file", b"fleece")
    assert store._client.status(store.path_of("file"))["owner"] == "ewe"

    for token, login, why in (
        (tokens[1], "nobody", "did not accept the login"),
        (tokens[2], "ram", "is ram"),
    ):
        with pytest.raises(StoreAway, match=f"{why}.*Run kinit") as raised:
            store_for(token, login).create()
        assert token not in str(raised.value) + caplog.text
