"""What a browser is shown: the page for trying a model, and the API's reference. Both are self-contained."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from homonym.apps import web
from homonym.apps.server.openapi import FORM, JSON
from homonym.apps.server.wire import json_reply

router = APIRouter(include_in_schema=False)

_STATIC = Path(__file__).parent / "static"
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(_STATIC), autoescape=True, trim_blocks=True)
_HEADERS = {
    "content-security-policy": web.POLICY,
    "referrer-policy": "no-referrer",  # an address may hold the key
}
_REL_BADGE = {"schemaVersion": 1, "label": "status", "message": "up", "color": "green"}


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    description: str


def render(template: str, **values: Any) -> Response:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), headers=_HEADERS)


@router.get("/")
async def page(request: Request) -> Response:
    accepted = request.headers.get("accept", "")
    reply = json_reply(_REL_BADGE) if JSON in accepted and "text/html" not in accepted else render("page.html")
    reply.headers["vary"] = "accept"
    return reply


@router.get("/openapi.json")
async def openapi(request: Request) -> Response:
    return json_reply(request.app.state.openapi)


@router.get("/docs")
async def docs(request: Request) -> Response:
    api = request.app.state.openapi
    address = f"{request.scope['scheme']}://{request.headers.get('host', 'localhost')}"
    sections: dict[str, list[dict[str, Any]]] = {}
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            shown = _show_operation(operation, address + path) | {"method": method.upper(), "path": path}
            sections.setdefault(operation["tags"][0], []).append(shown)
    shapes = {name: list(_fields(schema)) for name, schema in sorted(api["components"]["schemas"].items())}
    return render("docs.html", version=api["info"]["version"], sections=sections, shapes=shapes)


def _add_file(name: str, media_type: str, content: str) -> None:
    async def file(request: Request) -> Response:
        return Response(content, media_type=media_type, headers={"cache-control": "no-cache"})

    router.add_api_route(f"/static/{name}", file)


_add_file("page.js", "text/javascript", web.script(web.REQUESTS, _STATIC / "page.js"))
_add_file("page.css", "text/css", web.style(_STATIC / "page.css"))
_add_file("docs.css", "text/css", (_STATIC / "docs.css").read_text("utf-8"))


def _show_operation(operation: dict[str, Any], url: str) -> dict[str, Any]:
    parameters = operation.get("parameters", [])
    query = urlencode({each["name"]: each["example"] for each in parameters if "example" in each})
    command = ["curl", f"{url}?{query}".rstrip("?")]
    bodies = operation.get("requestBody", {}).get("content", {})
    for media, body in bodies.items():
        if media == FORM:
            command += [
                part for name, value in body["example"].items() for part in ("--data-urlencode", f"{name}={value}")
            ]
        else:
            data = json.dumps(body["example"]) if media == JSON else body["example"]
            command += ["-H", f"Content-Type: {media}", "--data-raw", data]  # --data-binary reads @ as a file
    replies = operation["responses"]["200"]["content"]
    return operation | {
        "query": [_field(each["name"], each["schema"], each["required"]) for each in parameters],
        "takes": {media: _type_name(body["schema"]) for media, body in bodies.items()},
        "returns": {media: _type_name(body["schema"]) for media, body in replies.items()},
        "command": shlex.join(command) + (' -H "Authorization: Bearer $KEY"' if "security" in operation else ""),
    }


def _fields(schema: dict[str, Any]) -> Iterator[Field]:
    for name, field in schema["properties"].items():
        yield _field(name, field, name in schema["required"])


def _field(name: str, schema: dict[str, Any], required: bool) -> Field:
    default = f" Default: {json.dumps(schema['default'])}." if schema.get("default") not in (None, "") else ""
    return Field(name, _type_name(schema), required, schema.get("description", "") + default)


def _type_name(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(map(_type_name, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type_name, schema['prefixItems']))}]"
    if schema.get("type") == "array":
        return f"list[{_type_name(schema.get('items', {}))}]"
    return str(schema.get("type", "any"))
