"""The app's files and routes, on loopback and closed to other sites."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from homonym.apps import web
from homonym.apps.review import api, exports
from homonym.apps.server.limits import BODY_BYTES, Refusal, at_most
from homonym.apps.server.listening import listen, server_of
from homonym.apps.server.wire import error_reply
from homonym.errors import HomonymError
from homonym.reviewing.session import Session
from homonym.runtime.progress import say

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = ("answers.js", "chooser.js", "questions.js", "entities.js", "documents.js", "progress.js", "start.js")
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, since ssh may forward it
_HEADERS = {
    "content-security-policy": f"{web.POLICY}; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def serve_review(open_session: Callable[[], Session], port: int) -> None:
    """Answer the browser until the process is interrupted. Port 0 takes a free port."""
    with listen("127.0.0.1", port) as listener:  # before the long work
        session = open_session()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        say(f"Review at {url} in your browser. Each answer is saved to {session.path} at once. Ctrl-C stops it.")
        make_server(session).run([listener])


def make_server(session: Session) -> uvicorn.Server:
    app = FastAPI(openapi_url=None, exception_handlers={HomonymError: _refuse})
    app.state.session = session
    for path, media_type, content in (
        ("/", "text/html", (_STATIC / "page.html").read_text("utf-8")),
        ("/review.js", "text/javascript", web.script(web.REQUESTS, *(_STATIC / name for name in _SCRIPTS))),
        ("/review.css", "text/css", web.style(_STATIC / "page.css")),
    ):
        app.add_route(path, _file(content, media_type))
    app.include_router(api.router)
    app.include_router(exports.router)
    return server_of(_OwnPageOnly(app), seconds_between_requests=5, seconds_to_finish=1)


class _OwnPageOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            _admit(scope["method"], scope["path"], Headers(scope=scope))
        except Refusal as refusal:
            await error_reply(refusal.status, str(refusal))(scope, receive, send_marked)
        else:
            await self._app(scope, receive, send_marked)


def _admit(method: str, path: str, headers: Headers) -> None:
    # Another site can point its own name at this machine, but its requests then carry that name.
    if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
        raise Refusal(403, "Open the review as http://127.0.0.1 or http://localhost, with its port.")
    is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and path != "/"
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal(403, "Only the review's own page may use it.")
    if method == "POST":
        if not headers.get("content-type", "").startswith("application/json"):  # no form can send that
            raise Refusal(415, "Send JSON, with the type application/json.")
        if not (length := headers.get("content-length", "")).isdecimal():
            raise Refusal(411, "Send a Content-Length.")
        at_most(int(length), BODY_BYTES, "bytes")


def _file(content: str, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def file(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return file


async def _refuse(request: Request, error: HomonymError) -> Response:
    return error_reply(error.status if isinstance(error, Refusal) else 400, str(error))
