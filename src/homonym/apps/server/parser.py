"""uvicorn's fast HTTP parser, with the bounds that it lacks: on connections, and on what comes before a body."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from homonym.apps.server import limits

_URL_BYTES = 65_000  # httptools splits no longer one; the guard's limit is lower, and gives the 413


class BoundedProtocol(HttpToolsProtocol):
    _bytes_outside_body = 0
    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()
        if len(self.connections) > limits.CONNECTIONS:
            # The one that has kept us waiting longest goes, so that silent clients cannot shut the others out.
            waiting = (each for each in self.connections if isinstance(each, BoundedProtocol) and not each._is_served())
            min(waiting, key=lambda each: each._timer.when())._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._start_timer()
        super().on_response_complete()

    def data_received(self, data: bytes) -> None:
        self._bytes_outside_body += len(data)
        if self._bytes_outside_body > limits.HEAD_BYTES:
            self.send_400_response("The request's address or headers are too long.")
        else:
            super().data_received(data)

    def on_url(self, url: bytes) -> None:
        super().on_url(url[: _URL_BYTES - len(self.url)])

    def on_body(self, body: bytes) -> None:
        self._bytes_outside_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._bytes_outside_body = 0
        super().on_message_complete()

    def _start_timer(self) -> None:
        """uvicorn's own runs only after a reply, and any byte stops it."""
        self._timer = self.loop.call_later(limits.SECONDS_BETWEEN_REQUESTS, self._time_out)

    def _time_out(self) -> None:
        if self._is_served():
            self._start_timer()
        else:
            self._drop()

    def _is_served(self) -> bool:
        """Whether the application has a request in hand. The guard bounds their number, and their time for a body."""
        return self.cycle is not None and not self.cycle.response_complete and not self.flow.write_paused

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()  # closing would wait for a client that does not read
