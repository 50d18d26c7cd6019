"""Replies that browsers show: name -> (wire bytes, status, payload, whole)."""

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
HI = b"Content-Length: 2\r\n\r\nhi"

REPLIES = {
    "plain": (OK + HI, 200, b"hi", True),
    "bare LF": (b"HTTP/1.1 404 Gone\nContent-Length: 2\n\nhi", 404, b"hi", True),
    "folded and colon-less": (OK + b"A: b;\r\n c\r\nno colon\r\nServer Name: x\r\n" + HI, 200, b"hi", True),
    "NUL": (OK + b"Content-Length: 2\0\r\n\r\nhi", 200, b"hi", True),
    "many headers": (OK + b"A: b\r\n" * 200 + HI, 200, b"hi", True),
    "bad length": (OK + b"Content-Length: -1\r\n\r\nhi", 200, b"hi", True),
    "repeated length": (OK + b"Content-Length: 2\r\n" + HI, 200, b"hi", True),
    "conflicting lengths": (OK + b"Content-Length: 1\r\n" + HI, 200, b"hi", True),
    "short body": (OK + HI[:-1], 200, b"h", False),
    "cut head": (OK + b"Content-Ty", 200, b"", False),
    "until close": (b"HTTP/1.0 200\r\n\r\nhi", 200, b"hi", True),
    "extensions and trailers": (CHUNKED + b"1;a=b\r\nh\r\n1 \ni\n0\r\nT: 1\r\n\r\n", 200, b"hi", True),
    "no last chunk": (CHUNKED + b"2\r\nhi\r\n", 200, b"hi", False),
    "no last line": (CHUNKED + b"2\r\nhi\r\n0\r\n", 200, b"hi", True),
    "bad size": (CHUNKED + b"2\r\nhi\r\nzz\r\nho", 200, b"hizz\r\nho", True),
    "not chunked": (CHUNKED + b"<p>hi", 200, b"<p>hi", True),
    "HTTP/0.9": (b"GIF89a" + b"\1" * 20, 200, b"GIF89a" + b"\1" * 20, True),
    "tiny HTTP/0.9": (b"hi", 200, b"hi", True),
    "ICY": (b"ICY 200 OK\r\n\r\nhi", 200, b"hi", True),
    "leading blank lines": (b"\r\n\r\n" + OK + HI, 200, b"hi", True),
    "not modified": (b"HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", 304, b"", True),
}
