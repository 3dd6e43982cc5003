"""B³ F1 of the default model on the labelled sets: alone, beside other collections, and with learned weights.

Spans are given, without their types. The calibration error is that of `cluster_score`, in ten bins of equal width.
"""

import functools
from pathlib import Path

import numpy as np

import homonym
from benchmarks.cluster_sets import are_placed_right, b3
from benchmarks.measure import arguments, print_table

SETS = [
    *(f"coref/{name}" for name in ("john-smith", "person-x", "authors-dev", "ecb-dev")),
    "names/novels-dev",
    *(f"own/{name}/dev" for name in ("schnitzler", "mitford", "bsnlp-pl", "hipe-de", "lgl")),
    "disease/dev-partial",
    "wiki/dev",
]
PARTLY_LINKED = SETS[-2:]  # only their NIL mentions are clustered; the others keep their entity
LABELLED = {f"coref/{name}-dev": f"coref/{name}-train" for name in ("authors", "ecb")}
OTHERS = ["news/aida-testa", "wiki/dev", "own/schnitzler/dev", "coref/ecb-dev", "coref/person-x"]


def read_blind(data: Path, name: str, *, keep_links: bool = False) -> tuple[list[dict], np.ndarray]:
    """The documents, and a number for the entity of each mention that is to be clustered."""
    documents, numbers, truth = [], {}, []
    for document in homonym.read(data / f"{name}.jsonl.gz"):
        spans = [{"start": m["start"], "end": m["end"]} for m in document["mentions"]]
        for span, mention in zip(spans, document["mentions"], strict=True):
            if keep_links and mention.get("entity"):
                span["entity"] = mention["entity"]
            else:
                truth.append(
                    numbers.setdefault(mention.get("entity") or mention.get("cluster") or len(truth), len(numbers))
                )
        documents.append(document | {"id": f"{name} {document['id']}", "mentions": spans})
    return documents, np.array(truth)


def figures_of(data: Path, name: str, beside: tuple[str, ...] = (), **options) -> dict:
    documents, truth = read_blind(data, name, keep_links=name in PARTLY_LINKED)
    others = [document for other in beside for document in read_blind(data, other)[0]]
    result = homonym.cluster(others + documents, **options)[len(others) :]
    mentions = [mention for document in result for mention in document["mentions"] if "cluster" in mention]
    clusters, scores = (np.array([mention[key] for mention in mentions]) for key in ("cluster", "cluster_score"))
    errors = np.bincount((scores * 10).astype(int).clip(0, 9), scores - are_placed_right(truth, clusters))
    return {
        "mentions": len(truth),
        "entities": truth.max() + 1,
        "clusters": len(set(clusters)),
        "by string": b3(truth, [mention["text"].casefold() for mention in mentions]),
        "B³ F1": b3(truth, clusters),
        "calibration error": round(abs(errors).sum() / len(truth), 3),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--weights", type=Path, help="only the first table, with these in place of the default ones")
    parser.add_argument("--encoder", metavar="NAME_OR_FOLDER")
    given = parser.parse_args()
    figures = functools.partial(figures_of, data := given.data, encoder=given.encoder)
    rows = {name: figures(name, weights=given.weights) for name in SETS}
    print_table(["set", *rows[SETS[0]]], [[name, *row.values()] for name, row in rows.items()])
    if given.weights:
        return
    company = [(other,) for other in OTHERS] + [tuple(OTHERS)]
    mixed = [[name, *(figures(name, beside)["B³ F1"] for beside in company)] for name in SETS[:3:2]]
    print_table(["set", *(f"beside {other}" for other in OTHERS), "beside all"], mixed)
    learned = [
        [name, labelled, figures(name, learn_from=data / f"{labelled}.jsonl.gz")["B³ F1"]]
        for name, labelled in LABELLED.items()
    ]
    print_table(["set", "learned from", "B³ F1"], learned)


if __name__ == "__main__":
    main()
