"""Decisions in `match`, where a name is a table's cell and has no text around it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import UNSET

from homonym.formats.rejects import warn
from homonym.model.model import Model
from homonym.reviewing.identities import Identities
from homonym.reviewing.rules import ABSENT, Rules, Ruling, fold
from homonym.reviewing.runs import unknown_entities

Answer = tuple[object, ...]  # an id, its name and a score


class RowDecisions:
    def __init__(self, rules: Rules, model: Model | None, threshold: float) -> None:
        rules.problems += unknown_entities(rules, model) if model else []
        if unused := [
            each for each in rules.decisions if each.mentions and not any(span.text for span in each.mentions)
        ]:
            warn(
                f"{unused[0].place}: a table has no documents, so this decision is not used, nor any other without a "
                '"text". Decide by "name".'
            )
        rules.problems = [each for each in rules.problems if each.kind != ABSENT]
        rules.report()
        self._rules, self._identities, self._threshold = rules, Identities(model._lexicon if model else None), threshold
        self._votes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for span, ruling in rules.orphans:
            if ruling.target is not UNSET:
                self._votes[fold(span.text or "")][ruling.target] += 1

    def answer(self, name: str, found: Sequence[object]) -> Answer:
        """A decided name holds. Mentions of it that were all decided alike outweigh any less sure match."""
        if ruling := self._ruling(name):
            return self._described(ruling.target, name, 1.0) if isinstance(ruling.target, str) else (None, None, 1.0)
        id_, label, score = found
        if len(votes := self._votes.get(fold(name), Counter())) == 1:
            ((said, count),) = votes.items()
            sure = round((count + 1) / (count + 2), 4)
            if sure >= self._threshold and (id_ is None or not isinstance(score, float) or score < sure):
                return (None, None, sure) if said is None else self._described(said, name, sure)
        if isinstance(id_, str) and (id_ in self._rules.merged or id_ in self._rules.descriptions):
            return self._described(self._rules.follow(id_), label, score)
        return tuple(found)

    def adopt(self, groups: Mapping[str, Sequence[object]]) -> dict[str, Answer]:
        """Without a model: a group of duplicates takes the entity that one of its names was given, if only one was."""
        answers = {name: self.answer(name, found) for name, found in groups.items()}
        given: dict[object, dict[object, object]] = defaultdict(dict)
        for name, (id_, label, _) in answers.items():
            if id_ is not None and (id_ != groups[name][0] or self._ruling(name)):
                given[groups[name][0]].setdefault(id_, label)
        for name, (id_, _, score) in answers.items():
            if id_ == groups[name][0] and len(given.get(id_, ())) == 1:
                answers[name] = (*next(iter(given[id_].items())), score)
        return answers

    def _ruling(self, name: str) -> Ruling | None:
        ruling = self._rules.names.get(fold(name))
        return None if ruling and ruling.is_name and ruling.target is UNSET else ruling

    def _described(self, id_: str, name: object, score: object) -> Answer:
        keys = self._identities.keys(self._identities.number(id_), self._rules)
        return keys["entity"] or keys["cluster"], keys.get("entity_name", name), score
