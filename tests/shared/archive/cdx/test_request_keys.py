"""The keys of requests with a body, against the pywb that replays them."""

import json
import random
import subprocess
from base64 import b64encode

from hirsel.shared.web.warc.request_keys import read_request, request_key
from tests.hirsel.replay.conftest import pywb  # noqa: F401

URL = "http://flock.test/api?v=1"
JSON, TEXT, FORM = "application/json", "text/plain;charset=UTF-8", "application/x-www-form-urlencoded"
PARTS = "multipart/form-data; boundary=--b"
ASK_PYWB = """
import base64, io, json, sys
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer as Query
url, cases = json.load(sys.stdin)
bodies = [(method, kind, base64.b64decode(body)) for method, kind, body in cases]
queries = [Query(method, kind, len(body), io.BytesIO(body)) for method, kind, body in bodies]
json.dump([canonicalize(query.append_query(url)) for query in queries], sys.stdout)
"""


def form(*parts, end=b"----b--\r\n", eol=b"\r\n"):
    start = b"----b" + eol + b"Content-Disposition: form-data; "
    return b"".join(start + head + eol * 2 + value + eol for head, value in parts) + end


DOCUMENTS = [
    b'{"index":"ewes"}\n{"size":3}\n',
    b'{"index":"ewes"}\n{"size":3}',
    b'{\n  "a": 1,\n  "b": [2, 3]\n}\n',
    b'{"a":1,"a.2_":"own","b":{"a":2,"c":{"a":3}}}',
    b'{"a":[1.0,-0.0,1.5,1e-7,1e21,12345678901234567890,true,false,null,"",[],{}]}',
    b'{"a":NaN}',
    b'{"a":Infinity}',
    b'{"a":1e999}',
    b'{"":1,"a b":"c&d=e#f+g%20"}',
    '{"é":"☃ 🐑"}'.encode(),
    b'{"a":"\\ud800"}',
    b'\xef\xbb\xbf{"a":1}',
    '{"a":1}'.encode("utf-16"),
    b'[{"a":1},{"a":2}]',
    b"[1,2]",
    b'"ewe"',
    b"7",
    b"{broken",
    b" ",
    b"",
    json.dumps({"query": "x" * 5000, "z": 1}).encode(),
    json.dumps({"a": 1, "z": "x" * 5_000_000}).encode(),
]
FORMS = [
    form((b'name="q"', b"a ewe"), (b'name="q"', b""), (b'name="lines"', b"one\r\ntwo\r\n")),
    form((b'name="f"; filename="a.png"\r\nContent-Type: image/png', bytes(range(256)))),
    form((b'name="f"; filename=""\r\nContent-Type: application/octet-stream', b"")),
    form((b'name="latin"', b"caf\xe9"), ('name="é;\\"x"'.encode(), "☃".encode())),
    form((b'name="coded"\r\nContent-Transfer-Encoding: base64', b"ZXdl")),
    form((b'filename="nameless"', b"x"), (b"NAME=bare", b"y")),
    form((b'name="a"', b"1"), (b'name="b"', b"2"), eol=b"\n"),
    form((b'name="a"', b"1"), end=b""),
    form((b'name="a"', b"----b is not alone\r\n----bb"), end=b"----b--"),
    b"preamble\r\n" + form((b'name="a"', b"1"), end=b"----b--\r\nepilogue"),
    form(),
    b"no parts",
]
CASES = [
    *(("POST", kind, body) for kind in (JSON, TEXT, "application/x-ndjson") for body in DOCUMENTS),
    *(("POST", PARTS, body) for body in FORMS),
    ("POST", 'multipart/mixed; charset=utf-8; Boundary="--b"', FORMS[0]),
    ("POST", "multipart/form-data", FORMS[0]),
    *(("POST", FORM, body) for body in (b"q=a+ewe&b=%2F%26", b"a=%ff", b"a=\xff", b"a=1#b\n", b"=&&", b"")),
    *(
        ("POST", kind, b'{"a":1}')
        for kind in ("", "Application/JSON", "application/ld+json", f"{JSON}-patch")
    ),
    *((method, JSON, b'{"a":1}') for method in ("PUT", "PATCH", "DELETE", "OPTIONS")),
    ("POST", "application/octet-stream", random.Random(0).randbytes(9000)),
]


def ours(method, kind, body):
    head = f"{method} / HTTP/1.1\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
    request = read_request([head.encode(), body])
    return request_key(URL, request.method, request.query)


def test_every_kind_of_body_has_pywbs_key(pywb):  # noqa: F811
    asked = json.dumps([URL, [(method, kind, b64encode(body).decode()) for method, kind, body in CASES]])
    answer = subprocess.run([pywb, "-c", ASK_PYWB], input=asked, capture_output=True, text=True, timeout=60)
    assert answer.returncode == 0, answer.stderr[-2000:]
    pairs = zip(CASES, json.loads(answer.stdout), strict=True)
    assert [(case[1], case[2][:200], key[:200]) for case, key in pairs if ours(*case) != key] == []
