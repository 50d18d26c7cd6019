import json
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from hirsel.agents import watchdog
from hirsel.shared.base.problems import JobError
from hirsel.shared.curation.alerts import outbox, webhook
from hirsel.shared.curation.alerts.mail import send_mail
from hirsel.shared.curation.schedules.saved_jobs import read_saved
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.api.conftest import api_on, names, ok, refused  # noqa: F401
from tests.shared.curation.changes.support import POSTS, publish_blog
from tests.shared.curation.reports.test_alerts import hook, kinds  # noqa: F401
from tests.support.ports import free_port
from tests.support.waiting import eventually
from tests.support.web import response

SECRET = "/hooks/hush-hush"
LETTER = {"id": "1", "at": "2027-01-01T00:00:00Z", "text": "Hello", "lines": []}


class Mailbox:
    """A real SMTP server."""

    def __init__(self, **options):
        self.letters, self.port = [], free_port()
        self._server = Controller(
            self, "127.0.0.1", self.port, server_hostname="mail.test", ready_timeout=120, **options
        )

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.letters.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def test_a_crawl_tells_of_changes_phrases_and_trouble_once_and_keeps_the_webhook_secret(laptop, web, hook):  # noqa: F811
    site = web.site()
    notify = {
        "webhook": hook.url(SECRET),
        "email": "Ann <ann@example.org>",
        "phrases": ["SOLD out", "12 swans"],
    }

    def crawl():
        laptop.crawl([site.url()], schedule={"cron": "0 0 1 1 *", "notify": notify})

    with Mailbox() as mailbox:
        laptop.env["HIRSEL_SMTP_URL"] = f"smtp://127.0.0.1:{mailbox.port}"
        publish_blog(site, POSTS)
        crawl()
        crawl()
        assert (hook.events, mailbox.letters) == ([], [])
        publish_blog(site, POSTS | {"swans": "Tickets for Mühlheim are sold out."})
        crawl()
        site.routes["/"] = response("No", status=403)
        crawl()

    assert [(event["launch"], event["event"]) for event in hook.events] == [
        (3, "pages_changed"),
        (3, "phrases_changed"),
        (4, "bad_verdicts"),
    ]
    both = {site.url(), site.url("/swans")}
    assert {page["url"] for page in hook.events[0]["changed"]} == both
    assert {each["phrase"]: (set(each["came"]), set(each["went"])) for each in hook.events[1]["phrases"]} == {
        "SOLD out": (both, set()),
        "12 swans": (set(), both),
    }
    assert [(letter["To"], letter["Subject"]) for letter in mailbox.letters] == [
        ("ann@example.org", event["text"]) for event in hook.events
    ]
    assert (
        mailbox.letters[0]["Subject"] == "Launch 3 of job, against launch 2: 0 pages new, 0 gone, 2 changed."
    )
    assert "{+Tickets for Mühlheim are sold out.+}" in mailbox.letters[0].get_content()
    assert "hush-hush" not in laptop.run("check", laptop.folder / "job.yaml", "--json").stdout
    assert not [
        path
        for path in laptop.settings.dir.rglob("*")
        if path.is_file() and b"hush-hush" in path.read_bytes()
    ]


def cancelled_launch(services, job):
    with services.db.write() as tx:
        launch, _ = new_launches.start_or_join(tx, job)
        launches.cancel(tx, launch.id)
        tx.run(
            "UPDATE launches SET ended_at = :now WHERE id = :id", now=tx.now, id=launch.id
        )  # no agents run


def test_two_watchdogs_send_a_notice_once_after_a_sender_was_killed(settings, hook):  # noqa: F811
    notify = {"webhook": hook.url(), "email": ["ann@example.org", "nobody@example.org"]}
    job = job_from_data(
        {"id": "job", "seeds": ["http://a.test/"], "schedule": {"every": "6h", "notify": notify}}, "job"
    )
    stop = threading.Event()
    with Mailbox() as mailbox, ThreadPoolExecutor() as pool:
        settings = replace(settings, smtp_url=f"smtp://127.0.0.1:{mailbox.port}")
        with open_services(settings) as one, open_services(settings) as other:
            cancelled_launch(one, job.job)
            webhook.look(one)
            with one.db.write() as tx:
                assert outbox.claim(tx, ["email"])  # and its sender is never heard from again
                tx.run("UPDATE alerts SET due_at = :now", now=tx.now)
            running = [pool.submit(watchdog.run, services, stop) for services in (one, other)]
            try:
                eventually(lambda: one.db.query(outbox.waiting, ["email", "webhook"]) == 1, 120)
                failure = eventually(lambda: one.db.query(outbox.failure_for, "job"), 120)
            finally:
                stop.set()
            for each in running:
                each.result()
    assert (kinds(hook), [letter["To"] for letter in mailbox.letters]) == (
        ["cancelled_launch"],
        ["ann@example.org"],
    )
    assert failure == "the mail server refused nobody@example.org"


