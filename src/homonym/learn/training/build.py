"""What a training run builds from its shards."""

from dataclasses import dataclass

from homonym.kb.build.aliases import Counting
from homonym.kb.corpus import NO_FOLD, Fold
from homonym.learn.settings import Settings


@dataclass(frozen=True)
class Build:
    settings: Settings
    full: bool  # with profiles and a spelling index
    seed: int = 0
    min_count: int = 1
    fold: Fold = NO_FOLD

    @property
    def counting(self) -> Counting:
        return Counting(self.full, self.settings.candidates, self.min_count, self.fold)
