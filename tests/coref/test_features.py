import numpy as np

import homonym
from homonym.coref.scoring.features import COLUMN, ENCODER_FEATURES, FEATURES
from homonym.coref.search import pairs as scoring
from tests.coref.notes import note, people


def features_of(documents, monkeypatch):
    """Of every pair that is scored, in rows that held NaN before."""
    describe, rows = scoring.describe_pairs, []

    def recording(*arguments):
        arguments[-1][:] = np.nan
        pairs = describe(*arguments)
        rows.extend(pairs.features.copy())
        return pairs

    monkeypatch.setattr(scoring, "describe_pairs", recording)
    homonym.cluster(documents, workers=1)
    return np.array(rows)


def test_every_declared_feature_has_its_own_name_and_is_filled(monkeypatch):
    assert len(COLUMN) == len(ENCODER_FEATURES)
    assert np.isfinite(features_of(people(40, 4), monkeypatch)).all()


def test_features_stand_under_their_names(monkeypatch):
    documents = [note(f"{name} launched.", name) for name in ("Orsa Tamm 11", "Orsa Tamm 12")]
    pair = dict(zip((feature.name for feature in FEATURES), features_of(documents, monkeypatch)[0], strict=True))
    assert pair["aligned.number_conflict"] > 0 and pair["aligned.first_agrees"] > 0 and pair["cosine.words"] > 0
    assert pair["same_name"] == pair["aligned.identical"] == pair["first.size"] == pair["second.has.items"] == 0
    assert pair["first.name_length"] == pair["second.name_length"] == np.log(np.float32(2))
