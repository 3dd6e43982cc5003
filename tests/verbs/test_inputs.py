"""Whatever way the inputs are named, none is written over, and a change to any is noticed."""

import functools
import sys
from unittest import mock

import pytest

import homonym
from homonym.example import WIKI
from homonym.formats.fingerprint import fingerprint

VERBS = ["link", "resolve", "cluster", "convert", "report", "hide_names"]


@pytest.fixture(params=VERBS)
def verb(request, example_model):
    function = getattr(homonym, request.param)
    return functools.partial(function, example_model) if request.param in ("link", "resolve") else function


@pytest.fixture
def brat(tmp_path):
    (tmp_path / "a.txt").write_text("Vellin won.")
    (tmp_path / "a.ann").write_text("T1\tName 0 6\tVellin\n")
    return tmp_path / "a.txt", tmp_path / "a.ann"


@pytest.mark.parametrize("collect", [iter, set, tuple])
def test_an_input_from_any_collection_is_not_written_over(verb, collect, tmp_path):
    (gold := tmp_path / "gold.jsonl").write_text('{"text": "Vellin won."}')
    with pytest.raises(homonym.SettingsError, match="also an input"):
        verb(collect([gold]), gold)


def test_the_other_half_of_a_brat_pair_is_not_written_over(verb, brat):
    with pytest.raises(homonym.SettingsError, match="also an input"):
        verb(*brat)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_looking_into_an_iterator_loses_no_document(example_model, count):
    assert len(homonym.link(example_model, ({"text": "Vellin"} for _ in range(count)))) == count


def test_a_change_to_what_is_read_along_with_a_file_starts_a_run_over(brat, tmp_path):
    (tmp_path / "RawText").mkdir()
    (xml := tmp_path / "set.xml").touch()
    for named, changed in (brat, brat[::-1], (xml, tmp_path / "RawText" / "one")):
        before = fingerprint([named], ())
        assert fingerprint([named], ()) == before
        changed.write_text("changed")
        assert fingerprint([named], ()) != before


def test_resolve_checks_what_clustering_needs_before_it_links(example_model, brat, tmp_path):
    with mock.patch("homonym.verbs.resolve.link_stream", side_effect=AssertionError):
        for mistake in ({"seed": -1}, {"state": tmp_path}, {"state": example_model}):
            with pytest.raises(homonym.HomonymError):
                homonym.resolve(example_model, brat[0], **mistake)


def test_tuning_does_not_take_a_clusters_trouble_for_divergence(tmp_path):
    trouble = mock.patch("homonym.learn.training.tune.train_weights", side_effect=homonym.SettingsError("no workers"))
    with (
        trouble,
        mock.patch("homonym.learn.training.tune._FEWEST_MENTIONS", 1),
        pytest.raises(homonym.SettingsError),
    ):
        homonym.train(WIKI, tmp_path / "model", method="tsrl", tune=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
@pytest.mark.parametrize("verb", ["link", "cluster", "convert"], indirect=True)
def test_a_file_that_the_shell_opened_is_added_to(verb, tmp_path):
    (log := tmp_path / "all.jsonl").write_text("old\n")
    with log.open("a") as stream:
        verb({"text": "Vellin won."}, f"/dev/fd/{stream.fileno()}")
    assert [line[:2] for line in log.read_text().splitlines()] == ["ol", '{"']


def test_the_id_column_is_the_entities_where_no_documents_are_read(tmp_path, cli):
    for command, row in (("train", "-o"), "r1,Vellin"), (("add",), "r2,Sarn"):
        (tmp_path / "kb.csv").write_text(f"Ref,name\n{row}\n")
        assert cli(*command, tmp_path / "m", "--entities", tmp_path / "kb.csv", "--id-column", "Ref").code == 0
        assert homonym.load(tmp_path / "m").entity(row[:2])["name"] == row[3:]
