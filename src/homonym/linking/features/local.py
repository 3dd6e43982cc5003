"""The local features: what speaks for each candidate of a mention, before the other mentions are considered."""

from homonym.linking.features import context, entity, mention, outcome, prior, spelling
from homonym.linking.features.scene import Scene

# In the order of measuring: a file may read the features of those before it.
_OF_ROWS = (outcome, prior, spelling, context, entity)
LOCAL = [feature for topic in (mention, *_OF_ROWS) for feature in topic.FEATURES]


def measure_local(scene: Scene) -> None:
    scene.of_mentions = mention.measure(scene)
    for topic in _OF_ROWS:
        scene.of_rows |= topic.measure(scene)
