"""Forms, cookies and callers. A form counts only with the token that belongs to its browser's cookie."""

import hashlib
import hmac
from urllib.parse import parse_qsl

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response

from reticent.server.border import whole_body
from reticent.server.errors import ApiError

MAX_FIELDS = 2000
_BUCKETS = 65_536

Form = ImmutableMultiDict[str, str]


def csrf_token(cookie: str) -> str:
    """For the hidden field `csrf`. Another site can neither read the cookie nor work this out."""
    return hashlib.sha256(f"csrf {cookie}".encode(errors="replace")).hexdigest()


async def checked_form(request: Request, cookie: str, limit: int) -> Form:
    """`limit` is in bytes. Line ends come as they were typed, not as the browser sends them."""
    body = await whole_body(request, limit)
    if body.count(b"&") >= MAX_FIELDS:
        raise ApiError(400, "invalid_form", f"the form has over {MAX_FIELDS:,} fields: load the page again")
    try:
        pairs = parse_qsl(body.decode(), keep_blank_values=True)
    except ValueError:
        raise ApiError(400, "invalid_form", "the form cannot be read: load the page again") from None
    form = Form([(name, value.replace("\r\n", "\n")) for name, value in pairs])
    if not (cookie and hmac.compare_digest(form.get("csrf", "").encode(), csrf_token(cookie).encode())):
        raise ApiError(403, "bad_csrf_token", "the form is out of date, so nothing was done: load it again")
    return form


def caller(request: Request) -> str:
    """For a limit on rate. Addresses share these names, so that countless ones cannot fill the memory."""
    return str(hash(request.client and request.client.host) % _BUCKETS)


def set_cookie(response: Response, request: Request, name: str, value: str, path: str, seconds: int) -> None:
    # Lax, so that a link from elsewhere finds the person signed in. No GET changes anything.
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True, samesite="lax")
