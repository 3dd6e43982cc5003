"""Who finds the highest sum of cos - b on a sample of person-x: annealing, average linkage, or GAEC with Kernighan-Lin.

All get the same vectors and the same b. Needs fastcluster and bioimage-cpp.
"""

import time

import fastcluster
import numpy as np
from bioimage_cpp.graph import UndirectedGraph, multicut
from scipy.cluster.hierarchy import fcluster

import homonym
from benchmarks.cluster_sets import b3, model_of
from benchmarks.measure import arguments, print_table
from homonym.coref.search import poster


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--mentions", type=int, default=1000)
    given = parser.parse_args()
    documents = list(homonym.read(given.data / "coref/person-x.jsonl.gz"))
    documents = [documents[i] for i in np.random.default_rng(0).permutation(len(documents))[: given.mentions]]
    truth, count = [document["mentions"][0].pop("cluster") for document in documents], len(documents)
    model = model_of(documents)
    words, bias = poster.word_matrix(model.vectors, np.arange(count)), model.biases.entity
    first, second = np.triu_indices(count, 1)
    factors = (words @ words.T).toarray()[first, second] - bias

    def linkage():  # merging pays for as long as the mean cosine is above b
        return fcluster(fastcluster.linkage(1 - bias - np.minimum(factors, 1 - bias), "average"), 1 - bias, "distance")

    def contraction():
        graph = UndirectedGraph.from_edges(count, np.column_stack([first, second]).astype(np.uint64))
        solver = multicut.ChainedMulticutSolvers([multicut.GreedyAdditiveMulticut(), multicut.KernighanLinMulticut()])
        return solver.optimize(multicut.MulticutObjective(graph, factors))

    def annealing(method):
        return lambda: [d["mentions"][0]["cluster"] for d in homonym.cluster(documents, method=method, bias=bias)]

    homonym.cluster(documents[:20], method="pairwise")  # compiles the kernels
    methods = {"the true clusters": lambda: truth, "average linkage": linkage, "GAEC, Kernighan-Lin": contraction}
    rows = []
    for name, method in (methods | {f"homonym, {name}": annealing(name) for name in ("pairwise", "combined")}).items():
        started = time.process_time()
        labels = np.unique(method(), return_inverse=True)[1]
        seconds, score = time.process_time() - started, factors[labels[first] == labels[second]].sum()
        rows.append((name, f"{score:.1f}", b3(truth, labels), f"{seconds:.1f}"))
    print(f"{count} mentions, b = {bias:.4f}")
    print_table(["method", "model score", "B³ F1", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
