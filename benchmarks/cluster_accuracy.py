"""B³ F1 of the default model on the labelled sets, with its own weights and with learned ones."""

from pathlib import Path

import homonym
from benchmarks.measure import arguments, print_table

SETS = [
    ("coref/john-smith", None),
    ("coref/person-x", None),
    ("coref/authors-dev", None),
    ("coref/authors-dev", "coref/authors-train"),
    ("coref/ecb-dev", None),
    ("coref/ecb-dev", "coref/ecb-train"),
    ("disease/dev-partial", None),  # of these two only the NIL mentions are clustered; the others keep their entity
    ("wiki/dev", None),
]


def figures_of(data: Path, name: str, labelled: str | None = None) -> dict:
    gold, kept = list(homonym.read(data / f"{name}.jsonl.gz")), ("start", "end", "entity")
    blind = [d | {"mentions": [{key: m[key] for key in kept if key in m} for m in d["mentions"]]} for d in gold]
    result = homonym.cluster(blind, learn_from=labelled and data / f"{labelled}.jsonl.gz")
    return homonym.evaluate(gold, result, nil=True)


def main() -> None:
    data, rows = arguments(__doc__).parse_args().data, []
    for name, labelled in SETS:
        figures = figures_of(data, name, labelled)
        shown = ("mentions", "gold_clusters", "clusters", "b3_precision", "b3_recall", "b3_f1")
        rows.append([name, labelled or "", *(figures[key] for key in shown)])
    print_table(["set", "learned from", "mentions", "entities", "clusters", "precision", "recall", "B³ F1"], rows)


if __name__ == "__main__":
    main()
