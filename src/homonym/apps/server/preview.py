"""An entity's page for OpenRefine, which puts the id into the address as JavaScript's `encodeURI` leaves it.

So `&` and `+` arrive bare, and from a `#` on, nothing arrives. Other clients encode the id in full.
"""

import base64
import hashlib
from urllib.parse import unquote, unquote_plus

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from homonym.apps.server.api import find_entity
from homonym.apps.server.catalogue import Catalogue
from homonym.apps.server.pages import render
from homonym.apps.server.shapes import EntityQuery
from homonym.apps.server.wire import checked, parse_form, service_of
from homonym.records import Entity

_START, _END = "until=end&id=", "&end"
ID_QUERY = f"{_START}{{{{id}}}}{_END}"

# Only the browser knows the rest of an id with a `#`.
_SCRIPT = 'if (location.hash) location.replace(location.href.replaceAll("#", "%23"))'
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_ASK_AGAIN = f'<!doctype html><html lang="en"><title>Preview</title><script>{_SCRIPT}</script></html>'


async def preview(request: Request) -> Response:
    """A small page about an entity."""
    query = request.scope["query_string"]
    plain = checked(parse_form(query), EntityQuery).id
    _, marked, rest = query.decode().partition(_START)
    if marked and not rest.endswith(_END):
        policy = f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'"
        return HTMLResponse(_ASK_AGAIN, headers={"content-security-policy": policy})
    if marked:
        literal, plain = unquote(rest.removesuffix(_END)), unquote_plus(rest.removesuffix(_END))
    else:
        literal = unquote(query.decode().partition("id=")[2])

    def find(catalogue: Catalogue) -> Entity:
        return catalogue.model.entity(literal) or find_entity(catalogue, plain)

    return render("entity.html", entity=await service_of(request).briefly(find))
