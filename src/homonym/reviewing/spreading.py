"""How far a decided cluster id spreads within the clusters that the clusterer made."""

from collections import Counter, defaultdict

import numpy as np

from homonym.kernels.compiled import Longs


def spread(cluster: Longs, name: Longs, label: Longs) -> Longs:
    """Each mention's label, where a negative one is none.

    A label goes to the cluster's other mentions of the same name. From the cluster's commonest name it goes to all the
    rest. From a rarer name it does so only if no other cluster has it: else that name was in the wrong cluster.
    """
    rows = np.flatnonzero(np.isin(cluster, cluster[label >= 0]))
    keys = list(zip(cluster[rows].tolist(), name[rows].tolist(), strict=True))
    votes: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for place in np.flatnonzero(label[rows] >= 0).tolist():
        votes[keys[place]][int(label[rows[place]])] += 1
    of_name = {key: said.most_common(1)[0][0] for key, said in votes.items()}
    sizes = Counter(keys)
    by_size = sorted(sizes, key=lambda key: (sizes[key], key in of_name, key))
    of_cluster = {
        own: of_name[own, commonest] for own, commonest in dict(by_size).items() if (own, commonest) in of_name
    }
    taken = set(of_cluster.values())
    of_cluster = {key[0]: of_name[key] for key in by_size if key in of_name and of_name[key] not in taken} | of_cluster
    result = np.full(len(label), -1)
    result[rows] = [of_name.get(key, of_cluster.get(key[0], -1)) for key in keys]
    return np.where(label >= 0, label, result)
