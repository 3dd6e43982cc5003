"""The rows of the tables: each method under the paper's recipe, with searched regularisers, and as tuned."""

import dataclasses

from benchmarks.paper.study import Study, label, remember
from homonym.kb.build.aliases import build_aliases
from homonym.kb.corpus import Fold
from homonym.learn.settings import Settings, choose_settings
from homonym.learn.training.build import Build
from homonym.learn.training.tune import hold_out, search_grid
from homonym.learn.training.weights import read_material

NAMES = {"pac": "PAC", "signhash": "MTL-SH", "mtrl": "MTRL", "tsrl": "TSRL"}
_JUDGED_ALIASES = 1000


def paper_settings(wiki: Study) -> dict[str, Settings]:
    """By method, on gold mentions alone. Held-out pages of the dump choose the regularisers."""
    job = wiki.job.within("tuning", "")
    build = Build(choose_settings("tsrl", "paper", {"definitions": 0}), False, fold=Fold(0, (0.15, 0.15), 0))

    def search(settings: Settings) -> list[float]:
        parts = build_aliases(job, wiki.shards, wiki.catalogue, build.counting)
        material = read_material(job, wiki.shards, parts, build)
        trial = hold_out(job, wiki.shards, parts, material, build, _JUDGED_ALIASES)
        alike = dataclasses.replace(settings, candidates=build.settings.candidates, features=build.settings.features)
        best = search_grid(job.within(label(settings), ""), material, parts, Build(alike, False), trial)
        return [best.lambda_h, best.lambda_f]

    chosen = {}
    for method in NAMES:
        settings = choose_settings(method, "paper", {"definitions": 0})
        first, second = remember(job.folder, label(settings), lambda settings=settings: search(settings))
        chosen[method] = dataclasses.replace(settings, lambda_h=first, lambda_f=second)
    return chosen


def table_rows(paper: dict[str, Settings]) -> dict[str, Settings | None]:
    tuned = Settings()
    softmax = {name: getattr(tuned, name) for name in ("loss", "margin", "rate", "averaging", "titles")}
    return {
        "Prior": None,
        **{f"{NAMES[method]}, gold mentions": settings for method, settings in paper.items()},
        "TSRL, gold + definitions": dataclasses.replace(paper["tsrl"], definitions=1.0),
        **{f"Tuned {name}": choose_settings(method) for method, name in NAMES.items()},
        "Tuned PAC, TSRL's loss": choose_settings("pac", "tuned", softmax),
    }
