"""Which of the forms that an entity goes by is its name."""

from collections.abc import Mapping

import numpy as np

from homonym.kernels.compiled import Bools
from homonym.names.parsing import CORE, TITLED, parse_strings
from homonym.storage.tables import group_bounds, group_sums
from homonym.text.kinds import PERSON

# How many mentions of a shorter form one mention of a fuller form outweighs.
_FULL_PERSON, _FULL, _TITLED = 400, 4, 3
_SIGNATURE = 8  # a person's name in capitals counts that much less


def choose_names(uses: Mapping[tuple[int, str], int], persons: Bools) -> list[str]:
    """The commonest full form: `Ysolde Brack` rather than a more frequent `Brack`, `Y. Brack` or `Miss Brack`.

    `uses` counts each entity's forms, and `persons` says which entities are persons.
    """
    entity, forms = np.array([entity for entity, _ in uses]), [form for _, form in uses]
    is_person = persons[entity]
    parsed = parse_strings(forms, np.where(is_person, PERSON, 0).astype(np.uint8))
    is_full = (group_sums(parsed.words["role"] == CORE, parsed.bounds) > 1) & ~np.array(list(map(str.islower, forms)))
    titled = parsed.traits & TITLED != 0
    fullness = np.where(
        is_full, np.where(is_person, _FULL_PERSON / (1 + 2 * titled), _FULL), np.where(titled, _TITLED, 1)
    )
    fullness /= np.where(is_person & list(map(str.isupper, forms)), _SIGNATURE, 1)
    order = np.lexsort((-np.array(list(map(len, forms))), -fullness * list(uses.values()), entity))
    return [forms[row] for row in order[group_bounds(entity[order])[:-1]].tolist()]
