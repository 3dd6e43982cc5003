"""The further units of a model with an encoder. They correct the default weights, in the mentions that were encoded."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from unittest import mock

import numpy as np

from homonym.linking.features.meaning import COLLECTIVE_GATE, LOCAL_GATE, OF_MEANING
from homonym.linking.features.passes import FEATURES, NUMBERS
from homonym.linking.ranking import stored
from homonym.linking.ranking.ranker import Lists, Ranker, score_rows
from homonym.meaning.encoder import Encoder
from homonym.storage.tables import bounds_of, distinct, load, owners, save
from tools.ranker.examples import train, write_examples
from tools.ranker.fitting import choose, fit_mean, fit_network, save_rankers, zeros
from tools.ranker.meanings import meaning_trials

_UNITS = 16  # of each member
_SHARE = {"local": 6000, "collective": 5000}
_EXAMPLES = {"disease": 4.0, "wiki titles": 1.5, "wiki senses": 2.0, "wiki siblings": 1.5, "invented": 1.5}  # in shares
_EPOCHS, _SHRINKAGE = 14, 3.0
_CLOSED = 256  # more than any unit's input


def fit_for_encoder(pool: Executor, data: Path, work: Path, encoder: str, without: tuple[str, ...]) -> stored.Rankers:
    work.mkdir(exist_ok=True)
    save_rankers(stored.Rankers(*[zeros(len(FEATURES), 1)] * 2), work / "0.npz")
    sources = {name: trials for name, trials in meaning_trials(data).items() if not name.startswith(without)}
    plain, fitted = stored.default_rankers(), {}
    for stage, gate in (("local", LOCAL_GATE), ("collective", COLLECTIVE_GATE)):
        local = stored.add_rankers(plain.local, fitted["local"]) if fitted else None
        label = " ".join([stage, *without]) if fitted else stage
        of_source = functools.partial(_examples, work, encoder, label, gate, local)
        found = [each for some in pool.map(of_source, sources, sources.values()) for each in some]
        chosen = choose(found, _SHARE[stage], _EXAMPLES)
        print(f"with an encoder, {label}: {sum(map(len, chosen.values())):,} examples", flush=True)
        fitted[stage] = fit_mean(pool, functools.partial(_fit_member, getattr(plain, stage), gate), chosen)
    return stored.Rankers(**fitted)


def _examples(
    work: Path, encoder: str, label: str, gate: str, local: Ranker | None, source: str, trials: list[Callable]
) -> list[tuple[str, Path, np.ndarray]]:
    """For each trial, its file, and the examples there that have the gate."""
    found = []
    with _remembering(work / f"{source}.vectors"):
        for number, make in enumerate(trials):
            file = work / f"{source} {number}" / label
            train({"FOR_ENCODER": work / "0.npz"}, True, make, file.parent, encoder)
            write_examples(label, {} if local is None else {"local": local}, file)
            table = load(file, "ranking")
            rows = owners(table["feature"].bounds)[table["feature"].values == NUMBERS[gate]]
            found.append((source, file, distinct(owners(bounds_of(table["rows"]))[rows])))
    return found


@contextlib.contextmanager
def _remembering(path: Path) -> Iterator[None]:
    """The trials of a source have most of their texts in common. They run in order, so their batches never vary."""
    known = dict(zip(*load(path).values(), strict=True)) if path.exists() else {}
    encode, before = Encoder._vectors, len(known)

    def vectors(encoder: Encoder, texts: list, together: bool) -> np.ndarray:
        keys = [int.from_bytes(hashlib.sha256(repr((each, together)).encode()).digest()[:7]) for each in texts]
        new = {key: each for key, each in zip(keys, texts, strict=True) if key not in known}
        if new:
            known.update(zip(new, encode(encoder, list(new.values()), together).astype(np.float16), strict=True))
        return np.array([known[key] for key in keys], np.float32) if keys else encode(encoder, [], together)

    with (
        mock.patch.object(Encoder, "_vectors", vectors),
        mock.patch.dict("homonym.meaning.encoder._opened", clear=True),
    ):
        yield
    if len(known) > before:
        save(path, {"key": np.array(list(known)), "vector": np.array(list(known.values()))})


def _fit_member(plain: Ranker, gate: str, lists: Lists, seed: int) -> Ranker:
    """It learns from gated mentions alone. Then its bias moves into the gate, which silences it in all others."""
    lists = lists._replace(start=lists.start + score_rows(plain, lists.features))
    is_linear = np.array([each in OF_MEANING for each in FEATURES])
    ranker = fit_network(len(FEATURES), _UNITS, lists, seed, _EPOCHS, _SHRINKAGE, is_linear)
    ranker.hidden[NUMBERS[gate]] += _CLOSED
    ranker.hidden[-1] -= _CLOSED
    return ranker
