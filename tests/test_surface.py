"""The public surface is the one in surface.txt, and has the same names on the command line, in Python and over HTTP."""

import inspect
from pathlib import Path

import pytest

import homonym
from tools.list_surface import command_parameters, surface

LISTED = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines()
COMMANDS = {name: parameters for name, parameters in command_parameters() if name not in ("demo", "warm")}
# Python passes a document where a command takes --text, and returns what a command prints or writes.
ONLY_FLAGS = {
    "link": {"text"},
    "resolve": {"text"},
    "review": {"port"},  # Python has no browser part
    "evaluate": {"json"},
    "solve": {"output"},
}


@pytest.fixture(scope="module")
def found(example_model):
    return surface(example_model)


def test_nothing_that_was_promised_is_gone(found):
    assert [line for line in LISTED if line not in found] == []


def test_nothing_is_public_by_accident(found):
    """If it is meant, and for ever: python -m tools.list_surface > tests/surface.txt"""
    assert [line for line in found if line not in LISTED] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_the_names_and_defaults_of_its_function(command):
    arguments = dict(inspect.signature(getattr(homonym, command.replace("-", "_"))).parameters)
    if arguments.pop("options", None):
        arguments |= inspect.signature(homonym.ReadOptions).parameters
    flags = {each.opts[0].removeprefix("--").replace("-", "_"): each for each in COMMANDS[command]}

    assert set(flags) == set(arguments) | ONLY_FLAGS.get(command, set())
    optional = {name: each.default for name, each in arguments.items() if each.default not in (each.empty, ())}
    assert {name: flags[name].default for name in optional} == optional


@pytest.mark.parametrize(("route", "method"), [("/link", "link"), ("/batch", "link_batch"), ("/resolve", "link_batch")])
def test_a_route_has_the_names_of_its_method(route, method):
    taken = {line.split()[-1] for line in LISTED if line.startswith(f"route POST {route} takes")}
    arguments = set(inspect.signature(getattr(homonym.Model, method)).parameters) - {"self"}
    if "document" in arguments:  # the body is the document itself
        arguments = arguments - {"document"} | {"id", "text", "mentions", "fields"}
    assert taken == arguments
