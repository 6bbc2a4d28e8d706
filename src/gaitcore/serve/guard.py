"""What every request passes first: the Host, Origin and token checks, and the limit on its body."""

import ipaddress
import re
import secrets
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gaitcore.serve import page

HEALTH, UPLOAD = "/api/health", "/api/identify"
BODY_BYTES = 256 << 10
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
CHALLENGE = {"WWW-Authenticate": "Bearer"}
HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)


class Guard:
    """Middleware. Without the token, a request gets no further than the bare health check.

    Parameters
    ----------
    app, token
    hosts
        The names, besides localhost, by which it may be reached.
    loopback
        Whether it listens on loopback only. If not, any IP address is a good Host: DNS cannot rebind one.
    """

    def __init__(self, app: ASGIApp, token: str, hosts: Iterable[str], loopback: bool) -> None:
        self._app, self._token, self._loopback = app, token.encode(), loopback
        self._hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = MutableHeaders(scope=message)
                for key, value in HEADERS.items():
                    own.setdefault(key, value)
            await send(message)

        app = self._answer(scope) or self._app
        await app(scope, receive if scope["path"] == UPLOAD else _limited(receive), send_with_headers)

    def _answer(self, scope: Scope) -> Response | None:
        """The answer to a request that may not pass."""
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_own(host):
            return refusal(403, "this is not a name of the service; add it to allowed_hosts")
        if origin is not None and not self._may_ask(origin.lower(), host):
            return refusal(403, "requests from other sites' pages are refused")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode("latin1"), self._token):
            return None
        if (scope["method"], scope["path"]) == ("GET", HEALTH):
            return JSONResponse({"status": "ok"})
        if (scope["method"], scope["path"]) == ("GET", "/"):
            return page.response(401, CHALLENGE)  # it holds no data, and asks for the token
        return refusal(401, "send the token, as 'Authorization: Bearer TOKEN'", CHALLENGE)

    def _is_own(self, host: str) -> bool:
        if not (parts := HOST.fullmatch(host)):
            return False
        name = parts[1] or parts[2]
        return name in self._hosts or is_loopback(name) or (not self._loopback and _address(name) is not None)

    def _may_ask(self, origin: str, host: str) -> bool:
        # A proxy may pass on its own Host, and the page is then at the name that was allowed.
        own = {f"http://{host}", f"https://{host}"} | {f"https://{name}" for name in self._hosts}
        return origin in own


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    """An error as every route gives it."""
    return JSONResponse({"detail": detail.encode(errors="backslashreplace").decode()}, status, headers)


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`."""
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _limited(receive: Receive) -> Receive:
    size = 0

    async def limited() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > BODY_BYTES:
            raise HTTPException(413, f"the request is over {BODY_BYTES >> 10} KiB; send less at a time")
        return message

    return limited
