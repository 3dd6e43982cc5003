"""Linking to people's own lists: the nine collections in `own/`, beside plain string matching."""

import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import homonym
from benchmarks.measure import arguments, blind, print_table
from benchmarks.string_matching import StringMatcher
from homonym.linking.ranking import stored

SETS = ("schnitzler", "mitford", "darwin", "darwin-surnames", "bsnlp-pl", "hipe-de", "lgl", "esco-de", "fair")
PARTLY_MARKED = ("darwin", "darwin-surnames", "esco-de")  # so raw text cannot be scored
_SURE, _FEW_LABELS = 0.9, 50


class Collection:
    def __init__(self, data: Path, name: str, scratch: Path) -> None:
        self._scratch = scratch
        self.entities, self.train, self.dev = (
            data / f"own/{name}/{each}.jsonl.gz" for each in ("entities", "train", "dev")
        )

    def text(self, *, spans: bool) -> list[Path]:
        """All its documents, without labels."""
        return [blind(each, self._scratch / each.stem, mentions=spans) for each in (self.train, self.dev)]

    def few_labels(self) -> list:
        """The same, with the first mentions labelled."""
        documents, room = list(homonym.read(self.train)), _FEW_LABELS
        for document in documents:
            for mention in document["mentions"][max(room, 0) :]:
                mention.pop("entity", None)
            room -= len(document["mentions"])
        return [*documents, self.text(spans=True)[1]]

    def figures(self, sources: list, *, spans: bool = True) -> dict:
        model = homonym.train(sources, self._scratch / "model", entities=[self.entities], workers=1)
        out = self._scratch / "out.jsonl"
        homonym.link(
            model, blind(self.dev, self._scratch / "blind.jsonl", mentions=spans), out, top=1000 * spans, workers=1
        )
        figures = homonym.evaluate(self.dev, out)
        if spans:
            gold, answers = (
                [m for document in homonym.read(path) for m in document["mentions"]] for path in (self.dev, out)
            )
            pairs = [
                ({g["entity"], *g.get("accept", ())}, a) for g, a in zip(gold, answers, strict=True) if "entity" in g
            ]
            reached = [any(row["entity"] in right for row in a["ranking"]) for right, a in pairs if None not in right]
            sure = [a["entity"] in right for right, a in pairs if a["entity"] is not None and a["score"] >= _SURE]
            figures |= {"recall": 100 * np.mean(reached), "sure": 100 * np.mean(sure)}
        return figures


def measure(data: Path, defaults: Path, name: str) -> dict[str, float | None]:
    warnings.simplefilter("ignore", homonym.HomonymWarning)
    stored.default_rankers.cache_clear()
    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(stored, "DEFAULTS", defaults):
        own, is_complete = Collection(data, name, Path(scratch)), name not in PARTLY_MARKED
        strings, dev = StringMatcher(own.entities), list(homonym.read(own.dev))
        main = own.figures(own.text(spans=True))
        return {
            "baseline": max(
                homonym.evaluate(dev, each(dev))["all_accuracy"] for each in (strings.exact, strings.nearest)
            ),
            "list alone": own.figures([])["all_accuracy"],
            "with raw text": own.figures(own.text(spans=False))["all_accuracy"],
            "with text and spans": main["all_accuracy"],
            "with 50 labels": own.figures(own.few_labels())["all_accuracy"],
            "with all labels": own.figures([own.train])["all_accuracy"],
            "candidate recall": main["recall"],
            "calibration error, %": 100 * main["calibration_error"],
            "right at 0.9": main["sure"],
            "raw: dictionary": homonym.evaluate(dev, strings.dictionary(dev))["strong_f1"] if is_complete else None,
            "raw: list alone": own.figures([], spans=False)["strong_f1"] if is_complete else None,
            "raw: with text": own.figures(own.text(spans=False), spans=False)["strong_f1"] if is_complete else None,
        }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument(
        "--defaults", type=Path, default=stored.DEFAULTS, help="from `python -m tools.ranker --without`"
    )
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        rows = dict(
            zip(options.sets, pool.map(partial(measure, options.data, options.defaults), options.sets), strict=True)
        )
    columns = list(rows[options.sets[0]])
    known = {column: [row[column] for row in rows.values() if row[column] is not None] for column in columns}
    rows["mean"] = {column: np.mean(values) if values else None for column, values in known.items()}
    cells = [[name, *("" if value is None else f"{value:.1f}" for value in row.values())] for name, row in rows.items()]
    print_table(["", *columns], cells)


if __name__ == "__main__":
    main()
