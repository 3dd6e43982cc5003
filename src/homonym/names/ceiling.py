"""How well two names can agree at best. It costs a tenth of aligning them, and spares most alignments."""

from homonym.kernels.compiled import UInts, helper
from homonym.names.comparison import may_match
from homonym.names.parsing import INITIAL, QUALIFIER
from homonym.names.words import Names, Words


@helper
def greatest_shares(nicknames: UInts, ours: Names, a: Words, theirs: Names, b: Words) -> tuple[float, float]:
    """The weighted share of each name's words that may have a partner in the other."""
    our_words = their_words = 0  # a bit for each
    for i in range(len(a)):
        for j in range(len(b)):
            by_initial = INITIAL in (a[i].role, b[j].role)
            is_possible = may_match(nicknames, ours.letters, a[i], theirs.letters, b[j], by_initial)
            our_words, their_words = our_words | is_possible << i, their_words | is_possible << j
    return _share(a, our_words), _share(b, their_words)


@helper
def _share(words: Words, possible: int) -> float:
    matched, total = 0.0, 1e-9
    for i in range(len(words)):
        role, is_possible = words[i].role, possible >> i & 1
        scale = 0.3 if role == INITIAL else 0.1 if role == QUALIFIER and not is_possible else 1.0
        weight = words[i].weight * scale * (role <= QUALIFIER)
        matched, total = matched + weight * is_possible, total + weight
    return matched / total
