"""List everything that a program may rely on, one promise a line.

python -m tools.list_surface > tests/surface.txt
"""

import dataclasses
import importlib
import inspect
import re
import tempfile
from pathlib import Path

import typer

import homonym
from homonym.apps.cli import COMMANDS
from homonym.coref.state import settings as clustering
from homonym.example import WIKI
from homonym.formats.options import INPUT_FORMATS, OFFSET_UNITS, TEI_NAMES
from homonym.formats.writers import OUTPUT_FORMATS
from homonym.learn import settings as classifier

# Users make these. The other classes only come back from functions, so their constructors are private.
CONSTRUCTED = ("ReadOptions",)

_NOTES = ["The glazier Dorn Halvik cut glass in Vellin.", "Vellin released an album about Dorn Halvik, a glazier."]


def surface(model):
    """`model` is a folder with a model of the example wiki."""
    with tempfile.TemporaryDirectory() as scratch:
        keys = list(_result_keys(homonym.load(model), Path(scratch)))
    return [*_python(model), *_commands(), *_choices(), *_environment(), *_routes(), *_spacy(), *keys]


def command_parameters():
    """Each command's arguments and flags, as Click has them."""
    for name in COMMANDS:
        app = typer.Typer(add_completion=False)
        app.command()(importlib.import_module(f"homonym.apps.cli.{name.replace('-', '_')}").command)
        yield name, typer.main.get_command(app).params


def _python(model):
    instances = {"Model": homonym.load(model), "Clustering": homonym.cluster({"text": _NOTES[0]})}
    for name in homonym.__all__:
        thing = getattr(homonym, name)
        if inspect.isfunction(thing):
            yield from _parameters(name, thing)
            continue
        yield f"python class {name}({', '.join(base.__name__ for base in thing.__bases__)})"
        if name in CONSTRUCTED:
            yield from _parameters(name, thing)
            continue
        members = {*vars(thing), *getattr(instances.get(name), "__dict__", ())}
        members |= {field.name for field in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
        for member in sorted(member for member in members if not member.startswith("_")):
            if inspect.isfunction(method := getattr(thing, member, None)):
                yield from _parameters(f"{name}.{member}", method)
            else:
                yield f"python {name}.{member}"


def _parameters(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    bare = [each.replace(annotation=each.empty) for each in parameters]
    yield f"python {name}({', '.join(str(each) for each in bare if each.kind != each.KEYWORD_ONLY)})"
    yield from sorted(f"python {name}(*, {each})" for each in bare if each.kind == each.KEYWORD_ONLY)


def _commands():
    for name, parameters in command_parameters():
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        yield " ".join(["command", name, *map(_argument, arguments)])
        yield from sorted(f"command {name} {_flag(each)}" for each in parameters if each not in arguments)


def _argument(argument):
    shown = argument.name + "..." * (argument.nargs == -1)
    return shown if argument.required else f"[{shown}]"


def _flag(option):
    value = "" if option.is_flag else " VALUE..." if option.multiple else " VALUE"
    default = " (required)" if option.required else "" if option.default in (None, False) else f" = {option.default}"
    return "/".join([*option.opts, *option.secondary_opts]) + value + default


def _choices():
    for flag, values in {
        "--format": OUTPUT_FORMATS,
        "--input-format": INPUT_FORMATS,
        "--offsets": OFFSET_UNITS,
        "--tei-names": TEI_NAMES,
        "cluster --method": clustering.METHODS,
        "train --method": ("full", *classifier.METHODS, "prior"),
        "train --settings": classifier._KINDS,
    }.items():
        yield from (f"choice {flag} {value}" for value in sorted(values))


def _environment():
    code = "".join(path.read_text(encoding="utf-8") for path in Path(homonym.__file__).parent.rglob("*.py"))
    return [f"environment {name}" for name in sorted(set(re.findall(r"\bHOMONYM_[A-Z_]+", code)))]


def _routes():
    from homonym.apps.server.app import ROUTES
    from homonym.apps.server.openapi import describe_api

    api = describe_api(ROUTES, has_key=False)
    for route in sorted(ROUTES, key=lambda route: (route.path, *route.methods)):
        if route.path.startswith("/static/"):  # only the pages know them
            continue
        (method,) = route.methods
        operation = api["paths"].get(route.path, {}).get(method.lower(), {})
        names = [parameter["name"] for parameter in operation.get("parameters", ())]
        for body in operation.get("requestBody", {}).get("content", {}).values():
            shape = body["schema"].get("$ref", "").rpartition("/")[2]
            names += api["components"]["schemas"].get(shape, {}).get("properties", ())
        yield f"route {method} {route.path}"
        yield from (f"route {method} {route.path} takes {name}" for name in sorted(names))


def _spacy():
    import spacy

    importlib.import_module("homonym.apps.spacy_component")
    factory = spacy.Language.get_factory_meta("homonym")
    yield from (f"spacy config {name} = {value!r}" for name, value in sorted(factory.default_config.items()))
    yield from (f"spacy sets {name}" for name in sorted(factory.assigns))


def _result_keys(model, scratch):
    documents = [{"id": str(number), "text": text} for number, text in enumerate(_NOTES)]
    resolved = homonym.resolve(model, documents, state=scratch / "state", top=2, explain=True)
    decided = homonym.link(model, documents[0], decisions={"document": "0", "start": 0, "end": 1, "entity": None})
    results = {
        "question": homonym.review(model, documents, decisions=scratch / "decisions.jsonl", questions=50),
        "mention": [mention for document in [*resolved, *decided] for mention in document["mentions"]],
        "cluster": resolved.clusters,
        "change": homonym.cluster(state=scratch / "state", withdraw=["0", "1"]).changes,
        "entity": model.entity("Vellin (band)"),
        "evaluate": homonym.evaluate(resolved, resolved) | {"intervals": None},
        "info of a model": model.info() | {"settings": None},
        "info of a state": homonym.info(scratch / "state") | {"settings": None},
    }
    for name, result in results.items():
        yield from (f"key {name}: {key}" for key in sorted(set(_keys(result))))


def _keys(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from _keys(item, f"{prefix}{key}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("\n".join(surface(homonym.train(WIKI, Path(folder, "model")).folder)))
