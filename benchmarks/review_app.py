"""The time from an answer to the next question, and until the whole collection has followed, through HTTP.

python -m benchmarks.review_app DATA [--set schnitzler] [--mentions 100000] [--answers 40]

The set's documents are repeated up to that many mentions, and linked from the list alone. The peer is what a tool
without review does after a correction: it links the collection again.
"""

import itertools
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import psutil

import homonym
from benchmarks.measure import HOMONYM, arguments, blind, print_table, run


def write_collection(gold, mentions, path):
    """Returns the right answer for each place."""
    right = {}
    with path.open("w", encoding="utf-8") as stream:
        for number, document in enumerate(itertools.cycle(homonym.read(gold))):
            print(json.dumps(document | {"id": str(number), "text": f"{document['text']}\n{number}"}), file=stream)
            right |= {(str(number), m["start"], m["end"]): m.get("entity") for m in document["mentions"]}
            if len(right) >= mentions:
                return right


def review(client, right, answers):
    """The seconds of each step. Half of the answers come at once, while the last one is still being applied."""

    def get(route, **values):
        return client.get(f"/api/{route}", params=values).raise_for_status().json()

    def timed(step, route, started=None, **values):
        started = started or time.perf_counter()
        reply = get(route, **values)
        seconds.setdefault(step, []).append(time.perf_counter() - started)
        return reply

    seconds, shown = {}, get("question")
    for number in range(answers):
        place = {key: shown["question"][key] for key in ("document", "start", "end")}
        decision, is_hasty = place | {"entity": right[tuple(place.values())], "asked": True}, number % 2
        started = time.perf_counter()
        client.post("/api/decide", json={"decision": decision, "seen": shown["version"]}).raise_for_status()
        shown = timed("answer to next question" + ", with no pause before" * is_hasty, "question", started)
        if is_hasty:
            timed("answer until the collection has followed", "progress", started)
            timed("then the list of entities", "entities")
            timed("then a document", "document", id=place["document"])
    return seconds


def main():
    parser = arguments(__doc__)
    parser.add_argument("--set", default="schnitzler")
    parser.add_argument("--mentions", type=int, default=100_000)
    parser.add_argument("--answers", type=int, default=40)
    asked = parser.parse_args()
    folder = asked.data / "own" / asked.set
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        model = homonym.train([], scratch / "model", entities=folder / "entities.jsonl.gz").folder
        right = write_collection(folder / "train.jsonl.gz", asked.mentions, scratch / "gold.jsonl")
        documents = blind(scratch / "gold.jsonl", scratch / "documents.jsonl")
        relinking = run([*HOMONYM, "link", model, documents]).seconds
        command = [*HOMONYM, "review", model, documents, "--decisions", scratch / "decisions.jsonl", "--port", "0"]
        started = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(filter(None, (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)))[0]
                seconds = {"start": [time.perf_counter() - started]}
                with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                    seconds |= review(client, right, asked.answers)
                megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
            finally:
                server.kill()
    print(f"{len(right):,} mentions; the server holds {megabytes:,.0f} MB; linking again takes {relinking:.1f} s\n")
    rows = (
        [step, f"{np.median(each) * 1e3:,.0f}", f"{max(each) * 1e3:,.0f}", f"{np.median(each) / relinking:.2g}"]
        for step, each in seconds.items()
    )
    print_table(["step", "median, ms", "longest, ms", "median ÷ linking again"], rows)


if __name__ == "__main__":
    main()
