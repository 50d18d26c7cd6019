"""Messages that no agent can use. None names a host."""

_TOO_LARGE = b"%d" % 2**70

BODIES = (
    b"",
    b"\xff\xfe\x00 not JSON",
    b"null",
    b"{}",
    b"[" * 20_000,
    b'{"a":' * 20_000,
    b'{"version":1,"leases":[1',
    b'{"version":99,"leases":[1],"captures":[1],"launches":[1],"documents":[1]}',
    b'{"version":1,"leases":"all","captures":{"1":2},"launches":null,"documents":[1.5],"uris":[7]}',
    b'{"version":1,"leases":[-1],"captures":[-1],"launches":[-1],"documents":[-1],"uris":[]}',
    b'{"version":1,"leases":[N],"captures":[N],"launches":[N],"documents":[N]}'.replace(b"N", _TOO_LARGE),
    b'{"url":"not a URL \\u0000","status_code":200}',
    b'{"checkpointDirAbsolutePath":"\\u0000","name":"\\u0000"}',
    b'{"checkpointDirAbsolutePath":"","name":"","startDate":"","crawlStream":"","packageId":"\\u0000",'
    b'"warcs":[],"viral":[],"logs":[],"arks":{},"hdfs":{}}',
)


def is_ours(body: bytes) -> bool:
    """Agents park some as they came, and some as they understood them."""
    return body in BODIES or _TOO_LARGE in body or b"not a URL" in body
