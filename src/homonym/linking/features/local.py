"""The local features: what speaks for each candidate of a mention, before the other mentions are considered."""

from homonym.linking.features import (
    aligned,
    collection,
    context,
    entity,
    facts,
    mention,
    outcome,
    prior,
    spelling,
    words,
)
from homonym.linking.features.scene import Scene

# In the order of measuring: a file may read the features of those before it.
_OF_ROWS = (outcome, prior, spelling, context, entity)
_WITH_NAMES = (aligned, facts, collection)  # these need the tables that a model of format 1 lacks
LOCAL = [feature for topic in (mention, *_OF_ROWS, words, *_WITH_NAMES) for feature in topic.FEATURES]


def measure_local(scene: Scene) -> None:
    has_names = scene.lexicon.has_names
    scene.of_mentions = mention.measure(scene) | (words.measure(scene) if has_names else {})
    for topic in _OF_ROWS + _WITH_NAMES * has_names:
        scene.of_rows |= topic.measure(scene)
