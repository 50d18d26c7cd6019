"""Stand-ins for the refusals of servers that cannot be installed. What they let through goes to the real one."""

import io

from botocore.awsrequest import AWSResponse
from urllib3 import HTTPResponse


def like_amazon_with_object_lock(request):
    names = [name.lower() for name in request.headers]
    is_upload = request.method == "PUT" and "x-amz-copy-source" not in names
    if is_upload and not any(name.startswith(("content-md5", "x-amz-checksum-")) for name in names):
        return "InvalidRequest"
    return None


def like_google(request):
    """It has no UploadPartCopy. Here it copies nothing, so that a test needs no file of 512 MiB."""
    names = {name.lower() for name in request.headers}
    return "NotImplemented" if names & {"x-amz-copy-source", "if-none-match"} else None


def like_glacier(request):
    return "InvalidObjectState" if request.method == "GET" and "Range" in request.headers else None


def stand_in_for(store, refusal_of):
    def answer(request, **_):
        if code := refusal_of(request):
            body = io.BytesIO(f"<Error><Code>{code}</Code></Error>".encode())
            return AWSResponse(request.url, 400, {}, HTTPResponse(body, preload_content=False))
        return None

    store._s3.meta.events.register("before-send.s3", answer)
