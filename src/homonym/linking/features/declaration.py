"""How the ranker's features are declared. Each file of features has its declarations and the `measure` for them."""

from typing import Any

from numpy.typing import NDArray

from homonym.learn.features import Feature

# The reasons that an explanation groups features under.
PRIOR, CLASSIFIER, NAME_MATCH, CONTEXT = "prior", "context classifier", "name match", "context words"
POPULARITY, GIVEN_ORDER, EARLIER_NAME = "popularity", "given order", "fuller name"
COHERENCE, REPEATS, UNKNOWN = "other entities", "other mentions", "unknown entity"
LIFE_DATES, KIND, COLLECTION, NEARBY = "life dates", "type", "collection", "places nearby"
MEANING, DESCRIPTION = "meaning", "description"

Columns = dict[str, NDArray[Any]]  # by the features' names


def declare(reason: str, **features: tuple[int, str]) -> list[Feature]:
    """Each keyword is a feature's name, with its expected sign and its meaning."""
    return [Feature(name, sign, meaning, reason) for name, (sign, meaning) in features.items()]
