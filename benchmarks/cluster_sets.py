"""The large clustering sets, made from the wiki dump once and kept in a folder."""

import argparse
import bisect
import collections
import itertools
import random
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import homonym
from benchmarks import measure
from homonym.coref.clusters.constraints import no_constraints
from homonym.coref.mentions.corpus import Corpus, join_parts, read_part, vectors_of
from homonym.coref.search import poster
from homonym.formats.mediawiki.articles import resolve_documents
from homonym.metrics.coreference import b_cubed, overlap
from homonym.names.finding.documents import read_documents, with_names
from homonym.records import Document
from homonym.runtime.threads import Threads
from homonym.runtime.workspace import Workspace
from homonym.verbs.hide_names import hide_names

SPACE = Workspace(Threads(1))
_BATCH = 200


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = measure.arguments(description)
    default = Path(tempfile.gettempdir()) / "homonym-cluster-sets"
    parser.add_argument("--sets", type=Path, default=default, help="where the sets made from the dump are kept")
    return parser


def b3(gold: Sequence[object], predicted: Sequence[object]) -> float:
    table = overlap(*(np.unique(labels, return_inverse=True)[1] for labels in (gold, predicted)))
    precision, recall = (part / whole for part, whole in b_cubed(table))
    return round(200 * precision * recall / (precision + recall), 1)


def are_placed_right(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Whether each mention's entity outnumbers every other in its cluster. One that is alone must be its only one."""
    entity, cluster = (np.unique(labels, return_inverse=True)[1] for labels in (gold, predicted))
    _, first, cell, counts = np.unique(
        cluster << 32 | entity, return_index=True, return_inverse=True, return_counts=True
    )
    most = np.zeros(cluster.max() + 1, np.int64)
    np.maximum.at(most, cluster[first], counts)
    leaders = np.bincount(cluster[first], counts == most[cluster[first]])
    leads = (counts[cell] == most[cluster]) & (leaders[cluster] == 1)
    return np.where(np.bincount(cluster)[cluster] == 1, np.bincount(entity)[entity] == 1, leads)


def corpus_of(documents: list[Document]) -> Corpus:
    batches = (documents[start : start + _BATCH] for start in range(0, len(documents), _BATCH))
    return join_parts(list(map(read_part, batches)), SPACE)


def model_of(documents: list[Document]) -> poster.Model:
    vectors = vectors_of(corpus_of(documents), SPACE, by_name=False)[0]
    return poster.new_model(vectors, no_constraints())


def labels_in(path: Path) -> list[str | None]:
    return [mention.get("cluster") for document in homonym.read(path) for mention in document["mentions"]]


def made(name: str, data: Path, folder: Path) -> tuple[Path, Path]:
    """The gold and the blind file of `person-x`, of a number of mentions, of `halvik` and a number, or of `added`.

    That has the dump's last 100 articles, which come after the millionth mention.
    """
    gold, blind = folder / f"{name}.gold.jsonl", folder / f"{name}.jsonl"
    if not blind.exists():
        folder.mkdir(parents=True, exist_ok=True)
        articles = folder / "articles.jsonl"
        if not articles.exists():
            homonym.convert(resolve_documents(data / "wiki/train.xml.bz2"), articles)
        if name == "person-x":
            hide_names(articles, gold, names=50, mentions=25_000)
        elif name.startswith("halvik"):
            homonym.convert(_namesakes(int(name.removeprefix("halvik"))), gold)
        elif name == "added":
            homonym.convert(_links_and_names(articles, 10**6, last=100), gold)
        else:
            homonym.convert(_links_and_names(articles, int(name)), gold)
        measure.blind(gold, folder / "unfinished").replace(blind)
    return gold, blind


def disguised(count: int, data: Path, folder: Path) -> Path:
    """A blind file of any size, from copies of the million. Each copy gives half of the capitalised words new letters.

    So every million has as many names that a model knows, and as many that no other million has.
    """
    path, million = folder / f"disguised{count}.jsonl", made("1000000", data, folder)[1]
    if not path.exists():
        homonym.convert(_copies(million, count), path)
    return path


def _copies(source: Path, count: int) -> Iterator[Document]:
    for copy in itertools.count():
        draw, kinds = random.Random(copy), ("aeiou", "bcdfghjklmnpqrstvwxyz")
        cipher = str.maketrans("".join(kinds), "".join("".join(draw.sample(kind, len(kind))) for kind in kinds))

        def respell(word: re.Match[str], cipher: dict[int, int] = cipher) -> str:
            return word[0].translate(cipher) if zlib.crc32(word[0].encode()) % 2 else word[0]

        for article in homonym.read(source):
            text, mentions = re.sub(r"\b[A-Z][a-z]{3,}", respell, article["text"]), article["mentions"][:count]
            yield {"id": f"{copy} {article['id']}", "text": text, "mentions": mentions}
            if not (count := count - len(mentions)):
                return


def _links_and_names(articles: Path, count: int, last: int | None = None) -> Iterator[Document]:
    """The first articles' links, with as many unlabelled names from their text as bring the whole dump to a million."""
    links = sum(len(article["mentions"]) for article in homonym.read(articles))
    wanted, owed = 1_020_000 / links - 1, 0.0
    for article in collections.deque(homonym.read(articles), last) if last else homonym.read(articles):
        mentions = [{"start": m["start"], "end": m["end"], "cluster": m["entity"]} for m in article["mentions"]]
        ends, owed = [mention["end"] for mention in mentions], owed + wanted * len(mentions)
        raw = [{"text": article["text"]}]
        for name in with_names(raw, read_documents(raw))[0]["mentions"]:
            following = bisect.bisect_right(ends, name["start"])
            if owed >= 1 and (following == len(ends) or mentions[following]["start"] >= name["end"]):
                mentions.append(name)
                owed -= 1
        yield article | {"mentions": sorted(mentions, key=lambda mention: mention["start"])[:count]}
        if (count := count - len(mentions)) <= 0:
            return


def _namesakes(count: int) -> Iterator[Document]:
    """Each bearer has words of their own among common ones."""
    draw = random.Random(0)
    for _ in range(count):
        person = draw.randrange(count // 50)
        words = [f"p{person}w{draw.randrange(14)}" for _ in range(8)] + [f"c{draw.randrange(400)}" for _ in range(12)]
        draw.shuffle(words)
        yield {"text": f"J. Halvik {' '.join(words)}", "mentions": [{"start": 0, "end": 9, "cluster": str(person)}]}
