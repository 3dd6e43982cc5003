"""Whether a name is a person's, a place's or an organisation's, where its list has no types or ones like `senator`."""

import numpy as np

from homonym.formats.locators import on_one_line
from homonym.names.finding.documents import TYPES, chances_of_types, read_documents

_DOUBT = 0.05  # in what the finder makes of a name without context
_ROUNDS = 10
_FEW = 3
_SURELY, _NEARLY_ALL = 0.7, 0.9
_PERSON = TYPES.index("person")


def guess_kinds(names: list[str], types: list[str]) -> list[int]:
    """Names of one type, or of none, tend to be of one kind: among firms, `Lockheed Martin` is one too."""
    if not names:
        return []
    reading = read_documents([{"text": on_one_line(name) or "?"} for name in names])
    bounds, group = reading.texts.bounds, np.unique(np.array(types, object), return_inverse=True)[1]
    chances = alone = chances_of_types(reading, [{}] * len(names), bounds[:-1], bounds[1:])
    for _ in range(_ROUNDS):  # expectation-maximisation of each kind's share
        shares = np.stack([np.bincount(group, column)[group] + 1 for column in chances.T], axis=1)
        chances = (alone + _DOUBT) * shares
        chances /= chances.sum(axis=1, keepdims=True)
    # Turning a firm's name round hides it, so a person needs more than the best chance.
    is_among_persons = shares[:, _PERSON] >= _NEARLY_ALL * shares.sum(axis=1)
    # Where the user gave one type to them all, a few names are enough to show it.
    persons, sizes = np.bincount(group, chances.argmax(axis=1) == _PERSON)[group], np.bincount(group)[group]
    is_among_persons |= np.array(list(map(bool, types))) & (sizes >= _FEW) & (persons >= _NEARLY_ALL * sizes)
    chances[(alone[:, _PERSON] < _SURELY) & ~is_among_persons, _PERSON] = 0
    return [1 << place for place in chances.argmax(axis=1).tolist()]
