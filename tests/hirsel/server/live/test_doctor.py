import json
import socket
import threading

from hirsel.cli.doctor import runner
from hirsel.cli.doctor.runner import Check
from hirsel.shared.runtime.services import open_services
from tests.support.in_process import hirsel, laptop

__all__ = ["hirsel", "laptop"]


def findings(installation, *options, status):
    answer = json.loads(installation.run("doctor", "--json", *options, status=status).stdout)
    assert answer["ok"] == (status == 0)
    return {check["name"]: check for check in answer["checks"]}


def test_a_sound_installation_passes_and_parked_messages_are_pointed_out(hirsel, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "ANSWER_WITHIN", 120)
    hirsel.env["PATH"] = str(tmp_path)  # no browser
    with open_services(hirsel.settings) as services, services.broker.consume("uris-to-crawl", 1) as consumer:
        services.broker.publish("uris-to-crawl", [b"junk"])
        consumer.park(consumer.take(1, 60)[0], "junk")
        while not services.broker.parked("uris-to-crawl", 1):
            pass
    monkeypatch.setattr("hirsel.cli.doctor.checks.find_pywb", lambda settings: None)
    found = findings(hirsel, "--store", tmp_path, status=0)
    assert [found[name]["status"] for name in ("database", "store", "scanner")] == ["ok", "ok", "off"]
    assert found["browser"]["status"] == "warning" and "HIRSEL_CHROMIUM" in found["browser"]["mend"]
    assert "uris-to-crawl" in found["broker"]["detail"]


def test_each_fault_is_named_with_its_remedy_and_nothing_is_made(laptop, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unheard.getsockname()[1]}"
        (tmp_path / "file").write_text("")
        laptop.env |= {
            "HIRSEL_AMQP_URL": f"amqp://me:broker-secret@{nowhere}/",
            "HIRSEL_DATABASE_URL": f"postgresql://me:database-secret@{nowhere}/hirsel",
            "HIRSEL_CHROMIUM": str(tmp_path / "chromium"),
            "HIRSEL_PYWB": str(tmp_path / "file"),
            "HIRSEL_MIN_FREE_DISK": "900 TB",
            "HIRSEL_STORE": str(tmp_path / "file" / "store"),
            "HIRSEL_CLAMD": nowhere,
        }
        found = findings(laptop, "--dir", tmp_path / "new", status=1)
        shown = laptop.run("doctor", status=1).stdout
    assert list(found) == ["broker", "database", "browser", "pywb", "disk", "store", "scanner"]
    assert all(check["status"] == "failed" and check["mend"] for check in found.values()), found
    assert shown.count("To mend:") == 7 and "secret" not in shown
    assert not (tmp_path / "new").exists()


def test_a_check_that_hangs_is_given_up(embedded_settings, monkeypatch):
    monkeypatch.setattr(runner, "ANSWER_WITHIN", 0.1)
    released = threading.Event()
    found = runner.examine(embedded_settings, {"store": Check(lambda _: released.wait(), "Mount it.")})
    released.set()
    assert (found["store"].status, found["store"].mend) == ("failed", "Mount it.")