def test_a_saved_schedules_webhook_stays_hidden_and_out_of_private_ranges(embedded_settings, hook):  # noqa: F811
    job = {"id": "job", "seeds": ["https://a.test/"]}
    body = job | {"schedule": {"every": "6h", "notify": {"webhook": hook.url(SECRET)}}}
    with api_on(embedded_settings) as api:
        assert refused(api.post("/api/schedules", json=body)) == ["schedule.notify.webhook"]
        by_mail = job | {"schedule": {"every": "6h", "notify": {"email": "ann@example.org"}}}
        assert refused(api.post("/api/schedules", json=by_mail)) == ["schedule.notify.email"]

    with api_on(replace(embedded_settings, node="two"), api_allow_private=(f"{hook.host}/32",)) as api:
        shown = ok(api.post("/api/schedules", json=body), 201)["job"]
        ok(api.put("/api/schedules/job", json=shown | {"name": "Renamed"}))
        ok(api.post("/api/schedules/job/run"), 201)
        ok(api.post("/api/jobs/job/cancel"))
        ok(api.post("/api/jobs/job/launches"), 201)
        ok(api.post("/api/jobs/job/cancel"))
        for path in ("schedules/job", "jobs/job", "jobs/job/settings-in-words", "changes"):
            assert "hush-hush" not in json.dumps(ok(api.get(f"/api/{path}")))
        with api.services.db.write() as tx:
            tx.run("UPDATE launches SET ended_at = :now", now=tx.now)
        assert webhook.before_leaving(api.services, threading.Event(), 120) is None
    assert [(hit.target, hit.headers["host"]) for hit in hook.hits] == 2 * [
        (SECRET, f"{hook.host}:{hook.port}")
    ]

    with api_on(replace(embedded_settings, node="three")) as api:  # the operator no longer allows it
        cancelled_launch(api.services, read_saved(api.services).entries[0].job)
        webhook.look(api.services)
        webhook.send_due(api.services, threading.Event())
        assert "private address" in ok(api.get("/api/schedules/job"))["unsent"]
    assert len(hook.hits) == 2


def test_a_password_is_sent_only_over_verified_tls(embedded_settings, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"ann", b"p@ss"), handled=False)

    def send(mailbox, password="p%40ss", **letter):
        settings = replace(embedded_settings, smtp_url=f"smtp://ann:{password}@127.0.0.1:{mailbox.port}")
        return send_mail(settings, "bob@example.org", json.dumps(LETTER | letter))

    with Mailbox() as plain, Mailbox(tls_context=context, authenticator=check) as secure:
        assert send(plain) == "the mail server offers no encrypted login"
        assert send(secure) == "the mail server's certificate could not be verified"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert send(secure, "wrong") == "the mail server refused the name or password"
        assert (
            send(secure, text="A\r\nBcc: x@example.org =?utf-8?q?=0D=0ACc:_y?= é", lines=[".", "Bcc: z"])
            is None
        )
    (letter,) = secure.letters
    assert (letter["Bcc"], letter["Cc"], letter.get_content().split()[-3:]) == (
        None,
        None,
        [".", "Bcc:", "z"],
    )


@pytest.mark.parametrize(
    ("notify", "complaint"),
    [
        ({"phrases": "sold out"}, "names nobody to tell"),
        ({"email": "ann at example.org"}, "is not an email address"),
        ({"webhook": "chat.example.org/hush-hush"}, "is not a web address"),
        ({"webhook": {"env": "HOME"}}, "only a job file"),
        ({"email": "ann@example.org", "phrases": ["!!"]}, "has no words"),
        ({"email": "ann@example.org", "changes": False, "trouble": "no"}, "leaves nothing to tell"),
    ],
)
def test_mistakes_in_notify_are_named(notify, complaint):
    with pytest.raises(JobError, match=complaint) as error:
        job_from_data({"seeds": ["http://a.test/"], "schedule": {"every": "6h", "notify": notify}}, "job")
    assert "hush-hush" not in str(error.value)
