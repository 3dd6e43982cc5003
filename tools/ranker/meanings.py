"""What the units for an encoder are fitted on: lists where meaning decides, and others where it must do no harm."""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from random import Random

import homonym
from homonym.text.names import without_qualifier
from tools.ranker.invented import invented_trial
from tools.ranker.trials import Situation, Trial, bare, labelled, list_trial, real_trials, text_of, without_labels

_SITUATIONS = (Situation(), Situation("spans", missing=0.25), Situation("labels", is_new=True, missing=0.08))
_SETS = ("lgl", "schnitzler", "darwin-surnames", "mitford", "fair", "esco-de", "bsnlp-pl", "hipe-de")
_STRANGERS, _MENTIONS = 3000, 2500  # a trial is cut down to so many, since encoding is slow


def meaning_trials(data: Path) -> dict[str, list[Callable[[], Trial]]]:
    """By source, the slowest first."""
    disease = "disease", data / "disease/entities.jsonl.gz", data / "disease/train.jsonl.gz"
    situations = (*_SITUATIONS, Situation("labels", is_new=True))
    trials = {"disease": [functools.partial(list_trial, *disease, each) for each in situations]}
    trials["disease"] += [functools.partial(_short_list, trials["disease"][0], number) for number in range(6)]
    dump = data / "wiki/train.xml.bz2"
    trials["wiki senses"] = [functools.partial(_senses, dump, number) for number in range(6)]
    trials["wiki titles"] = [functools.partial(_titles, dump, number) for number in range(10)]
    trials["wiki siblings"] = [functools.partial(_siblings, dump, number) for number in range(8)]
    files = {name: (f"own/{name}/entities", f"own/{name}/train") for name in _SETS}
    for name, pair in ({"aida": ("news/entities", "news/aida-train")} | files).items():
        paths = [data / f"{each}.jsonl.gz" for each in pair]
        trials[name] = [functools.partial(_cut, functools.partial(list_trial, name, *paths, s)) for s in _SITUATIONS]
    watch_lists = real_trials(data, Path())["aida with watch lists"][::3]
    trials["aida with watch lists"] = [functools.partial(_cut, make) for make in watch_lists]
    trials["invented"] = [functools.partial(invented_trial, data, number) for number in range(150)]
    return trials


def _first_documents(documents: list[dict]) -> list[dict]:
    counts = itertools.accumulate((len(each["mentions"]) for each in documents), initial=0)
    return [each for each, before in zip(documents, counts, strict=False) if before < _MENTIONS]


def _cut(make: Callable[[], Trial]) -> Trial:
    """Every entity stays that is meant, or that a mention of the gold documents could name."""
    trial = make()
    gold, known = _first_documents(trial.gold), trial.known
    known = known[: len(gold)] if len(known) == len(trial.gold) else known
    meant = {m.get("entity") for each in (*gold, *known) for m in each.get("mentions", ())}
    names = {text_of(each, m) for each in gold for m in each["mentions"]}

    def stays(entity: dict) -> bool:
        own = [name.lower() for name in (entity["name"], *entity.get("aliases", ()))]
        is_named = not names.isdisjoint([*own, *re.findall(r"\w+", own[0])])
        return entity["id"] in meant or is_named or Random(entity["id"]).random() * len(trial.entities) < _STRANGERS

    return Trial(list(filter(stays, trial.entities)), known, gold)


def _short_list(make: Callable[[], Trial], number: int) -> Trial:
    """Main names alone, as a user would type them."""
    trial, random = make(), Random(number)
    meant = {m["entity"] for each in trial.gold for m in each["mentions"]}
    share, others = ((0.05, 0), (0.3, 0.01), (0.9, 0.1))[number % 3]
    entities = [bare(each) for each in trial.entities if random.random() < (share if each["id"] in meant else others)]
    ids = {each["id"] for each in entities}
    gold = labelled(random.sample(trial.gold, 300), ids)
    if number > 2:  # the user marks mostly what the list is about
        gold = [
            each | {"mentions": [m for m in each["mentions"] if m["entity"] or random.random() < 0.1]} for each in gold
        ]
    return Trial(entities, without_labels(gold) * (number % 2), gold)


@functools.cache
def _pages(dump: Path) -> list[dict]:
    return [each for each in homonym.read(dump) if each["mentions"]]


