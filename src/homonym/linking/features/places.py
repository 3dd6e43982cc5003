"""How near a candidate lies to the other likely places of its document."""

import math

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Longs, kernel
from homonym.linking.features.agreement import Votes
from homonym.storage.tables import Ragged

SCALES = {"town": 40, "province": 300, "continent": 2000}  # kilometres
_EARTH = 6371.0
_REACH = 30  # votes on each side of the name's own, which keeps the time linear


def nearness(position: Floats, votes: Votes, asked: Ragged) -> Floats:
    """For each scale and each place that a name asks about, the other names' votes, each fading with its distance."""
    lat, lon = np.radians(position.astype(np.float64)).T
    points = _EARTH * np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    found = np.zeros((len(SCALES), len(asked.values)), np.float32)
    _nearness(points, votes, asked, np.array(list(SCALES.values())), found)
    return found


@kernel
def _nearness(points: Doubles, votes: Votes, asked: Ragged, scales: Longs, found: Floats) -> None:
    for document in range(len(votes.documents) - 1):
        low, high = votes.documents[document], votes.documents[document + 1]
        for name in range(low, high):
            own, after = votes.names[name], votes.names[name + 1]
            for vote in range(max(own - _REACH, votes.names[low]), min(after + _REACH, votes.names[high])):
                there = points[votes.profile[vote]]
                if own <= vote < after or math.isnan(there[0]):
                    continue
                for i in range(asked.bounds[name], asked.bounds[name + 1]):
                    here = points[asked.values[i]]
                    distance = math.sqrt(
                        (here[0] - there[0]) ** 2 + (here[1] - there[1]) ** 2 + (here[2] - there[2]) ** 2
                    )
                    if distance > 0:  # so neither itself, nor without a position
                        for scale in range(len(scales)):
                            found[scale, i] += votes.weight[vote] / (1 + (distance / scales[scale]) ** 2)
