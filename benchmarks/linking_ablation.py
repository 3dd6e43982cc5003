"""What each group of features adds: the rankers are fitted again with that group set to zero."""

import contextlib
import shutil
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import homonym
from benchmarks.linking_accuracy import Bench, train
from benchmarks.measure import arguments, print_table
from homonym.linking.detection.detector import untrained_detector
from homonym.linking.features.declaration import UNKNOWN
from homonym.linking.features.passes import FEATURES
from homonym.linking.features.sparse import pack_features
from homonym.runtime.executor import open_executor
from homonym.runtime.job import Job

GROUPS = tuple(dict.fromkeys(each.reason for each in FEATURES if each.reason not in ("", UNKNOWN)))
# The model, its dev file, and the figures to show.
SETS = (
    ("full", "wiki/dev", ("ambiguous", "all_accuracy")),
    ("aida", "news/aida-testa", ("in_kb",)),
    ("disease", "disease/dev", ("in_kb",)),
)


@contextlib.contextmanager
def without(group: str | None, job: Job):
    """Train in one folder throughout, so that only the rankers' stages run again."""
    dropped = {number for number, feature in enumerate(FEATURES) if feature.reason == group}

    def pack_the_rest(columns, *shared):
        return pack_features({n: values * (n not in dropped) for n, values in columns.items()}, *shared)

    for stage in [*job.folder.glob("linking-*"), *job.folder.glob("fitting-*")]:
        shutil.rmtree(stage)
    with (
        mock.patch("homonym.linking.features.passes.pack_features", pack_the_rest),
        mock.patch("homonym.linking.training.stages.fit_detector", lambda *_: untrained_detector()),
        mock.patch("homonym.verbs.train.open_job", lambda *_, **__: contextlib.nullcontext(job)),
    ):
        yield


def main() -> None:
    data = arguments(__doc__).parse_args().data
    warnings.simplefilter("ignore", homonym.HomonymWarning)
    rows = {group: [f"without {group}" if group else "all features"] for group in (None, *GROUPS)}
    with tempfile.TemporaryDirectory() as folder, open_executor() as executor:
        scratch = Path(folder)
        for name, file, keys in SETS:
            for group, row in rows.items():
                with without(group, Job(scratch / f"{name}.work", executor, 10**9)):
                    train(name, data, scratch / name)
                    figures = Bench(data, scratch, scratch).run(name, file)
                row += [figures[key] for key in keys]
    print_table(["", *(f"{file} {key}" for _, file, keys in SETS for key in keys)], rows.values())


if __name__ == "__main__":
    main()
