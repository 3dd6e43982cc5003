"""The stored models and states of each format version, and how they are questioned."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import homonym

FOLDER = Path(__file__).parent
VERSIONS = sorted(int(path.stem.removeprefix("version-")) for path in FOLDER.glob("version-*.json"))

_KILLED_RUN = """
import os, sys
import homonym

code, folder, prefix, moment = sys.argv[1:]
replace = os.replace

def deadly(source, target):
    if not os.fspath(target).startswith(os.path.join(folder, prefix)):
        return replace(source, target)
    if moment == "after":
        replace(source, target)
    os._exit(9)

os.replace = deadly
exec(code)
"""


def run_until_killed(code, folder, prefix, moment):
    """Die without any cleaning up, just before or after the folder gets a file whose name starts with `prefix`."""
    assert (
        subprocess.run([sys.executable, "-c", _KILLED_RUN, code, folder, prefix, moment], check=False).returncode == 9
    )


def manifest(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def record_of(version):
    """The questions, and what each sample answered when it was made."""
    return json.loads((FOLDER / f"version-{version}.json").read_bytes())


def unpack(version, folder):
    with tarfile.open(FOLDER / f"version-{version}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(folder)
    return Path(folder)


def answers_of_model(folder, questions):
    model = homonym.load(folder)
    mentions = [mention for document in model.link_batch(questions["documents"]) for mention in document["mentions"]]
    return {
        "links": [[mention["text"], mention["entity"]] for mention in mentions],
        "scores": [mention["score"] for mention in mentions],
        "entities": [model.entity(id_) for id_ in questions["ids"]],
        "info": {key: value for key, value in model.info(verify=True).items() if key != "bytes"},
    }


def answers_of_state(folder, questions):
    """What a copy says of the notes that it holds, and then of further ones."""

    def clusters(documents):
        return [mention["cluster"] for document in documents for mention in document["mentions"]]

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch) / "state")
        known = homonym.cluster(questions["notes"], state=copy, workers=1)
        described = [[cluster[key] for key in ("id", "name", "size")] for cluster in known.clusters]
        further = homonym.cluster(questions["more_notes"], state=copy, workers=1)
        return {
            "clusters": clusters(known),
            "described": described,
            "further": clusters(further),
            "changes": known.changes + further.changes,
            "mentions": homonym.info(copy, verify=True)["mentions"],
        }
