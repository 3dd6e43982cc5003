"""What the sampler gains over greedy merging, under the same factors.

The model score is summed over the levels of the sampler's run. Both searches get each level's graph, from the same
state. For B³, each makes a whole run of its own.
"""

import heapq
from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from benchmarks.cluster_accuracy import PARTLY_LINKED, SETS, read_blind
from benchmarks.cluster_sets import SPACE, b3, corpus_of
from benchmarks.measure import arguments, print_table
from homonym.coref.scoring.factors import default_weights
from homonym.coref.search.graph import Graph, anneal
from homonym.coref.search.levels import CHAIN, COURSE, MERGE, Settings
from homonym.coref.training.fitting import cluster_anew, labelled_collection

ONLY_MERGES = tuple(kind for kind in COURSE if kind in (CHAIN, MERGE))


def edges_of(graph: Graph):
    bounds, columns, weights = graph.problem.edges
    return csr_array((weights, columns, bounds), (len(graph.rank),) * 2).tocoo()


def model_score(graph: Graph, state: np.ndarray) -> float:
    edges, sizes = edges_of(graph), graph.problem.sizes
    pairs = (np.bincount(state, sizes) ** 2).sum() - (sizes**2).sum()
    return (edges.data[state[edges.row] == state[edges.col]].sum() - graph.problem.bias * pairs) / 2


def greedy(graph: Graph, state: np.ndarray, *_) -> np.ndarray:
    """Merge the two clusters that gain most, for as long as any two gain."""
    edges, sizes, state = edges_of(graph), np.bincount(state, graph.problem.sizes), state.copy()
    between = defaultdict(lambda: defaultdict(float))
    for first, second, weight in zip(state[edges.row].tolist(), state[edges.col].tolist(), edges.data, strict=True):
        if first != second:
            between[first][second] += float(weight)

    def offer(first: int, second: int) -> tuple[float, int, int]:
        return graph.problem.bias * sizes[first] * sizes[second] - between[first][second], first, second

    heap = sorted(offer(first, second) for first in between for second in between[first] if first < second)
    while heap and heap[0][0] < 0:
        _, kept, gone = entry = heapq.heappop(heap)
        if gone in between.get(kept, ()) and offer(kept, gone) == entry:
            state[state == gone], sizes[kept] = kept, sizes[kept] + sizes[gone]
            for other, weight in between.pop(gone).items():
                del between[other][gone]
                if other != kept:
                    between[kept][other] = between[other][kept] = between[kept][other] + weight
            for other in between[kept]:
                heapq.heappush(heap, offer(kept, other))
    return state


def compare(labelled) -> list:
    gains = np.zeros(2)

    def both(graph: Graph, state: np.ndarray, *rest) -> np.ndarray:
        ends = greedy(graph, state), anneal(graph, state, *rest)
        if graph.problem.sizes.max() <= len(labelled.truth):  # not a level on which clusters get a nominal weight
            gains[:] += [model_score(graph, end) - model_score(graph, state) for end in ends]
        return ends[1]

    runs = {"course": ONLY_MERGES, "search": greedy}, {"course": ONLY_MERGES}, {"search": both}
    scores = [
        b3(labelled.truth, cluster_anew(labelled, Settings(default_weights(), **run), SPACE).labels) for run in runs
    ]
    return [f"{gains[0]:,.0f}", f"{gains[1] / gains[0] - 1:+.1%}", *scores]


def main() -> None:
    data, rows = arguments(__doc__).parse_args().data, []
    for name in SETS:
        documents, truth = read_blind(data, name, keep_links=name in PARTLY_LINKED)
        rows.append([name, *compare(labelled_collection(corpus_of(documents), truth, SPACE))])
    print_table(["set", "score, greedy", "sampler", "B³, greedy", "sampler", "sampler, with cuts"], rows)


if __name__ == "__main__":
    main()
