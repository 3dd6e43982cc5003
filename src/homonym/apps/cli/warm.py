"""Numba compiles a kernel for the types that it is called with, so the way to compile them all is to do every task."""

import tempfile
import warnings
from pathlib import Path

import homonym
from homonym.apps.cli.compiling import compile_ahead
from homonym.errors import HomonymWarning, SettingsError
from homonym.example import WIKI
from homonym.kernels.cache import chosen_folder, is_writable
from homonym.records import Document, Entity
from homonym.runtime.progress import say, show_progress

_ENTITIES: list[Entity] = [
    {"id": "1", "name": "Halvik, Dorn (1850-1920)", "type": "person", "description": "A glazier.", "links": ["3"]},
    {"id": "2", "name": "Dorn Halvik", "type": "person", "description": "A judge.", "court": "Vellin"},
    {"id": "3", "name": "Vellin", "type": "city", "lat": 52.5, "lon": 13.4},
    {"id": "4", "name": "Vellin", "type": "village", "lat": 48.2, "lon": 16.4},
    {"id": "5", "name": "Kestrel Works Ltd.", "aliases": ["Kestrel"], "codes": ["KW"], "lat": 52.4, "lon": 13.3},
]
_TEXTS: list[Document] = [
    {"id": "a", "date": 1911, "text": "Dorn Halvik, a glazier in Vellin, cut glass for Kestrel Works (KW)."},
    {"id": "b", "date": 1912, "text": "The glazier D. Halvik left Kestrell Works. Mr Halvik's glass was in Vellin."},
    {"id": "c", "text": "As judge, Dorn Halvik heard the appeal of Ysolde Brack. BRACK WINS IN VELLIN"},
    {"id": "d", "text": "Dr. Y. Brack thanked the judge, Dorn Halvik.", "fields": {"place": "Vellin"}},
]
_SPANS = [{"start": 8 * place, "end": 8 * place + 6, "entity": "34"[place % 2]} for place in range(50)]
# Enough mentions for the rankers to be fitted.
_LABELLED = [{"id": str(number), "text": "Vellin, " * len(_SPANS), "mentions": _SPANS} for number in range(21)]
_NAMES = [{"name": name} for name in ("Dorn Halvik", "Halvik, D.", "Kestrel Works", "KestrelWorks Limited")]
_PROBLEMS = {
    "graph.tsv": "".join(f"{node} {node + 1} {(-1) ** node}\n" for node in range(30)),
    "model.uai": "MARKOV 3 2 2 2 2 2 0 1 2 1 2 4 1 2 3 4 4 4 3 2 1",
}


def command() -> None:
    """Compile every kernel now, so that no later command waits. For an image, or the machines of a cluster."""
    folder = chosen_folder()
    if not (folder.is_absolute() and is_writable(folder)):
        raise SettingsError(f"{folder} cannot be written. Set NUMBA_CACHE_DIR to the full path of a folder that can.")
    say(f"All kernels go into {folder}.")
    compile_ahead("warm")
    show_progress(False)
    do_every_task()


def do_every_task() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", HomonymWarning)
        for task in (_link, _cluster, _solve):
            task(Path(scratch))


def _link(scratch: Path) -> None:
    from homonym.learn.settings import METHODS

    for method in ("full", *METHODS):
        model = homonym.train(WIKI, scratch / method, method=method)
        homonym.add(model, _ENTITIES).link_batch(_TEXTS, top=3, explain=True)
    homonym.train(WIKI, scratch / "phrases", method="tsrl", settings={"noun_phrases": True})
    homonym.train(_LABELLED, scratch / "fitted", entities=_ENTITIES)
    listed = homonym.train(_TEXTS, scratch / "list", entities=_ENTITIES)
    homonym.resolve(listed, _TEXTS, new_entities=scratch / "new.jsonl")
    for against in (listed, None):
        homonym.match(against, _NAMES, column="name")


def _cluster(scratch: Path) -> None:
    from homonym.coref.state.settings import METHODS

    for method in METHODS:
        homonym.cluster(_TEXTS, method=method)
    for part in (_TEXTS[:2], _TEXTS[2:]):
        homonym.cluster(part, state=scratch / "state", explain=True)
    labelled = list(homonym.cluster(_TEXTS))
    homonym.evaluate(labelled, homonym.cluster(_TEXTS, learn_from=labelled))


def _solve(scratch: Path) -> None:
    for name, content in _PROBLEMS.items():
        (scratch / name).write_text(content, encoding="ascii")
        homonym.solve(scratch / name, tasks=2, proposals=1000)
