"""The name parser, the parts that names are filed under, and the alignment. Each line is a name."""

import numpy as np

from homonym.names.alignment import align
from homonym.names.parsing import parse_strings
from homonym.names.parts import list_parts
from homonym.text.years import life_in_heading
from tools.fuzz.mutation import mutate as mutate

LONGEST = 1500

_SEEDS = (
    "Halvik, Dorn, Jr. (1850-1920)\nDr. D. J. Halvik III\nMrs van der Halvik-Tamm's\nHALVIK, D.",
    "Kestrel Works G.m.b.H.\nKW\nKestrelWorks Ltd.\nThe Kestrel Works: a history\nFräser/Fräserin",
    "Дорна Хальвика\nדורן הלביק\n多恩·哈尔维克\nدورن هالفيك\n𐐔𐐬𐑉𐑌\nVel¬\rlin, St. ﷺ\ntype 2b (IV)",
)


def seeds() -> list[bytes]:
    return [each.encode() for each in _SEEDS]


def attempt(data: bytes) -> None:
    texts = data.decode(errors="replace").split("\n")[:8]
    names, count = parse_strings(texts, np.frombuffer(data.ljust(8)[: len(texts)], np.uint8) & 7), len(texts)
    for text in texts:
        life_in_heading(text)
    for asking in (False, True):
        list_parts(names, asking=asking)
    every = np.arange(count)
    alone = align(names, names, np.arange(count + 1), np.repeat(every, count), np.tile(every, count)).measures
    together = align(names, names, np.array([0, count]), every, np.zeros(count, np.int64)).measures
    assert np.isfinite(alone).all() and 0 <= alone[:, 0].min() <= alone[:, 0].max() <= 1
    # A name is in its own group. It loses a little if its alternatives repeat a word, which then pairs with its twin.
    assert ((together[:, 0] > 0.9) == (np.diff(names.bounds) > 0)).all()
