"""The socket, and uvicorn on it."""

import contextlib
import ipaddress
import socket
import warnings

import uvicorn
from starlette.types import ASGIApp

from homonym.apps.server import limits
from homonym.apps.server.app import make_app
from homonym.apps.server.parser import BoundedProtocol
from homonym.apps.server.service import Service
from homonym.apps.server.settings import Settings
from homonym.apps.server.worker import warm_up
from homonym.errors import HomonymWarning, SettingsError
from homonym.model.model import Model
from homonym.runtime.progress import say
from homonym.storage.store import allow_open_files

_SECONDS_TO_FINISH = 1


def run(model: Model, settings: Settings, host: str, port: int) -> None:
    with listen(host, port) as listener, contextlib.closing(Service(model, settings)) as service:
        address, port = listener.getsockname()[:2]
        if settings.api_key is None and not ipaddress.ip_address(address).is_loopback:
            message = f"Anyone who can reach {host} can use this server. Pass --api-key to require a key."
            warnings.warn(message, HomonymWarning, stacklevel=3)
        warm_up(model)
        server = make_server(service)
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        say(f"Serving {model.folder} at {url}/ (the API's reference is at /docs). Ctrl-C stops it.")
        server.run([listener])


def make_server(service: Service) -> uvicorn.Server:
    allow_open_files(4 * limits.CONNECTIONS)  # with those that were accepted just now, and the model's arrays
    return server_of(make_app(service), limits.SECONDS_BETWEEN_REQUESTS, _SECONDS_TO_FINISH)


def server_of(app: ASGIApp, seconds_between_requests: int, seconds_to_finish: int) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # addresses hold users' texts, and keys
        server_header=False,
        timeout_keep_alive=seconds_between_requests,
        timeout_graceful_shutdown=seconds_to_finish,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise SettingsError(f"--port must be from 0 to 65535; found {port}.")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise SettingsError(
            f"Cannot listen on {host!r}, port {port}: {cause}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
