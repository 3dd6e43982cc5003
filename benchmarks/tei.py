"""Reading and marking a large TEI file, beside ElementTree's parsing of it: python -m benchmarks.tei LETTERS"""

import gc
import re
import resource
import sys
import tempfile
import time
import warnings
from pathlib import Path
from xml.etree import ElementTree

import homonym
from homonym.formats.documents import write

_SIZE = 10 * 10**6


def main(folder: str) -> None:
    """The folder's letters are repeated as one corpus."""
    letters = [path.read_text(encoding="utf-8") for path in sorted(Path(folder).glob("*.xml"))]
    members = "".join(found[0] for xml in letters if "<correspDesc" in xml and (found := re.search("(?s)<TEI.*", xml)))
    with tempfile.TemporaryDirectory() as scratch:
        warnings.simplefilter("ignore", homonym.HomonymWarning)  # of repeated ids
        corpus = Path(scratch, "corpus.xml")
        corpus.write_text(f"<teiCorpus>{members * (_SIZE // len(members))}</teiCorpus>", encoding="utf-8")
        size = corpus.stat().st_size
        before, times = _peak(), [time.process_time()]
        documents = list(homonym.read(corpus))
        memory = _peak() - before
        times.append(time.process_time())
        write(documents, Path(scratch, "out.xml"))
        times.append(time.process_time())
        gc.collect()
        times.append(time.process_time())
        "".join(ElementTree.parse(corpus).getroot().itertext())
        times.append(time.process_time())
    peer = times[4] - times[3]
    for name, seconds in (("reading", times[1] - times[0]), ("writing", times[2] - times[1])):
        print(f"{name}: {size / seconds / 1e6:.1f} MB/s, {seconds / peer:.0f} times ElementTree's time")
    print(f"memory in reading: {memory / size:.0f} times the file's {size / 1e6:.0f} MB")


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


if __name__ == "__main__":
    main(sys.argv[1])
