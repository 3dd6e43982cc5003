"""Sparse vectors packed into uint32: a 24-bit term above an 8-bit value."""

import numpy as np

from homonym.kernels.compiled import Integer, UInts, helper

TERM_BITS = 24
TERM_MASK = (1 << TERM_BITS) - 1
VALUE_BITS = 8
VALUE_MASK = (1 << VALUE_BITS) - 1


@helper
def term_of(key: Integer) -> int:
    """A key cut down to a term. No term is 0, which marks a free slot."""
    return max(int(key) & TERM_MASK, 1)


@helper
def pack_term(term: Integer, value: float) -> int:
    """`value` is from 0 to 1."""
    return int(term) << VALUE_BITS | min(int(value * VALUE_MASK + 0.5), VALUE_MASK)


@helper
def unpack_term(packed: Integer) -> tuple[int, float]:
    whole = int(np.int64(packed))
    return whole >> VALUE_BITS, (whole & VALUE_MASK) * (1 / VALUE_MASK)


@helper
def square_norm(packed_terms: UInts) -> float:
    """Never quite 0. Summed as integers, which vectorises."""
    total = np.int64(0)
    for i in range(len(packed_terms)):
        total += (np.int64(packed_terms[i]) & VALUE_MASK) * (np.int64(packed_terms[i]) & VALUE_MASK)
    return float(total / VALUE_MASK**2 + 1e-9)
