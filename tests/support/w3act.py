"""A stand-in for W3ACT on loopback, with the real one's traps."""

import json
import re
import secrets
import time
from datetime import date
from urllib.parse import parse_qs, urlsplit

from tests.support.web import response

USER, PASSWORD = "curator@example.org", "p&ss wörd"
REGULAR = {"DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "SIXMONTHLY", "ANNUAL"}
NEEDED = {
    "target_id": int,
    "wayback_timestamp": str,
    "landing_page_url": str,
    "document_url": str,
    "filename": str,
    "size": int,
}
# The public fields of W3ACT's WatchedTarget. Its `name` has only a getter.
WATCH_FIELDS = {
    "id",
    "documentUrlScheme",
    "archivistNotesWT",
    "waybackTimestamp",
    "loginPageUrl",
    "logoutUrl",
    "secretId",
}


def text(status, body="", *headers):
    return response(body, "text/plain", status, headers)


def as_json(value):
    return response(json.dumps(value), "application/json")


class StandIn:
    def __init__(self, web):
        self.site = web.site()
        self.site.fallback = self._answer
        self.url = self.site.url("/act/")
        self.targets = {}
        self.documents = []
        self.posted = []  # every document that was offered, accepted or not
        self.sessions = set()
        self.logins = 0
        self.down = False
        self.not_in_wayback = set()  # documents' URLs, which it fetches from its own Wayback to read them
        self.paged = True  # as in 2024
        self.hides_watch = False  # as the versions that leave watchedTarget out of a target's record

    @property
    def account(self):
        return {"w3act_url": self.url, "w3act_user": USER, "w3act_password": PASSWORD}

    def add(self, *urls, title="A target", prefix=None, **fields):
        """A target that runs daily. With a prefix, even an empty one, it is watched."""
        number = len(self.targets) + 1
        self.targets[number] = {
            "id": number,
            "title": title,
            "field_urls": list(urls),
            "field_scope": None,
            "field_depth": None,
            "field_ignore_robots_txt": None,
            "field_crawl_frequency": "DAILY",
            "field_crawl_start_date": 1_500_000_000,
            "field_crawl_end_date": None,
            "watchedTarget": None if prefix is None else {"id": 900 + number, "documentUrlScheme": prefix},
        } | fields
        return number

    def _answer(self, hit):
        parts = urlsplit(hit.target)
        if not parts.path.startswith("/act/"):
            return text(404, "Action not found")
        if self.down:
            return text(503, "Service Unavailable")
        request = f"{hit.method} {parts.path.removeprefix('/act')}"
        if request == "POST /login":
            return self._log_in(parse_qs(hit.body.decode()))
        if request == "GET /login":
            return response("<form>Log in</form>")
        if hit.headers.get("cookie", "").removeprefix("PLAY_SESSION=") not in self.sessions:
            return text(303, "", "Location: /act/login")
        body = json.loads(hit.body) if hit.headers.get("content-type") == "application/json" else None
        routes = {
            r"GET /api/crawl/feed/(ld|by)/(\w+)": self._feed,
            r"GET /api/targets": lambda: self._list(parse_qs(parts.query)),
            r"GET /api/targets/(\d+)": self._show,
            r"POST /api/targets": lambda: self._create(body),
            r"PUT /api/targets/(\d+)": lambda number: self._update(int(number), body),
            r"POST /documents": lambda: self._add_documents(body),
        }
        for pattern, route in routes.items():
            if found := re.fullmatch(pattern, request):
                return route(*found.groups())
        return text(404, "Action not found")

    def _log_in(self, form):
        if form != {"email": [USER], "password": [PASSWORD]}:
            return response("<p>Invalid user or password</p>", status=400)
        self.logins += 1
        self.sessions.add(session := secrets.token_hex())
        return text(303, "", "Location: /act/about", f"Set-Cookie: PLAY_SESSION={session}; Path=/act")

    def _feed(self, kind, word):
        wanted = {"FREQUENT": REGULAR, "ALL": REGULAR | {"DOMAINCRAWL"}}.get(word.upper(), {word.upper()})
        return as_json(
            [
                entry_of(target)
                for target in self.targets.values()
                if target["field_crawl_frequency"] in wanted
                and target.get("feed", "ld") == kind
                and is_running(target)
            ]
        )

    def _record(self, target):
        record = dict(target)
        if self.hides_watch:
            del record["watchedTarget"]
        elif watch := target["watchedTarget"]:
            record["watchedTarget"] = dict.fromkeys(WATCH_FIELDS) | watch | {"name": target["field_urls"][0]}
        return record

    def _list(self, query):
        records = [self._record(target) for target in self.targets.values()]
        if not self.paged:
            return as_json(records)
        page, length = int(query.get("p", [0])[0]), int(query.get("l", [1000])[0])
        records = records[page * length : (page + 1) * length]
        return as_json(records) if records else text(404, "No targets")

    def _show(self, number):
        target = self.targets.get(int(number))
        return as_json(self._record(target)) if target else text(404, f"There is no Target with ID {number}")

    def _create(self, fields):
        if not fields.get("title") or not fields.get("field_urls"):
            return text(400, "No Title or URLs")
        if any(set(fields["field_urls"]) & set(target["field_urls"]) for target in self.targets.values()):
            return text(409, "Seed URL already associated with a current Target")
        frequency = (fields.get("field_crawl_frequency") or "").upper() or None
        number = self.add(**{"field_crawl_start_date": None} | fields | {"field_crawl_frequency": frequency})
        return text(201, f"{self.url}targets/{number}", f"Location: {self.url}targets/{number}")

    def _update(self, number, fields):
        if number not in self.targets:
            return text(400, f"No Target Found for ID: {number}")
        if unknown := set(fields.get("watchedTarget") or ()) - WATCH_FIELDS:
            return text(500, f'Unrecognized field "{min(unknown)}" (class models.WatchedTarget)')
        target = self.targets[number]
        target |= fields | {"watchedTarget": fields.get("watchedTarget")}
        target["field_crawl_end_date"] = target["field_crawl_end_date"] or None
        if not target["watchedTarget"]:
            self.documents[:] = [each for each in self.documents if each["target_id"] != number]
        return text(200, f"{self.url}targets/{number}")

    def _add_documents(self, documents):
        if not isinstance(documents, list):
            return text(400, "Expecting an array")
        for document in documents:
            self.posted.append(document)
            if fault := self._fault_in(document):
                return text(400, fault)
            known = {each["document_url"].partition("://")[2] for each in self.documents}
            if document["document_url"].partition("://")[2] not in known:
                if document["document_url"] in self.not_in_wayback:
                    return text(400, "Problem during import: java.io.FileNotFoundException")
                self.documents.append(document)
        return text(200, "Documents added")

    def _fault_in(self, document):
        if not all(isinstance(document.get(key), kind) for key, kind in NEEDED.items()):
            return "A field is missing"
        if not self.targets.get(document["target_id"], {}).get("watchedTarget"):
            return "The target is not watched"
        if any(" " not in name for name in document.get("authors", ())[:3]):
            return "An author has no surname"
        try:
            date.fromisoformat(document.get("publication_date", "2000-01-01"))
        except (TypeError, ValueError):
            return "Unparseable date"
        return None


def is_running(target):
    start, end = target["field_crawl_start_date"], target["field_crawl_end_date"]
    return start is not None and start - 7200 < time.time() < (end or float("inf")) + 7200


def entry_of(target):
    """Dates are written in seconds, and fed in milliseconds."""
    end = target["field_crawl_end_date"]
    schedule = {
        "startDate": target["field_crawl_start_date"] * 1000,
        "endDate": end and end * 1000,
        "frequency": target["field_crawl_frequency"],
    }
    return {
        "id": target["id"],
        "title": target["title"],
        "seeds": target["field_urls"],
        "depth": target["field_depth"],
        "scope": target["field_scope"],
        "ignoreRobotsTxt": target["field_ignore_robots_txt"],
        "watched": bool(target["watchedTarget"]),
        "documentUrlScheme": (target["watchedTarget"] or {}).get("documentUrlScheme"),
        "schedules": [schedule],
        **{
            key: (target["watchedTarget"] or {}).get(key) for key in ("loginPageUrl", "logoutUrl", "secretId")
        },
    }
