"""Digests that stored files cite. They must never change."""

from homonym.reviewing.decisions import parse_decision
from homonym.reviewing.identities import cluster_id


def test_a_line_without_an_id_keeps_the_one_by_which_it_is_undone():
    assert parse_decision({"name": "Jörg", "entity": "brack", "by": {"sure": 0.5, "at": 7}}, "").id == "889c371c4387"


def test_a_decided_cluster_keeps_its_number_in_a_state():
    assert cluster_id("glazier") == "new:3753e3b9eff24568"
