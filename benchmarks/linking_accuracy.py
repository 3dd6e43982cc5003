"""The accuracy of linking and resolving, with the same defaults on every data set."""

import json
import tempfile
import warnings
from pathlib import Path

import homonym
from benchmarks.measure import arguments, blind, print_table

WIKI, AIDA, NEWS = "wiki/train.xml.bz2", "news/aida-train.jsonl.gz", "news/entities.jsonl.gz"
SAMPLES = ("ukwiki", "jawiki")

# The method, sources and entity files of each model.
MODELS = {
    "prior": ("prior", [WIKI], []),
    "tsrl": ("tsrl", [WIKI], []),
    "full": ("full", [WIKI], []),
    "news": ("full", [WIKI, AIDA], [NEWS]),
    "aida": ("full", [AIDA], [NEWS]),
    "names": ("full", [], ["disease/entities.jsonl.gz"]),
    "disease": ("full", ["disease/train.jsonl.gz"], ["disease/entities.jsonl.gz"]),
    "partial": ("full", ["disease/train-partial.jsonl.gz"], ["disease/entities-partial.jsonl.gz"]),
} | {
    f"{wiki}-{method}": (method, [f"wiki/{wiki}-train.xml.xz"], []) for wiki in SAMPLES for method in ("prior", "full")
}


def train(name: str, data: Path, folder: Path) -> homonym.Model:
    method, sources, entities = MODELS[name]
    return homonym.train([data / s for s in sources], folder, entities=[data / e for e in entities], method=method)


class Bench:
    def __init__(self, data: Path, models: Path, scratch: Path) -> None:
        self.data, self.models, self.scratch = data, models, scratch

    def model(self, name: str) -> homonym.Model:
        folder = self.models / name
        return homonym.load(folder) if folder.exists() else train(name, self.data, folder)

    def run_sample(self, wiki: str, method: str) -> dict:
        """All links of the held-out pages are given as spans, and those whose targets the model has are scored."""
        model, gold, out = self.model(f"{wiki}-{method}"), self.scratch / "gold.jsonl", self.scratch / "out.jsonl"
        with gold.open("w", encoding="utf-8") as stream:
            for document in homonym.read(self.data / f"wiki/{wiki}-heldout.xml.xz"):
                for mention in document["mentions"]:
                    if not model.entity(mention["entity"]):
                        del mention["entity"]
                print(json.dumps(document), file=stream)
        homonym.link(model, blind(gold, self.scratch / "blind.jsonl"), out)
        figures = homonym.evaluate(gold, out, model=model)
        return {"links": figures["mentions"], f"`{method}`": figures["accuracy"]["in_kb"]}

    def run(self, name: str, file: str, verb=homonym.link, threshold: float | None = None, **given: bool) -> dict:
        model, gold, out = self.model(name), self.data / f"{file}.jsonl.gz", self.scratch / "out.jsonl"
        verb(model, blind(gold, self.scratch / "blind.jsonl", **given), out, threshold=threshold)
        figures = homonym.evaluate(gold, out)
        if verb is homonym.resolve:
            figures["nil_b3"] = homonym.evaluate(gold, out, nil=True)["b3_f1"]
        return figures | figures["accuracy"]


def table(title: str, columns: list[str], rows: dict[str, dict]) -> None:
    print_table(
        [title, *columns], [[name, *(figures.get(key, "") for key in columns)] for name, figures in rows.items()]
    )
    print()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--models", type=Path, help="keep the models in this folder, and use those that it has")
    parser.add_argument("--samples", action="store_true", help="only the Ukrainian and Japanese samples")
    options = parser.parse_args()
    warnings.simplefilter("ignore", homonym.HomonymWarning)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.data, options.models or Path(scratch), Path(scratch))
        samples = {wiki: bench.run_sample(wiki, "prior") | bench.run_sample(wiki, "full") for wiki in SAMPLES}
        table("held-out pages", ["links", "`prior`", "`full`"], samples)
        if options.samples:
            return

        run = bench.run
        overall = ["nil_f1", "all_accuracy", "calibration_error"]
        wiki = {f"`{method}`": run(method, "wiki/dev") for method in ("prior", "tsrl")}
        wiki["`full`, by `resolve`"] = run("full", "wiki/dev", homonym.resolve)
        wiki |= {f"`full --threshold {t}`": run("full", "wiki/dev", threshold=t) for t in (0.2, 0.8)}
        table("wiki dev", ["ambiguous", "plain", "new_alias", *overall, "nil_b3"], wiki)

        files = ("aida-testa", "aida-testb", "msnbc", "aquaint", "ace2004")
        news = {f"{file}, candidates given": run("news", f"news/{file}") for file in files}
        news["aida-testb, spans given"] = run("news", "news/aida-testb", candidates=False)
        news["aida-testb, raw text"] = run("news", "news/aida-testb", mentions=False)
        table("news", ["in_kb", "in_kb_f1", "strong_f1"], news)

        disease = {
            "the entity file alone": run("names", "disease/dev"),
            "with annotations": run("disease", "disease/dev"),
            "with annotations, raw text": run("disease", "disease/dev", mentions=False),
            "a partial KB, by `resolve`": run("partial", "disease/dev-partial", homonym.resolve),
        }
        table("disease dev", ["strong_f1", *overall, "nil_b3"], disease)


if __name__ == "__main__":
    main()
