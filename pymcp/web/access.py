"""Deciding whom to answer.

No cookie is ever set, so a browser holds nothing that another site's page could make it send.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from pymcp.web.members import Member, matches

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# A report is made from a user's file, so it gets an origin of its own, away from the token.
REPORT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'none'"


def member_with(token: str | None, members: Mapping[str, Member]) -> Member:
    for member in members.values():
        if token is not None and matches(member.token, token):
            return member
    raise HTTPException(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})


class OwnPagesOnly:
    """Refuses requests from other sites' pages, and to other names that point at this machine."""

    def __init__(self, app: ASGIApp, url: str, is_loopback: bool) -> None:
        self.app = app
        self.address = urlsplit(url).netloc.lower()
        self.is_loopback = is_loopback

    def _refusal(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        is_local = host in LOOPBACK_NAMES or host.rpartition(":")[0] in LOOPBACK_NAMES
        if self.is_loopback and not is_local and host != self.address:
            return "this service doesn't answer to that name; see its --url"
        origin = headers.get("origin")
        if origin is not None and origin.lower().partition("://")[2] not in (host, self.address):
            return "pages of other sites can't use this service"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        answer = self.app if refusal is None else JSONResponse({"detail": refusal}, 403)
        await answer(scope, receive, send_with_headers)
