"""Files to import: written by the real wget, or record by record as other tools write them."""

import base64
import gzip
import hashlib
import io
import json
import shutil
import subprocess
import uuid
import zipfile

from tests.hirsel.replay.conftest import missing
from tests.support.web import links, response

SITE = "https://fold.test"
DATE = "2014-03-01T10:00:00Z"
HTTP = "application/http; msgtype=response"


def wget(folder, name, *arguments):
    """Returns the WARC. Its CDX is beside it."""
    command = [
        shutil.which("wget") or missing("wget"),
        "--no-config",
        "--quiet",
        "--no-proxy",
        "--delete-after",
    ]
    done = subprocess.run([*command, "--warc-cdx", f"--warc-file={name}", *arguments], cwd=folder, timeout=60)
    assert done.returncode in (0, 8)  # 8 follows a 404
    return folder / f"{name}.warc.gz"


def blog(web):
    site = web.site()
    site.page("/", links("/lambing", "/shearing") + "<img src=/ewe.png><link rel=stylesheet href=/fold.css>")
    site.page("/lambing", "<p>The gimmers were counted at the stell.")
    site.page("/shearing", links("/"))
    site.images("/ewe.png")
    site.file("/fold.css", "p { color: green }", "text/css")
    return site


def sha1(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def new_id():
    return f"<{uuid.uuid4().urn}>"


def record(kind, url, block, content_type=HTTP, date=DATE, version="1.0", **more):
    """Further fields are given as Payload_Digest, for WARC-Payload-Digest. None leaves one out."""
    fields = {
        "Type": kind,
        "Record_ID": new_id(),
        "Date": date,
        "Target_URI": url,
        "Block_Digest": sha1(block),
    }
    lines = [f"WARC-{name.replace('_', '-')}: {value}" for name, value in (fields | more).items() if value]
    lines += [f"Content-Type: {content_type}"] * bool(content_type)
    return (
        "\r\n".join([f"WARC/{version}", *lines, f"Content-Length: {len(block)}", "", ""]).encode()
        + block
        + b"\r\n\r\n"
    )


def page(path, markup="", **more):
    body = f"<!doctype html><title>Page {path}</title><p>The text of {path}.{markup}".encode()
    return record("response", SITE + path, response(body), **{"Payload_Digest": sha1(body)} | more)


def request(path, *headers, method="GET", body="", **more):
    block = "\r\n".join([f"{method} {path} HTTP/1.1", "Host: fold.test", *headers, "", body]).encode()
    return record("request", SITE + path, block, "application/http; msgtype=request", **more)


def by_record(records):
    return b"".join(gzip.compress(each, mtime=0) for each in records)


def arc_records(*paths):
    about = b"1 0 Fold\nURL IP-address Archive-date Content-type Archive-length\n"
    yield b"filedesc://fold.arc 0.0.0.0 20040301100000 text/plain %d\n%s\n" % (len(about), about)
    yield b"dns:fold.test 192.0.2.53 20040301100000 text/dns 4\nfold\n"
    for path in paths:
        reply = response(f"<title>Page {path}</title>")
        yield f"{SITE}{path} 192.0.2.1 20040301100001 text/html {len(reply)}\n".encode() + reply + b"\n"


def wacz(members, method=zipfile.ZIP_STORED, also_listed=()):
    listed = [
        {"path": path, "hash": f"sha256:{hashlib.sha256(members[path]).hexdigest()}"} for path in members
    ]
    with zipfile.ZipFile(output := io.BytesIO(), "w", method) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
        archive.writestr(
            "datapackage.json", json.dumps({"resources": listed + [{"path": p} for p in also_listed]})
        )
    return output.getvalue()


def imported(hirsel, *contents, job="job", status=0, options=()):
    """Imports files, given as paths or as bytes, and returns the result."""
    paths = []
    for content in contents:
        paths.append(hirsel.folder / f"{uuid.uuid4().hex}.warc.gz" if isinstance(content, bytes) else content)
        if isinstance(content, bytes):
            paths[-1].write_bytes(content)
    return json.loads(hirsel.run("import", *paths, "--job", job, "--json", *options, status=status).stdout)


def held(hirsel):
    """The paths of the site's captures."""
    rows = hirsel.query("SELECT url FROM captures WHERE url LIKE :site", site=f"{SITE}%")
    return sorted(row.url.removeprefix(SITE) for row in rows)


def state_of(hirsel):
    """What a second import must leave as it is."""
    tables = (
        "jobs",
        "launches",
        "seeds",
        "urls",
        "captures",
        "cdx",
        "warcs",
        "imported_files",
        "waiting_revisits",
    )
    counts = hirsel.query(
        "SELECT " + ", ".join(f"(SELECT count(*) FROM {each}) AS {each}" for each in tables)
    )
    folder = hirsel.settings.dir
    return tuple(counts[0]), sorted(
        path for name in ("jobs", "imports") for path in folder.glob(f"{name}/*/**/*")
    )
