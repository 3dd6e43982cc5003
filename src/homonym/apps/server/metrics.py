"""What Prometheus is told."""

from collections.abc import Sized

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from homonym.apps.server.catalogue import Watcher


class Metrics:
    def __init__(self, watcher: Watcher, workers: Sized) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("homonym_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram("homonym_request_seconds", "Time to answer.", ["route"], registry=registry)
        self._batches = Counter("homonym_batches", "Calls to the linker.", registry=registry)
        self._documents = Counter("homonym_documents", "Documents linked.", registry=registry)
        self._mentions = Counter("homonym_mentions", "Mentions answered.", ["outcome"], registry=registry)
        self.open_requests = Gauge("homonym_open_requests", "Requests being read or answered.", registry=registry)
        reloads = Gauge("homonym_model_reloads", "Changes to the model that were picked up.", registry=registry)
        reloads.set_function(lambda: watcher.reloads)
        stale = Gauge("homonym_model_stale", "1 while the changed model cannot be opened.", registry=registry)
        stale.set_function(lambda: watcher.stale)
        processes = Gauge("homonym_linking_processes", "Processes that link for the server.", registry=registry)
        processes.set_function(lambda: len(workers))

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_batch(self, documents: int, linked: int, nil: int) -> None:
        self._batches.inc()
        self._documents.inc(documents)
        self._mentions.labels("linked").inc(linked)
        self._mentions.labels("nil").inc(nil)
