"""What every request passes first: the API key, the limits on size, cross-origin rules, and being counted."""

import asyncio
import base64
import contextlib
import hmac
import time
from collections.abc import Collection, Iterator
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from homonym.apps.server import limits
from homonym.apps.server.limits import Refusal, at_most
from homonym.apps.server.service import Service
from homonym.apps.server.wire import error_reply, parse_form
from homonym.errors import InputError

# They say nothing about the model.
PUBLIC = ("/", "/docs", "/openapi.json", "/health", "/static/page.css", "/static/page.js", "/static/docs.css")
# These protocols require that any site may call them. The rest stays closed to other sites' scripts.
_CROSS_ORIGIN = ("/reconcile", "/rest/")
_PREFLIGHT = {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": "authorization, content-type, x-api-key",
    "access-control-max-age": "3600",
}
_REFUSAL_HEADERS = {401: {"www-authenticate": "Bearer"}, 408: {"connection": "close"}, 503: {"retry-after": "1"}}


class Guard:
    def __init__(self, app: ASGIApp, service: Service, routes: Collection[str]) -> None:
        self._app, self._metrics, self._routes = app, service.metrics, routes
        self._key = service.settings.api_key
        self._open_requests = self._held_bytes = 0
        self._metrics.open_requests.set_function(lambda: self._open_requests)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"]
        cross_origin = path.startswith(_CROSS_ORIGIN)
        started, status = time.perf_counter(), 500

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
                if cross_origin:
                    message["headers"].append((b"access-control-allow-origin", b"*"))
            await send(message)

        try:
            if cross_origin and scope["method"] == "OPTIONS":
                await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, send_marked)
            elif path in PUBLIC and scope["method"] in ("GET", "HEAD"):
                await self._app(scope, receive, send_marked)
            else:
                await self._admit(scope, receive, send_marked)
        except Refusal as refusal:
            reply = error_reply(refusal.status, str(refusal))
            reply.headers.update(_REFUSAL_HEADERS.get(refusal.status, {}))
            await reply(scope, receive, send_marked)
        except asyncio.CancelledError:  # uvicorn's patience at shutdown is over, and it would answer 500
            await error_reply(503, "The server is shutting down.")(scope, receive, send_marked)
        except ClientDisconnect:
            status = 499  # as nginx counts it
        finally:
            self._metrics.count_request(
                path if path in self._routes else "other", status, time.perf_counter() - started
            )

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        at_most(len(scope["query_string"]), limits.QUERY_BYTES, "bytes in its query")
        if self._key is not None and not any(
            hmac.compare_digest(offered, self._key.encode()) for offered in _offered_keys(scope, headers)
        ):
            raise Refusal(401, "This server needs its API key. Send it as the header Authorization: Bearer KEY.")
        if (length := headers.get("content-length", "")).isdecimal():
            at_most(int(length), limits.BODY_BYTES, "bytes")
        if headers.get("content-encoding", "identity") != "identity":
            raise Refusal(415, "The body has a Content-Encoding. Send it uncompressed.")
        if self._open_requests >= limits.OPEN_REQUESTS:
            raise _busy()

        body = bytearray()

        async def replay() -> Message:
            return {"type": "http.request", "body": bytes(body), "more_body": False}

        self._open_requests += 1
        try:
            await self._read(receive, body)
            await self._app(scope, replay, send)
        finally:
            self._open_requests -= 1
            self._held_bytes -= len(body)

    async def _read(self, receive: Receive, body: bytearray) -> None:
        """Count the bytes as they come, since a chunked body declares no length."""
        try:
            async with asyncio.timeout(limits.SECONDS_FOR_BODY):
                while True:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    body += (chunk := message.get("body", b""))
                    self._held_bytes += len(chunk)
                    at_most(len(body), limits.BODY_BYTES, "bytes or more")
                    if chunk and self._held_bytes > limits.HELD_BYTES:
                        raise _busy()
                    if not message.get("more_body"):
                        return
        except TimeoutError as error:
            raise Refusal(408, f"The body did not arrive within {limits.SECONDS_FOR_BODY} seconds.") from error


def _busy() -> Refusal:
    return Refusal(503, "The server has too many requests waiting. Try again in a moment.")


def _offered_keys(scope: Scope, headers: Headers) -> Iterator[bytes]:
    """Many clients let only their URL be set, so the key may also be its password or a parameter."""
    yield headers.get("x-api-key", "").encode()
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        yield credentials.strip().encode()
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            yield base64.b64decode(credentials).partition(b":")[2]
    with contextlib.suppress(InputError):
        key = parse_form(scope["query_string"]).get("api_key", "")
        yield key.encode()
        yield unquote_to_bytes(key)  # OpenRefine encodes the manifest's addresses again
