import random

from homonym.reviewing.searching import Searcher

PIECES = ["Orsa", "orsa", "ORSA", "Tamm", "s", "é", "e\u0301", "韦林", "7", "'", "’", "-", " ", " ", " ", "\n"]


def test_only_whole_words_are_found():
    searcher = Searcher("Orsas Orsa\u0301 (Orsa) 韦林Orsa ORSA\n Tamm")
    assert list(searcher.places("Orsa")) == [(13, 17), (21, 25)]
    assert list(searcher.places("林")) == [(20, 21)]
    assert list(Searcher("ORSA\n TAMM").places("Orsa Tamm", loosely=True)) == [(0, 10)]


def test_the_index_finds_what_a_scan_does():
    rng, found = random.Random(0), 0
    text = "".join(rng.choices(PIECES, k=3000))
    plain, indexed = Searcher(text), Searcher(text)
    indexed.index()
    for _ in range(500):
        spelling, loosely = "".join(rng.choices(PIECES, k=rng.randint(1, 3))).strip() or "Orsa", rng.random() < 0.5
        places = list(plain.places(spelling, loosely=loosely))
        assert list(indexed.places(spelling, loosely=loosely)) == places
        found += bool(places)
    assert found > 200
