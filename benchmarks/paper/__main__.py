"""Tables 1 to 7 of the TSRL paper, and the experiments on sharing and on its bound. A stopped run resumes."""

import dataclasses
from pathlib import Path

import homonym
from benchmarks.measure import arguments
from benchmarks.paper import groups, tables
from benchmarks.paper.figures import show
from benchmarks.paper.recipes import NAMES, paper_settings, table_rows
from benchmarks.paper.study import Study
from homonym.formats.documents import ReadOptions
from homonym.kb.build.sources import sort_sources, write_shards
from homonym.learn.settings import LINEAR, Settings
from homonym.runtime.executor import open_executor
from homonym.runtime.job import Job

_NEWS = {"aida-testb": "testb", "msnbc": "MSNBC", "aquaint": "AQUAINT", "ace2004": "ACE2004"}
_PARTS = ("tables", "groups", "sharing", "bound")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--work", type=Path, default=Path("build/paper"), help="keeps every step; delete it to start over"
    )
    parser.add_argument("--only", choices=_PARTS, action="append")
    parser.add_argument("--wiki-model", type=Path, help="a ready `full` model of the dump")
    parser.add_argument("--news-model", type=Path, help="one of the dump, aida-train and the news entities")
    parser.add_argument("--plots", type=Path, default=Path("docs/images"))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    wanted, data = options.only or _PARTS, options.data
    dump, annotated, entities = (
        data / "wiki/train.xml.bz2",
        data / "news/aida-train.jsonl.gz",
        data / "news/entities.jsonl.gz",
    )

    def full(ready: Path | None, name: str, sources: list[Path], entities: list[Path]) -> homonym.Model:
        if ready or (options.work / name).exists():
            return homonym.load(ready or options.work / name)
        return homonym.train(sources, options.work / name, entities=entities, workers=options.workers)

    with open_executor(options.workers) as executor:
        job = Job(options.work.resolve(), executor, 2 * 10**9)

        def read(name: str, sources: list[Path], entities: list[Path]) -> list[Path]:
            return write_shards(
                job.within(name, ""), sort_sources(sources, entities, None, None), ReadOptions(), None
            ).documents

        pages = read("wiki", [dump], [])
        wiki = Study(job.within("wiki", ""), pages, [data / "wiki/dev.jsonl.gz"])
        news_files = [data / f"news/{name}.jsonl.gz" for name in _NEWS]
        news = Study(job.within("news", ""), read("news", [annotated], [entities]) + pages, news_files)
        paper = paper_settings(wiki)
        lambdas = [
            [NAMES[method], f"{each.lambda_h:g}", f"{each.lambda_f:g}" * (method not in LINEAR)]
            for method, each in paper.items()
        ]
        show("Regularisers chosen on held-out pages", ["", "λ_h", "λ_f"], lambdas)

        on_wiki, on_news = {}, {}
        dev = tables.Results("wiki", wiki, wiki.tested.file == "dev", on_wiki)
        testb, *others = (tables.Results(name, news, news.tested.file == file, on_news) for file, name in _NEWS.items())
        if "tables" in wanted:
            for row, settings in table_rows(paper).items():
                on_wiki[row], on_news[row] = wiki.outcome(settings), news.outcome(settings)
            on_wiki["Tuned TSRL, noun phrases"] = wiki.outcome(dataclasses.replace(Settings(), noun_phrases=True))
            on_wiki["Tuned TSRL, profiles"] = wiki.outcome(dataclasses.replace(Settings(), profiles=1.0))
            on_wiki["`full`"] = wiki.outcome_of(full(options.wiki_model, "wiki-model", [dump], []))
            on_news["`full`"] = news.outcome_of(full(options.news_model, "news-model", [dump, annotated], [entities]))
            tables.characteristics([dev, testb], paper["tsrl"])
            tables.accuracy([dev, testb])
            tables.gaps([dev, testb])
            tables.other_news(others)
            for results in (dev, testb):
                tables.by_prior_rank(results)
            tables.transfer(dev, paper["tsrl"])
        if "groups" in wanted:
            chosen = groups.choose_groups(testb, paper["tsrl"])
            groups.equal_parameters(testb, chosen, paper)
            groups.training_cost(news, chosen, paper)
            groups.bound_terms(chosen, paper["tsrl"])
            groups.one_hop(wiki, paper["tsrl"])
        if "sharing" in wanted:
            from benchmarks.paper.sharing import compare_sharing

            compare_sharing(wiki, paper["tsrl"])
        if "bound" in wanted:
            from benchmarks.paper.synthetic import plot_excess_risk

            plot_excess_risk(options.work, options.plots / "excess-risk.png")


main()
