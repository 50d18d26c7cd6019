"""Signing in by password, the limits on guesses, and what ends a session."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from hirsel.server.accounts import attempts
from hirsel.shared.base import names
from hirsel.shared.base.errors import InputError
from tests.hirsel.server.accounts.support import PASSWORD, add, api_with, attempt, bearing, signed_in
from tests.hirsel.server.api.conftest import api_on, everything, ok, refused
from tests.support.in_process import laptop  # noqa: F401

PROXY = ("127.0.0.0/8",)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("प्रिया", "प्रिया"),
        ("O’Brien", "o'brien"),
        ("Zoë  Straße", "zoe\u0308 STRASSE "),
        ("علی\u200cرضا", "علیرضا"),
        ("山田・太郎", "山田・太郎"),
        ("ada@example.org", "Ａda@example.org"),
    ],
)
def test_a_name_matches_however_it_is_typed(name, typed):
    assert names.key_of(names.checked(name)) == names.key_of(typed)


@pytest.mark.parametrize("name", ["", " ", "..", "a/b", "a\u202eb", "<b>", "=1+1", "\u3164", "a" * 101])
def test_a_name_that_could_mislead_is_refused(name):
    with pytest.raises(InputError):
        names.checked(name)


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        pytest.param("192.0.2.1", "198.51.100.1", "192.0.2.1", id="a stranger's header is not believed"),
        pytest.param("127.0.0.1", "203.0.113.9, 198.51.100.1", "198.51.100.1", id="only the proxy's hop"),
        pytest.param("::ffff:127.0.0.1", "198.51.100.1:4711, 127.0.0.2", "198.51.100.1", id="two proxies"),
        pytest.param("127.0.0.1", "nonsense", "127.0.0.1", id="no address"),
        pytest.param("2001:db8::1:2", "", "2001:db8::/64", id="an IPv6 network is one address"),
    ],
)
def test_whose_address_is_counted(peer, forwarded, expected):
    assert attempts.address_of(peer, forwarded, PROXY) == expected


def test_guesses_are_limited_across_servers_and_lock_nobody_out(settings):
    with (
        api_with(settings, trusted_proxies=PROXY) as one,
        api_with(replace(settings, node="other"), trusted_proxies=PROXY) as two,
    ):

        def guesses(name, address):
            answers = [attempt(server, name, "wrong", address) for server in (one, two) * 3]
            return [(each.status_code, each.json()) for each in answers]

        add(one, "प्रिया")
        begun = attempt(one, "प्रिया", address="192.0.2.1")
        assert ok(two.get("/api/me", headers=bearing(begun)))["holder"] == "प्रिया"

        seen = guesses("प्रिया", "198.51.100.1")
        assert [status for status, _ in seen] == [401] * 5 + [429]
        assert guesses("nobody", "198.51.100.1") == seen
        assert int(attempt(one, "प्रिया", address="198.51.100.1").headers["retry-after"]) <= attempts.WINDOW
        ok(attempt(one, "प्रिया", address="192.0.2.2"), 201)

        for number in (2, 3, 4):
            guesses("प्रिया", f"198.51.100.{number}")
        ok(attempt(one, "प्रिया", address="192.0.2.2"), 429)
        add(one, "Mallory")
        ok(attempt(one, "प्रिया", browser_key=attempt(one, "Mallory").json()["browser_key"]), 429)
        ok(attempt(two, "प्रिया", address="198.51.100.1", browser_key=begun.json()["browser_key"]), 201)
        ok(one.put("/api/people/प्रिया/password", json={"password": PASSWORD}))
        ok(attempt(one, "प्रिया", address="192.0.2.2"), 201)

        sprayed = [attempt(one, f"name {number}", address="203.0.113.1").status_code for number in range(51)]
        assert sprayed == [401] * 50 + [429]
        with one.services.db.write() as tx:
            tx.run("UPDATE sign_in_attempts SET made_at = made_at - :window", window=attempts.WINDOW)
        ok(attempt(one, "प्रिया", address="203.0.113.1"), 201)


def test_what_ends_a_session_also_closes_its_socket(settings):
    with api_on(settings) as api:
        people = ("leaver", "removed", "demoted", "reset", "changer", "expired", "promoted")
        held = {name: signed_in(api, name, "curator") for name in people}
        url = str(api.base_url.copy_with(scheme="ws", path="/api/ws"))
        sockets = {name: connect(url, additional_headers=held[name], proxy=None) for name in people}
        ticket = ok(api.get("/api/ticket?path=/api/jobs", headers=held["removed"]))["ticket"]
        elsewhere = bearing(attempt(api, "leaver"))

        ok(api.post("/api/sign-out", headers=held["leaver"]))
        ok(api.delete("/api/people/removed"))
        ok(api.put("/api/people/demoted/role", json={"role": "viewer"}))
        ok(api.put("/api/people/promoted/role", json={"role": "operator"}))
        ok(api.put("/api/people/reset/password", json={"password": "another password"}))
        change = {"old_password": "wrong", "password": "another password"}
        assert refused(api.put("/api/me/password", json=change, headers=held["changer"])) == ["old_password"]
        change["old_password"] = PASSWORD
        renewed = bearing(api.put("/api/me/password", json=change, headers=held["changer"]), 200)
        with api.services.db.write() as tx:
            tx.run(
                """UPDATE console_sessions SET expires_at = expires_at - 12 * 3600
                   WHERE person_id IN (SELECT id FROM people WHERE name = 'expired')"""
            )

        for name in people[:-1]:
            for path in ("/api/me", "/cdx?url=one.test"):
                assert api.get(path, headers=held[name]).status_code == 401, name
            with sockets[name], pytest.raises(ConnectionClosed, match="session has ended"):
                sockets[name].recv(60)
        with sockets["promoted"] as socket:
            socket.send(json.dumps({"id": 1, "type": "job_status"}))
            assert json.loads(socket.recv(60))["type"] == "subscribed"
        assert api.stranger.get(f"/api/jobs?ticket={ticket}").status_code == 401
        for headers in (elsewhere, renewed, held["promoted"]):
            ok(api.get("/api/me", headers=headers))
        assert [attempt(api, name).status_code for name in ("removed", "reset", "changer")] == [401] * 3
        ok(attempt(api, "changer", "another password"), 201)


def test_the_last_operator_stays_and_history_names_people(api):
    ada = signed_in(api, "O’Brien", "operator")
    ok(api.delete("/api/people/o'brien", headers=ada), 409)
    ok(api.put("/api/people/O’Brien/role", json={"role": "curator"}, headers=ada), 409)
    for name in ("o'brien", "Owner"):
        ok(api.post("/api/people", json={"name": name, "role": "viewer", "password": PASSWORD}), 409)
    second = {"name": "Morag", "role": "operator", "password": "short"}
    assert refused(api.post("/api/people", json=second, headers=ada)) == ["password"]
    ok(api.post("/api/people", json=second | {"password": PASSWORD}, headers=ada), 201)
    ok(api.delete("/api/people/O’Brien", headers=ada))

    assert [(each["holder"], each["detail"]) for each in everything(api, "/api/changes")][:2] == [
        ("O’Brien", "O’Brien is removed, and signed out."),
        ("O’Brien", "Added Morag as operator."),
    ]
    assert "argon2" not in api.get("/api/people").text
    stored = b"".join(file.read_bytes() for file in api.services.settings.dir.glob("state.sqlite*"))
    assert PASSWORD.encode() not in stored and ada["Authorization"].split()[1].encode() not in stored


def test_the_user_command(api, laptop):  # noqa: F811
    def piping(password, *words):
        command = [sys.executable, "-m", "hirsel", "user", *words]
        done = subprocess.run(command, input=f"{password}\n", env=laptop.env, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr

    piping("the first password", "add", "प्रिया", "--role", "operator")
    with api.services.db.read() as tx:
        assert tx.value("SELECT password FROM people").startswith("$argon2id$v=19$m=65536,")
    piping(PASSWORD, "password", "प्रिया")
    session = bearing(attempt(api, "प्रिया"))
    assert "only operator" in laptop.run("user", "role", "प्रिया", "viewer", status=2).stderr
    laptop.run("user", "add", "Morag", "--password", PASSWORD, status=2)
    (person,) = json.loads(laptop.run("user", "list", "--json").stdout)["people"]
    assert (person["name"], person["role"]) == ("प्रिया", "operator")
    laptop.run("user", "remove", "प्रिया", "--force")
    ok(api.get("/api/me", headers=session), 401)


def test_nobody_signs_in_on_an_origin_that_replay_shares(embedded_settings):
    origins = ("https://crawl.example.org", "https://console.example.org")
    with api_on(embedded_settings, public_url=origins, replay_url=f"{origins[0]}:443/replay/") as api:
        add(api, "Morag")
        body = {"name": "Morag", "password": PASSWORD}
        answers = [
            api.stranger.post("/api/sign-in/password", json=body, headers={"Origin": o}) for o in origins
        ]
        assert [each.status_code for each in answers] == [403, 201]
