"""The browser app of `homonym review`."""

from homonym.errors import import_extra

# On import, so that the command says what is missing before it links a whole collection.
for _module in ("fastapi", "httptools", "prometheus_client", "rdflib", "uvicorn"):
    import_extra(_module, "server")

from homonym.apps.review.app import serve_review  # noqa: E402

__all__ = ["serve_review"]
