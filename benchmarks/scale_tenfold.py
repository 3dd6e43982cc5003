"""CPU seconds and peak memory of commands and readers, at a usual size and at ten times that, on one core.

    python -m benchmarks.scale_tenfold DATA [--only TEXT]

Start-up would hide the growth, so the ratio of the times leaves out that of a run on a hundredth of the usual size.
"""

import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import HOMONYM, arguments, print_table, run

# No command only reads a list, and none answers questions.
_AS_A_COMMAND = "import sys, homonym.apps.cli; homonym.apps.cli.tune_process()"
_SCRIPTS = {
    "list": """
from homonym.formats.entities import read_entities
assert sum(1 for _ in read_entities(sys.argv[1]))
""",
    "session": """
from homonym.verbs.review import open_session
session = open_session(*sys.argv[1:])
for _ in range(10):
    for question in session.questions(1, wait=True):
        session.decide({key: question[key] for key in ("document", "start", "end")} | {"entity": None})
session.progress(), session.entities(), session.documents()
""",
}

# `<name` is that input of `scale_inputs`, and `>name` a new file.
_WORK = (
    ("`match`, to a model", 20_000, "rows", "match <model <rows.csv --column name -o >.csv"),
    ("`match`, without a model", 20_000, "rows", "match <rows.csv --column name -o >.csv"),
    ("`review`, with ten answers", 10_000, "mentions", "session <model <letters.jsonl >.jsonl"),
    ("the same, of one book", 5000, "mentions", "session <model <novel.jsonl >.jsonl"),
    ("`review --questions`, no model", 10_000, "mentions", "review <letters.jsonl --decisions >.jsonl --questions 50"),
    ("`link`, raw text, 5% decided", 5000, "mentions", "link <model <raw.jsonl --decisions <decisions.jsonl"),
    ("`resolve`, 5% decided", 10_000, "mentions", "resolve <model <letters.jsonl --decisions <decisions.jsonl"),
    ("`index`", 20_000, "mentions", "index <results.jsonl -o >.html"),
    ("`index`, of one book", 20_000, "mentions", "index <book.jsonl -o >.html"),
    ("`graph`", 20_000, "mentions", "graph <results.jsonl -o >.gexf"),
    ("`graph`, of one book", 20_000, "mentions", "graph <book.jsonl -o >.gexf"),
    ("writing mentions as CSV", 20_000, "mentions", "convert <results.jsonl -o >.csv"),
    ("writing mentions as xlsx", 10_000, "mentions", "convert <results.jsonl -o >.xlsx"),
    ("writing TEI, letters", 10_000, "mentions", "convert <results.jsonl -o >.xml"),
    ("writing TEI, one book", 10_000, "mentions", "convert <book.jsonl -o >.xml"),
    ("reading TEI, letters", 10_000, "mentions", "convert <edition.xml"),
    ("reading TEI, one book", 10_000, "mentions", "convert <book.xml"),
    ("reading a PDF", 300, "pages", "convert <text.pdf"),
    ("reading a Word file", 1000, "pages", "convert <text.docx"),
    ("reading a web page", 1000, "pages", "convert <text.html"),
    ("reading a folder of mail", 1000, "messages", "convert <mails"),
    ("reading a mailbox", 1000, "messages", "convert <mail.mbox"),
    ("reading a zip archive", 2000, "files", "convert <texts.zip"),
    ("a list in CSV, names in parts", 10_000, "entities", "list <list.csv"),
    ("the same in xlsx", 5000, "entities", "list <list.xlsx"),
    ("a list in SKOS, Turtle", 10_000, "entities", "list <list.ttl"),
    ("a list in SKOS, RDF/XML", 5000, "entities", "list <list.rdf"),
    ("a list in OBO", 20_000, "entities", "list <list.obo"),
    ("a list in TEI", 10_000, "entities", "list <list.xml"),
)


def command_for(work: str, data: Path, folder: Path, size: int) -> list[object]:
    from benchmarks.scale_inputs import Inputs

    inputs, output = Inputs(data, folder, size), Path(tempfile.mkdtemp(dir=folder), "output")
    verb, *words = work.split()
    given = [inputs.made(w[1:]) if w[0] == "<" else f"{output}{w[1:]}" if w[0] == ">" else w for w in words]
    return (
        [sys.executable, "-c", _AS_A_COMMAND + _SCRIPTS[verb], *given] if verb in _SCRIPTS else [*HOMONYM, verb, *given]
    )


def cost(command: list[object]) -> tuple[float, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = run(command, one_core=True).megabytes
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, megabytes


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="the rows that have this text")
    options = parser.parse_args()
    # A child's peak starts from its parent's, so another process makes the inputs.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as maker:

        def row(name: str, usual: int, unit: str, work: str) -> list[str]:
            sizes = usual // 100, usual, usual * 10
            commands = [maker.submit(command_for, work, options.data, Path(folder), size).result() for size in sizes]
            run(commands[0])  # compiles the kernels
            (start, _), (seconds, megabytes), (more_seconds, more_megabytes) = map(cost, commands)
            time = f"{seconds:.1f}", f"{more_seconds:.1f}", f"{(more_seconds - start) / (seconds - start):.0f}"
            memory = f"{megabytes:.0f}", f"{more_megabytes:.0f}", f"{more_megabytes / megabytes:.1f}"
            return [name, f"{usual:,} {unit}", *time, *memory]

        header = ["work", "usual size", "CPU s", "at 10 ×", "ratio", "peak MB", "at 10 ×", "ratio"]
        print_table(header, [row(*each) for each in _WORK if options.only in each[0]])


if __name__ == "__main__":
    main()
