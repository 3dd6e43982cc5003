"""Multitask learning with signed hashes (MTL-SH): h_u(x) = φ_0(x) + φ_u(x) in R buckets, and a vector for each entity.

The hashes are linear, so each alias's classifier is stored as the weights that they imply for each feature.
"""

import numpy as np
from scipy import sparse

from homonym.kernels.compiled import Floats, Integer, Ints, Longs, UInts, helper, kernel
from homonym.kernels.hash_table import probe
from homonym.kernels.hashing import combine
from homonym.learn import linear
from homonym.learn.design import Rows, lay_out_terms
from homonym.learn.fitted import Fitted
from homonym.learn.problem import Problem, Tasks, shared_entities
from homonym.learn.settings import Settings
from homonym.storage.tables import Ragged, owners
from homonym.text.sparse import TERM_BITS, TERM_MASK, VALUE_BITS, VALUE_MASK, unpack_term


def fit(problem: Problem, width: int, settings: Settings, seed: int) -> Fitted:
    tasks, examples = problem
    size = 2 * len(examples.features.values)
    buckets, values = Ragged(2 * examples.features.bounds, np.empty(size, np.uint32)), np.empty(size, np.float32)
    _hash_examples(examples.features, tasks.key[examples.task], settings.dimensions, buckets.values, values)
    design, hashed = lay_out_terms(buckets, values, tasks.examples[tasks.groups])

    entity = shared_entities(tasks)
    starts = tasks.senses[tasks.groups]
    output = entity - np.minimum.reduceat(entity, starts[:-1])[owners(starts)]
    trained = linear.train(problem, design, output, width, settings, seed)

    rows = _features_in_reach(problem, entity)
    first = np.zeros((len(rows.term), width), np.float32)
    slots = 2 * np.diff(hashed.bounds).max() + 2
    table = np.empty(slots, np.uint32), np.empty(slots, np.int32)
    _unhash(tasks, output, settings.dimensions, hashed, trained.first, rows, first, *table)
    return Fitted(np.arange(len(tasks.key)), rows, first, trained.second, trained.updates)


def _features_in_reach(problem: Problem, entity: Longs) -> Rows:
    """For each primary task, the features of the tasks that share an entity with it. Others have only collisions."""
    tasks, (bounds, packed) = problem.tasks, problem.examples.features
    terms, column = np.unique(packed >> VALUE_BITS, return_inverse=True)
    squares = ((packed & VALUE_MASK).astype(np.float32) / VALUE_MASK) ** 2
    seen = sparse.csr_array((squares, column, bounds[tasks.examples]), (len(tasks.key), len(terms)))
    senses = sparse.csr_array((np.ones(len(entity), np.float32), entity, tasks.senses.copy()))
    reach = ((sparse.diags_array(tasks.primary.astype(np.float32)) @ senses @ senses.T).sign() @ seen).tocsr()
    source = np.arange(reach.nnz, dtype=np.int32)
    return Rows(reach.indptr.astype(np.int64), terms[reach.indices], reach.data, source, np.ones(reach.nnz, "f4"))


@helper
def _signed_bucket(task_key: Integer, term: Integer, buckets: int) -> tuple[int, float]:
    """φ_0 has the key 0. The bucket is spread over all terms, as the hash tables expect."""
    key = combine(task_key, term)
    return max(((key & TERM_MASK) * buckets >> TERM_BITS) * ((1 << TERM_BITS) // buckets), 1), 1.0 - 2.0 * (key >> 62)


@kernel
def _hash_examples(features: Ragged, task_key: Longs, buckets: int, bucket: UInts, values: Floats) -> None:
    for example in range(len(task_key)):
        for i in range(features.bounds[example], features.bounds[example + 1]):
            term, value = unpack_term(features.values[i])
            for own in range(2):
                bucket[2 * i + own], sign = _signed_bucket(own * task_key[example], term, buckets)
                values[2 * i + own] = sign * value


@kernel
def _unhash(
    tasks: Tasks,
    output: Longs,
    buckets: int,
    hashed: Rows,
    trained: Floats,
    rows: Rows,
    first: Floats,
    slots: UInts,
    slot_row: Ints,
) -> None:
    for group in range(len(tasks.groups) - 1):
        table = slots[: 2 * (hashed.bounds[group + 1] - hashed.bounds[group]) + 2]
        for slot in range(len(table)):
            table[slot] = 0
        for row in range(hashed.bounds[group], hashed.bounds[group + 1]):
            slot = probe(table, int(np.int64(hashed.term[row])))
            table[slot], slot_row[slot] = hashed.term[row], row
        for task in range(tasks.groups[group], tasks.groups[group + 1]):
            outputs = output[tasks.senses[task] : tasks.senses[task + 1]]
            for row in range(rows.bounds[task], rows.bounds[task + 1]):
                for own in range(2):
                    bucket, sign = _signed_bucket(own * tasks.key[task], np.int64(rows.term[row]), buckets)
                    slot = probe(table, bucket)
                    if table[slot]:
                        source, factor = hashed.source[slot_row[slot]], hashed.factor[slot_row[slot]]
                        for sense in range(len(outputs)):
                            first[row, sense] += sign * factor * trained[outputs[sense], source]
