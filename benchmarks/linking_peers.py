"""The peers of the speed benchmarks. The first argument names a function, and the others are passed to it."""

import functools
import gzip
import json
import string
import sys
from collections import defaultdict
from pathlib import Path

WIDTH = 64
LEAST_SIMILARITY = 90
NO_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}


def match(path: str, aliases: str) -> None:
    """The floor: every whole-word occurrence of an alias, with nothing decided and nothing written."""
    from ahocorasick_rs import AhoCorasick

    automaton = AhoCorasick([f" {alias} " for alias in Path(aliases).read_text(encoding="utf-8").split("\n")])
    marks = (string.punctuation + "\n").encode()
    spaces = bytes.maketrans(marks, b" " * len(marks))
    with Path(path).open(encoding="utf-8") as lines:
        texts = (f" {json.loads(line)['text'].lower()} ".encode().translate(spaces).decode() for line in lines)
        print(sum(len(automaton.find_matches_as_indexes(text, overlapping=True)) for text in texts))


def tokenize(path: str) -> None:
    import spacy

    with Path(path).open(encoding="utf-8") as lines:
        print(sum(map(len, spacy.blank("en").tokenizer.pipe(json.loads(line)["text"] for line in lines))))


def link(path: str, gold: str) -> None:
    """The default EntityLinker over the gold file's own aliases. Its speed does not depend on its being trained."""
    import spacy
    from spacy.kb import InMemoryLookupKB
    from spacy.util import filter_spans

    senses = defaultdict(set)
    with gzip.open(gold, "rt", encoding="utf-8") as lines:
        for document in map(json.loads, lines):
            for mention in document["mentions"]:
                if mention["entity"]:
                    senses[document["text"][mention["start"] : mention["end"]]].add(mention["entity"])
    nlp = spacy.blank("en")
    kb = InMemoryLookupKB(nlp.vocab, WIDTH)
    for entity in set().union(*senses.values()):
        kb.add_entity(entity, 1, [1.0] * WIDTH)
    for alias, entities in senses.items():
        kb.add_alias(alias, list(entities), [0.99 / len(entities)] * len(entities))
    sentences, linker = nlp.add_pipe("sentencizer"), nlp.add_pipe("entity_linker")
    linker.set_kb(lambda vocab: kb)
    nlp.initialize()
    for document in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        doc = sentences(nlp.make_doc(document["text"]))
        spans = [doc.char_span(m["start"], m["end"], "X", alignment_mode="expand") for m in document["mentions"]]
        doc.ents = filter_spans([span for span in spans if span])
        print([span.kb_id_ for span in linker(doc).ents])


def ner(folder: str, entities: str, scorer: str, output: str) -> None:
    """What a programmer would write first. Each distinct name is looked up once, and the most popular namesake wins."""
    import spacy
    from rapidfuzz import fuzz, process, utils

    with gzip.open(entities, "rt", encoding="utf-8") as lines:
        records = sorted(map(json.loads, lines), key=lambda each: each.get("popularity") or 0)
    ids = {utils.default_process(n): each["id"] for each in records for n in (each["name"], *each.get("aliases", ()))}
    names = list(ids)

    @functools.cache
    def look_up(name: str) -> str | None:
        if name in ids:
            return ids[name]
        nearest = process.extractOne(name, names, scorer=getattr(fuzz, scorer), score_cutoff=LEAST_SIMILARITY)
        return nearest and ids[nearest[0]]

    texts = (path.read_bytes().decode() for path in sorted(Path(folder).iterdir()))
    with Path(output).open("w", encoding="utf-8") as stream:
        for doc in spacy.load("en_core_web_sm", enable=["ner"]).pipe(texts):
            mentions = [
                {"start": span.start_char, "end": span.end_char, "entity": look_up(utils.default_process(span.text))}
                for span in doc.ents
                if span.label_ not in NO_NAMES
            ]
            print(json.dumps({"mentions": mentions}), file=stream)


if __name__ == "__main__":
    {"tokenize": tokenize, "match": match, "link": link, "ner": ner}[sys.argv[1]](*sys.argv[2:])
