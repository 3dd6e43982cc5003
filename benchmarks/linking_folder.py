"""A list and a folder of text files, from start to finish, beside spaCy's NER with RapidFuzz. Each gets one core.

The peer needs spaCy's model `en_core_web_sm`.
"""

import json
import sys
import tempfile
from pathlib import Path

import homonym
from benchmarks.measure import HOMONYM, arguments, print_table, run

SETS = ("mitford", "fair", "lgl")  # the English collections that mark every name
SCORERS = ("WRatio", "ratio")  # RapidFuzz's default, and its fastest


def measure(entities: Path, dev: Path, others: list[dict], scratch: Path) -> list[object]:
    """The `others` fill the folder, and are not scored."""
    gold, folder, out = list(homonym.read(dev)), scratch / "documents", scratch / "out.jsonl"
    folder.mkdir()
    for number, document in enumerate(gold + others):
        (folder / f"{number:05}.txt").write_text(document["text"], encoding="utf-8", newline="")

    def f1() -> str:
        linked = map(json.loads, out.read_text(encoding="utf-8").splitlines())
        answers = [each | {"mentions": found["mentions"]} for each, found in zip(gold, linked, strict=not others)]
        return f"{homonym.evaluate(gold, answers)['strong_f1']:.1f}"

    training = run([*HOMONYM, "train", "--entities", entities, "-o", scratch / "model"], one_core=True).seconds
    seconds = training + run([*HOMONYM, "link", scratch / "model", folder, "-o", out], one_core=True).seconds
    row = [f"{seconds:.1f} ({training:.1f})", f1()]
    for scorer in SCORERS:
        peer = run(
            [sys.executable, "-m", "benchmarks.linking_peers", "ner", folder, entities, scorer, out], one_core=True
        )
        row += [f"{peer.seconds / seconds:.1f}", f1()]
    return [sum(len(each["text"].split()) for each in gold + others), *row]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    options, rows = parser.parse_args(), []
    run([*HOMONYM, "demo"])  # compile the kernels
    articles = list(homonym.read(options.data / "wiki/dev.jsonl.gz"))
    for name, others in [*((name, []) for name in options.sets), (options.sets[0], articles)]:
        with tempfile.TemporaryDirectory() as scratch:
            files = (options.data / f"own/{name}/{each}.jsonl.gz" for each in ("entities", "dev"))
            rows.append([name + ", among wiki articles" * bool(others), *measure(*files, others, Path(scratch))])
    peers = [each for scorer in SCORERS for each in (f"`{scorer}`: times as long", "F1")]
    print_table(["dev", "words", "homonym: seconds (training)", "F1", *peers], rows)


if __name__ == "__main__":
    main()
