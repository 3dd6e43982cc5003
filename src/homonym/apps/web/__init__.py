"""The look and the components that the page, the report and review share.

There is no build step: a screen's script is the components and its own files, joined into one module.
"""

from pathlib import Path

_HERE = Path(__file__).parent

REQUESTS = _HERE / "requests.js"  # for the screens that have a server
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'"
)


def script(*own: Path) -> str:
    return _joined(_HERE / "basics.js", _HERE / "text.js", _HERE / "why.js", *own)


def style(*own: Path) -> str:
    return _joined(_HERE / "look.css", *own)


def _joined(*paths: Path) -> str:
    return "\n".join(path.read_text("utf-8") for path in paths)
