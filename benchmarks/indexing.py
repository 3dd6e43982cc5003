"""Time and peak memory of `index` and `graph`, beside the scripts that a user would write with pandas and networkx.

The results are invented: documents of five mentions, of a tenth as many persons as there are mentions, by Zipf's law.

    python -m benchmarks.indexing [--mentions N]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import HOMONYM, print_table, run

_PER_DOCUMENT = 5
_PANDAS = """
import json, sys, pandas
rows = [m | {"document": d["id"]} for d in map(json.loads, open(sys.argv[1])) for m in d["mentions"]]
joined = lambda cells: " | ".join(dict.fromkeys(cells))
pandas.DataFrame(rows).groupby("entity").agg(
    name=("entity_name", "first"), mentions=("text", "size"), variants=("text", joined), found_in=("document", joined)
).sort_values("name").to_csv(sys.argv[2])
"""
_NETWORKX = """
import collections, itertools, json, sys, networkx
pairs = collections.Counter()
for document in map(json.loads, open(sys.argv[1])):
    pairs.update(itertools.combinations(sorted({m["entity"] for m in document["mentions"]}), 2))
graph = networkx.Graph()
graph.add_weighted_edges_from((*pair, weight) for pair, weight in pairs.items())
networkx.write_gexf(graph, sys.argv[2])
"""


def invent(path: Path, mentions: int) -> None:
    persons = (mentions // 10) ** np.random.default_rng(0).random((mentions // _PER_DOCUMENT, _PER_DOCUMENT))
    with path.open("w", encoding="utf-8") as stream:
        for number, row in enumerate(persons.astype(int)):
            text, found = "", []
            for person in row:
                name = "Orsa " + "".join("bdgklmnrst"[int(digit)] + "a" for digit in str(person)).title()
                span = {"start": len(text), "end": len(text + name), "text": name}
                found.append(span | {"entity": f"p{person}", "entity_name": name, "type": "person"})
                text += f"{name} was there. "
            print(json.dumps({"id": f"letter-{number}", "text": text, "mentions": found}), file=stream)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mentions", type=int, default=1_000_000)
    mentions, rows = parser.parse_args().mentions, []
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.jsonl")
        invent(results, mentions)
        for command, suffix, peer, script in (
            ("index", "csv", "pandas", _PANDAS),
            ("graph", "gexf", "networkx", _NETWORKX),
        ):
            output = Path(folder, f"output.{suffix}")
            own = run([*HOMONYM, command, results, "-o", output])
            other = run([sys.executable, "-c", script, results, output])
            time = f"{own.seconds:.0f} s, {own.seconds / other.seconds:.1f} × {peer}"
            memory = f"{own.megabytes:.0f} MB, {own.megabytes / other.megabytes:.2f} × {peer}"
            rows.append([f"`{command}`", f"{mentions:,}", time, memory])
    print_table(["command", "mentions", "time", "peak memory"], rows)


if __name__ == "__main__":
    main()
