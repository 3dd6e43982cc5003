"""Linking on the wiki sample, as whole processes, beside its peers."""

import itertools
import json
import statistics
import sys
import tempfile
from pathlib import Path

import homonym
from benchmarks.linking_stages import shares
from benchmarks.measure import HOMONYM, arguments, print_table, run
from homonym.example import WIKI
from homonym.storage.packing import whole

ARTICLES = 1500  # of the dump, after the dev articles. No text is repeated, since spaCy caches what it has seen.
ROUNDS = 3
PEERS = [sys.executable, "-m", "benchmarks.linking_peers"]
SENTENCE = "Mercury is the planet closest to the Sun."


def write_texts(path: Path, documents: list[dict]) -> Path:
    path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
    return path


def write_aliases(path: Path, model: Path) -> Path:
    """As the model spells them: in lower case, without accents or punctuation."""
    bounds, letters = map(whole, homonym.load(model)._lexicon.trained.spelling.aliases)
    text = "".join(map(chr, letters.tolist()))
    aliases = {text[start:stop].strip() for start, stop in itertools.pairwise(bounds.tolist())} - {""}
    path.write_text("\n".join(sorted(aliases)), encoding="utf-8", errors="replace")
    return path


def median_seconds(command: list[object], runs: int = 7) -> float:
    return statistics.median(run(command).seconds for _ in range(runs))


def rates_on(texts: Path, tokens: int, models: Path) -> dict[str, float]:
    commands = {"spaCy's blank tokenizer": [*PEERS, "tokenize", texts]}
    for method in ("tsrl", "full"):
        output = ["-o", texts.with_name("out.jsonl"), "--workers", 1]
        commands[f"`{method}`"] = [*HOMONYM, "link", models / method, texts, *output]
    rounds = [{name: run(each, one_core=True).seconds for name, each in commands.items()} for _ in range(ROUNDS)]
    return {name: tokens / statistics.median(each[name] for each in rounds) for name in commands}


def count_tokens(documents: list[dict]) -> list[int]:
    import spacy

    return [len(doc) for doc in spacy.blank("en").tokenizer.pipe(each["text"] for each in documents)]


def linking_news(news: Path, models: Path, scratch: Path) -> None:
    """A small corpus that repeats its names and words."""
    stories = [{"text": each["text"]} for each in homonym.read(news)]
    rates = rates_on(write_texts(scratch / "news.jsonl", stories), tokens := sum(count_tokens(stories)), models)
    peer = rates["spaCy's blank tokenizer"]
    print()
    print_table(
        [f"{tokens:,} tokens of news, one core", "tokens/s", "times the tokenizer"],
        [[name, f"{rate:,.0f}", f"{rate / peer:.3g}"] for name, rate in rates.items()],
    )


def linking(dump: Path, dev: Path, models: Path, scratch: Path) -> None:
    articles = [*homonym.read(dev), *itertools.islice(homonym.read(dump), ARTICLES)]
    texts = write_texts(scratch / "raw.jsonl", [{"text": article["text"]} for article in articles])
    tokens = sum(lengths := count_tokens(articles))
    rates = rates_on(texts, tokens, models)
    # The linker is so slow that it gets a few articles; its start-up, measured on none, is left out in its favour.
    few, none = write_texts(scratch / "few.jsonl", articles[:12]), write_texts(scratch / "none.jsonl", [])
    seconds = [run([*PEERS, "link", path, dev], one_core=True).seconds for path in (few, none)]
    linker = rates["spaCy's EntityLinker, spans given"] = sum(lengths[:12]) / (seconds[0] - seconds[1])
    # So is that of the floor, which includes building its automaton.
    aliases = write_aliases(scratch / "aliases", models / "full")
    seconds = [median_seconds([*PEERS, "match", path, aliases], ROUNDS) for path in (texts, none)]
    rates["Aho-Corasick, matching alone"] = tokens / (seconds[0] - seconds[1])
    peer = rates["spaCy's blank tokenizer"]
    print_table(
        [f"{tokens:,} tokens of raw text, one core", "tokens/s", "times the tokenizer", "times the EntityLinker"],
        [[name, f"{rate:,.0f}", f"{rate / peer:.3g}", f"{rate / linker:,.0f}"] for name, rate in rates.items()],
    )
    print()
    print_table(["stage of `full`", "%"], [[k, f"{v:.0f}"] for k, v in shares(models / "full", texts).items()])


def cold_start(models: Path) -> None:
    peer = median_seconds([sys.executable, "-c", "import numba"])
    times = {f"`{m}`": median_seconds([*HOMONYM, "link", models / m, "--text", SENTENCE]) for m in ("tsrl", "full")}
    print()
    print_table(
        ["one sentence, new process", "seconds", "times `import numba`"],
        [
            [name, f"{seconds:.2f}", f"{seconds / peer:.1f}"]
            for name, seconds in ({"import numba": peer} | times).items()
        ],
    )


def first_demo(scratch: Path, release: Path | None) -> None:
    rows = []
    for name, source in ({"now": None} | ({"the first release": release / "src"} if release else {})).items():
        variables = [f"NUMBA_CACHE_DIR={scratch / name}", *([f"PYTHONPATH={source}"] if source else [])]
        rows.append([name, *(f"{run(['env', *variables, *HOMONYM, 'demo']).seconds:.1f}" for _ in range(2))])
    print()
    print_table(["`homonym demo`, seconds", "first run, compiling", "later runs"], rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--models", type=Path, help="keep the models in this folder, and use those that it has")
    parser.add_argument("--release", type=Path, help="a checkout of the first release, to time its demo too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        models = options.models or scratch
        for method in ("tsrl", "full"):  # compile the kernels
            run([*HOMONYM, "train", WIKI, "-o", scratch / "example", "--method", method])
            run([*HOMONYM, "link", scratch / "example", "--text", "Vellin won."])
            if not (models / method).exists():
                run([*HOMONYM, "train", options.data / "wiki/train.xml.bz2", "-o", models / method, "--method", method])
        linking(options.data / "wiki" / "train.xml.bz2", options.data / "wiki" / "dev.jsonl.gz", models, scratch)
        linking_news(options.data / "news/aida-train.jsonl.gz", models, scratch)
        cold_start(models)
        first_demo(scratch, options.release)


if __name__ == "__main__":
    main()
