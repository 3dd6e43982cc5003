"""What a run reads of its state, and what it makes of it."""

from typing import Any, NamedTuple

from homonym.coref.clusters.identity import list_changes
from homonym.coref.state import excerpt
from homonym.coref.state.stored import Kept, State, check_constraints, read_whole
from homonym.kernels.compiled import Doubles, Ints, Longs
from homonym.runtime.workspace import Workspace


class Earlier(NamedTuple):
    kept: Kept
    state: State
    rows: Longs | None = None  # of an excerpt

    def true_sizes(self, now: State, labels: Ints | Longs) -> Doubles | None:
        if self.rows is None:
            return None
        return excerpt.true_sizes(self.kept, excerpt.Excerpt(self.state, self.rows), now.verdicts.cluster, labels)

    def outcome(self, now: State, final: State, space: Workspace) -> tuple[list[dict[str, Any]], Kept | None]:
        """The changes from before the search to after it. For an excerpt, also the state with its new segment."""
        if self.rows is None:
            clusters = (state.verdicts.cluster for state in (self.state, now, final))
            return space.call(list_changes, *clusters, now.corpus.mentions), None  # type: ignore[call-arg, arg-type]
        segment, changes = excerpt.additions(self.kept, excerpt.Excerpt(self.state, self.rows), final)
        return changes, self.kept._replace(segments=[*self.kept.segments, segment])


def recall(kept: Kept, new: State, space: Workspace, *, whole: bool) -> Earlier:
    """An excerpt if that will do, unless the run needs the `whole` state."""
    check_constraints(kept)
    if not whole and excerpt.is_enough(kept, len(new.verdicts.key)):
        return Earlier(kept, *excerpt.take_excerpt(kept, new, space))
    kept.stored.verify()
    return Earlier(kept, read_whole(kept, space))
