"""Checks AWS Signature Version 4, as Bedrock does."""

import hashlib
import hmac
import re

from .request import Refusal

ACCESS_KEY_ID = "AKIDEXAMPLE"
SECRET_ACCESS_KEY = "secret-access-key-of-the-fake/5d1c0b7e"
AUTHORIZATION = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)"


def signing_scope(request):
    """The region and the service of a correct signature, or None if the request is not signed."""
    signed = re.fullmatch(AUTHORIZATION, request.headers.get("authorization", ""))
    if not signed:
        return None
    key_id, scope, names, signature = signed.groups()
    headers = "".join(f"{name}:{request.headers[name].strip()}\n" for name in names.split(";"))
    path, _, query = request.path.partition("?")
    canonical = "\n".join(["POST", path, query, headers, names, hashlib.sha256(request.raw).hexdigest()])
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{SECRET_ACCESS_KEY}".encode()
    for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{digest}"]:
        key = hmac.digest(key, part.encode(), "sha256")
    must_be_signed = {"host"} | {name for name in request.headers if name.startswith("x-amz-")}
    if (key_id, signature) != (ACCESS_KEY_ID, key.hex()) or not must_be_signed <= set(names.split(";")):
        raise Refusal("The request signature we calculated does not match the signature you provided", 403)
    return tuple(scope.split("/")[1:3])