def _titles(dump: Path, number: int) -> Trial:
    """A list of titles, and links whose text is another wording."""
    random, size = Random(number), (8, 40, 200, 1000, 3000)[number % 5]
    uses = [
        (page, m)
        for page in _pages(dump)
        for m in page["mentions"]
        if text_of(page, m) != m["entity"].lower() and (number < 5 or page["text"][m["start"]].islower())
    ]
    counts = Counter(m["entity"] for _, m in uses)
    listed = set(random.sample(sorted(title for title, count in counts.items() if count > 2), min(size, 1500)))
    listed |= set(random.sample(sorted(counts), max(size - len(listed), 0)))
    inside = [use for use in uses if use[1]["entity"] in listed]
    chosen = random.sample(inside, min(len(inside), 900))
    chosen += random.sample(uses, int(len(chosen) * random.uniform(0.15, 0.7)))
    return Trial(
        [{"id": each, "name": each} for each in sorted(listed)], [], labelled([_around(*use) for use in chosen], listed)
    )


def _siblings(dump: Path, number: int) -> Trial:
    """Some of the best known titles. The others are like them, as `Iran` is like `Iraq`, and are mentioned too."""
    random, uses = Random(number), defaultdict(list)
    for page in _pages(dump):
        for mention in page["mentions"]:
            uses[mention["entity"]].append((page, mention))
    # Of titles that start alike, the lesser are mostly redirects.
    titles = sorted((title for title in uses if title[:1].isalpha()), key=lambda title: len(uses[title]))
    known = {tuple(word[:4] for word in title.lower().split()): title for title in titles[-(400, 2500)[number % 2] :]}
    share = (0.08, 0.4)[number // 2 % 2]
    listed, chosen = {title for title in known.values() if random.random() < share}, []
    for title in known.values():
        others = [use for use in uses[title] if title not in listed or text_of(*use) != title.lower()]
        chosen += random.sample(others, min(len(others), 2 if title in listed else 1))
    gold = labelled([_around(*use) for use in random.sample(chosen, min(len(chosen), 1200))], listed)
    return Trial([{"id": each, "name": each} for each in sorted(listed)], without_labels(gold) * (number > 5), gold)


def _senses(dump: Path, number: int) -> Trial:
    """Words with several senses. Each sense has a sentence that uses it or, where the dump has one, a definition."""
    random, uses = Random(number), defaultdict(lambda: defaultdict(list))
    for page in _pages(dump):
        for mention in page["mentions"]:
            if len((sentence := _around(page, mention))["text"]) > 70:
                uses[text_of(page, mention)][mention["entity"]].append(sentence)
    openings = {page["id"]: page["text"][:300] for page in _pages(dump)}
    entities, gold = [], []
    for word, senses in uses.items():
        # Other titles are often redirects to these, or senses that a sentence cannot tell apart.
        titles = [title for title in senses if without_qualifier(title).lower() == word and len(senses[title]) > 1]
        titles = [title for title in titles if title in openings or title.lower() != word]
        if len(titles) < 2 or not word.isalpha() or len(word) < 3:
            continue
        for title in random.sample(titles, min(len(titles), 5)):
            example, *others = random.sample(senses[title], min(len(senses[title]), 5))
            sense = f"{word}: {title}" if random.random() > 0.04 else None
            if sense:
                description = openings[title] if title in openings and number % 3 == 2 else example["text"]
                entities.append({"id": sense, "name": word, "description": description})
            gold += [each | {"mentions": [each["mentions"][0] | {"entity": sense}]} for each in others]
    gold = random.sample(gold, min(len(gold), 900))
    if number % 2:
        gold = [
            each | {"text": each["text"].lower()} for each in gold if len(each["text"].lower()) == len(each["text"])
        ]
    return Trial(entities, without_labels(gold) * (number > 3), gold)


def _around(page: dict, mention: dict) -> dict:
    """The mention's sentence, as a document."""
    text, start, end = page["text"], mention["start"], mention["end"]
    low = max(start - 200, *(text.rfind(each, 0, start) + len(each) for each in (". ", "\n")), 0)
    high = min(end + 200, *(found + 1 for each in (". ", "\n") if (found := text.find(each, end)) >= 0), len(text))
    low = min(low, start)
    return {"text": text[low:high], "mentions": [{"start": start - low, "end": end - low, "entity": mention["entity"]}]}
