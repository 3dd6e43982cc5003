"""The new entities among results, each with the name that the index gives it. Mentions carry only its id."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from homonym.records import Document, Entity, Mention
from homonym.text.abbreviations import spell_out
from homonym.text.kinds import PERSON, kind_of

_LONGEST_NAME = 200
_AT_A_TIME = 10_000


def cluster_of(mention: Mention) -> str | None:
    return None if mention.get("entity") is not None or mention.get("cluster") is None else str(mention["cluster"])


class NewEntities:
    def __init__(self) -> None:
        self._uses = defaultdict[str, Counter[tuple[str, str, str]]](Counter)  # as written, spelled out, and the type
        self._labels: dict[str, str] = {}  # the names that people gave them

    def add(self, document: Document, mentions: Iterable[Mention]) -> None:
        """`mentions` are among the document's."""

        def written(mention: Mention) -> str:
            return " ".join(document["text"][mention["start"] : mention["end"]][:_LONGEST_NAME].split())

        if new := [(cluster, mention) for mention in mentions if (cluster := cluster_of(mention)) is not None]:
            forms = list(map(written, document["mentions"]))
            spelled = dict(zip(forms, spell_out(document, forms), strict=True))
            for cluster, mention in new:
                self._uses[cluster][(form := written(mention)), spelled[form], str(mention.get("type") or "")] += 1
                if label := mention.get("entity_name"):
                    self._labels[cluster] = str(label)

    def __iter__(self) -> Iterator[Entity]:
        clusters = iter(self._uses)
        while some := list(itertools.islice(clusters, _AT_A_TIME)):
            from homonym.names.naming import choose_names  # other output starts faster without the kernels

            entities, uses = [], Counter[tuple[int, str]]()
            for number, cluster in enumerate(some):
                forms, types = Counter[str](), Counter[str]()
                for (form, spelled, type_), count in self._uses[cluster].items():
                    forms[form] += count
                    types[type_] += count
                    uses[number, spelled or cluster] += count
                type_ = max(filter(None, types), key=types.__getitem__, default="")
                entities.append({"id": cluster, "names": [form for form, _ in forms.most_common()], "type": type_})
            persons = np.array([kind_of(entity["type"]) & PERSON != 0 for entity in entities])
            for cluster, entity, name in zip(some, entities, choose_names(uses, persons), strict=True):
                yield entity | {"name": self._labels.get(cluster, name)}

    def names(self) -> dict[str | None, str]:
        """By `cluster_of`."""
        return {entity["id"]: entity["name"] for entity in self}
