"""What stored files rely on, and tiny samples do not reach. It must never change."""

import numpy as np

from homonym.reviewing.decisions import parse_decision
from homonym.reviewing.identities import cluster_id
from homonym.storage.packing import Coded, Stepped, unpack, whole


def test_a_line_without_an_id_keeps_the_one_by_which_it_is_undone():
    assert parse_decision({"name": "Jörg", "entity": "brack", "by": {"sure": 0.5, "at": 7}}, "").id == "889c371c4387"


def test_a_decided_cluster_keeps_its_number_in_a_state():
    assert cluster_id("glazier") == "new:3753e3b9eff24568"


def test_packed_parts_keep_their_names_and_their_meaning():
    arrays = {"bounds.steps": np.array([0, 1000]), "bounds.offsets": np.arange(130, dtype=np.uint16) % 128}
    for name, codes in (("coded", [[1], [255], [2]]), ("sparse", [[], [], []])):
        parts = {"codes": np.array(codes, np.uint8), "common": np.arange(256) + 10, "rare_rows": np.array([1])}
        arrays |= {f"{name}.{part}": array for part, array in (parts | {"rare": np.array([-7])}).items()}
    found = unpack(arrays, {"bounds": Stepped, "coded": Coded, "sparse": Coded})
    assert whole(found["bounds"])[127:].tolist() == [127, 1000, 1001]
    assert [whole(found[name]).tolist() for name in ("coded", "sparse")] == [[11, -7, 12], [10, -7, 10]]
