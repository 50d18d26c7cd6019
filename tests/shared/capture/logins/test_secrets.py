"""Where secrets come from, and how they are kept."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from hirsel.shared.base.masks import is_secret
from hirsel.shared.base.problems import JobError
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.frontier.seeds import key_for
from hirsel.shared.jobs import solvers, stored_logins
from hirsel.shared.jobs.cookie_files import unpack
from hirsel.shared.jobs.load import job_from_data, load_job
from hirsel.shared.runtime.db.database import open_database
from hirsel.shared.runtime.secrets import Keyring, WrongKey
from hirsel.shared.runtime.settings import LoginsSettings

LINES = (
    "# Netscape\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t4102444800\tsid\t1\na.test\tFALSE\t/\tFALSE\t1\told\t2\n"
)
OBJECT = {"domain": ".a.test", "name": "sid", "value": "1", "secure": True}
FIREFOX = {"Host raw": "https://.a.test/", "Name raw": "sid", "Content raw": "1", "Send for raw": "true"}


def cookies_in(text):
    return unpack(job_from_data({"seeds": "a.test", "cookies": text}, "job").job.defaults.cookies)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n").replace("\t", "  "),
        '"# Netscape"\n"#HttpOnly_.a.test"\t"TRUE"\t"/"\t"TRUE"\t"4102444800"\t"sid"\t"1"',
        json.dumps([OBJECT | {"expirationDate": 4102444800, "hostOnly": False}]),
        "// saved\n" + json.dumps({"cookies": [OBJECT | {"expires": 4102444800000}], "origins": []}),
        json.dumps(OBJECT | {"expiry": "2100-01-01T00:00:00Z"}),
        json.dumps([FIREFOX | {"Expires raw": "4102444800"}]),
    ],
)
def test_cookie_files_are_read_however_they_were_exported(text):
    (cookie,) = cookies_in(text)
    assert (cookie.host, cookie.subdomains, cookie.secure, cookie.expires) == (
        "a.test",
        True,
        True,
        4102444800,
    )
    assert (cookie.name, cookie.value) == ("sid", "1")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nsid=hunter2", "line 2"),
        ('[{"value": "hunter2"}]', "number 1"),
        (LINES.replace("4102444800", "5"), "expired"),
    ],
)
def test_a_bad_cookie_file_is_refused_without_being_quoted(text, words):
    with pytest.raises(JobError, match=words) as caught:
        cookies_in(text)
    assert "hunter2" not in str(caught.value)


def test_only_a_local_job_reads_files_and_variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("READER", "me")
    for name, content in {"pw": " hunter2 \n", "c.txt": LINES, "b.js": "go()", "more.txt": "b.test"}.items():
        (tmp_path / name).write_text(content)
    seed = {"url": "a.test", "username": {"env": "READER"}, "password": {"file": "pw"}, "behaviour": "b.js"}
    text = json.dumps({"seeds": [seed], "cookie_file": "c.txt", "seeds_file": "more.txt"})
    (tmp_path / "job.json").write_text(text)

    job = load_job(["job.json"]).job
    with pytest.raises(JobError) as caught:
        job_from_data(text.encode(), "job.json")

    own = job.seeds[0].settings
    assert (own.username, own.password, own.behavior) == ("me", " hunter2 ", "go()")
    assert set(job.inputs) == {"job.json", "b.js", "more.txt"}
    fields = {
        "cookie_file",
        "seeds_file[0]",
        *(f"seeds[0].{key}" for key in ("username", "password", "behavior")),
    }
    assert {problem.field for problem in caught.value.problems} == fields


def test_a_key_that_is_missing_or_wrong_is_named(embedded_settings):
    encrypted = Keyring(embedded_settings).encrypt("hunter2")
    with_key = Keyring(replace(embedded_settings, logins=LoginsSettings("a new key")))
    assert with_key.decrypt(encrypted) == "hunter2"
    path = embedded_settings.dir / "secret.key"
    assert path.stat().st_mode & 0o777 == 0o600
    path.unlink()
    with pytest.raises(WrongKey, match=r"secret\.key in the data folder is missing"):
        Keyring(embedded_settings).decrypt(encrypted)
    with pytest.raises(WrongKey, match=r"is not the key that it was stored with.*Check HIRSEL_SECRET_KEY"):
        with_key.decrypt(encrypted)


def test_the_machines_of_a_cluster_share_a_key_with_no_setting(embedded_settings, tmp_path):
    one = replace(embedded_settings, amqp_url="amqp://a:long-secret@b/", database_url="postgresql://b/c")
    assert Keyring(replace(one, dir=tmp_path)).decrypt(Keyring(one).encrypt("hunter2")) == "hunter2"


def test_passwords_in_addresses_are_encrypted(settings):
    rules = [{"proxy_url": "socks5://c:hunter3@localhost:2"}]
    data = {
        "seeds": "http://a:hunter1@a.test/",
        "proxy": "b:hunter2@localhost:1",
        "policy": {"proxy_rules": rules},
    }
    job = job_from_data(data, "job").job
    with closing(open_database(settings)) as db, db.write() as tx:
        new_launches.start_or_join(tx, job)
        assert "hunter" not in repr(
            [tx.all(f"SELECT * FROM {name}") for name in ("seeds", "profiles", "urls")]
        )
        (seed,) = seeds.load(tx, tx.column("SELECT id FROM seeds")).values()
        assert (seed.userinfo, seed.settings) == ("a:hunter1", job.defaults)


def test_stored_secrets_are_kept_through_edits_but_not_for_another_server(settings):
    with closing(open_database(settings)) as db, db.write() as tx:
        users = [{"username": "me", "password": "hunter2"}]
        stored_logins.set_login(tx, "A.test", {"login_url": "https://a.test/in", "users": users})
        stored_logins.mark_refused(tx, "a.test", "me")
        edited = stored_logins.set_login(
            tx, "a.test", {"login_url": "https://a.test/login", "login_test": "Hello"}
        )
        assert stored_logins.list_logins(tx) == [edited]
        assert edited.users == [stored_logins.User("me", working=False)]
        assert tx.keyring.decrypt(stored_logins.encrypted_passwords(tx, "a.test")["me"]) == "hunter2"
        solver = solvers.set_solver(
            tx, None, {"name": "eyes", "service_url": "https://s.test/", "api_key": "k"}
        )
        assert solvers.set_solver(tx, "eyes", {"max_length": 5}).id == solver.id
        for url in ("https://b.test/in", "http://a.test/in"):
            with pytest.raises(JobError, match="another server"):
                stored_logins.set_login(tx, "a.test", {"login_url": url})
        with pytest.raises(JobError, match="api_key"):
            solvers.set_solver(tx, "eyes", {"service_url": "https://b.test/"})
        assert stored_logins.delete_login(tx, "a.test")
        assert solvers.delete_solver(tx, solver.id)
        assert (stored_logins.get_login(tx, "a.test"), solvers.list_solvers(tx)) == (None, [])


def test_a_seeds_key_tells_nothing_of_its_password():
    assert (
        key_for("http://me:one@a.test/")
        == key_for("http://me:two@a.test/")
        != key_for("http://you:one@a.test/")
    )


def test_which_keys_hold_secrets():
    secret = (
        "pass",
        "pw",
        "PIN",
        "user_pass",
        "userPassword",
        "password2",
        "clientSecret",
        "login-pwd",
        "apiKey",
    )
    assert [key for key in secret if not is_secret(key)] == []
    assert not any(map(is_secret, ("second_pass", "compass", "map pin", "betoken", "secretary", "username")))
