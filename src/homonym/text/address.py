"""Forms of address, which a KB of names alone cannot teach."""

import functools

import numpy as np

from homonym.kernels.compiled import Bools, Longs
from homonym.storage.tables import look_up
from homonym.text.tokens import pack, tokenize

# None of these is also a common name.
_WORDS = """dear dearest mr mrs ms messrs miss dr prof rev sir sirs madam
    herr herrn frau fräulein lieber liebe monsieur madame mademoiselle mme mlle chère
    señor señora señorita sra querido querida estimado estimada signor signora senhor senhora mevrouw meneer"""


def is_form_of_address(words: Longs) -> Bools:
    return look_up(_keys(), words) >= 0


@functools.cache
def _keys() -> Longs:
    return np.sort(tokenize(pack([_WORDS])).word)
