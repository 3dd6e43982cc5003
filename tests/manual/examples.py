"""The examples of a page of the manual, and running them as a reader would.

A line that calls `homonym` is an example in any block of code. In a `console` block, what follows its line is its
output. A `python` block is an example, and a block with `title="NAME"` is a file that the later ones read.
"""

import contextlib
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from homonym.apps.cli import main

_BLOCK = re.compile(r"^```(\w*)(?: title=\"(.+?)\")?\n((?s:.*?))^```|(?<=\n\n)((?:    .*\n)+)", re.MULTILINE)
_COMMAND = re.compile(r"(?:\w+\$ +|\$ )?((?:homonym|printf|cat) .*)")
# These need a download, a cluster or a port. The tests of those features run their like.
_OUT_OF_REACH = re.compile(r"simplewiki|--encoder|--scheduler|homonym serve|homonym review(?!.*--questions)")
_DECIMAL = re.compile(r"\d\.\d+")


class Example(NamedTuple):
    kind: str  # "command", "python" or a file's name
    text: str
    output: str = ""


def examples_of(page):
    examples = []
    for language, title, fenced, indented in _BLOCK.findall(page.read_text(encoding="utf-8")):
        if title or language == "python":
            examples.append(Example(title or "python", fenced))
            continue
        shown = False
        for line in (fenced or indented).splitlines():
            if command := _COMMAND.fullmatch(line.strip()):
                shown = not _OUT_OF_REACH.search(line)
                examples += [Example("command", command[1])] * shown
            elif language == "console" and shown and not line.startswith("$"):
                examples[-1] = examples[-1]._replace(output=f"{examples[-1].output}{line}\n")
    return examples


class _Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


def run(example, names):
    """Returns what it prints. `names` are the variables of the page's Python examples."""
    words = shlex.split(example.text, comments=True) if example.kind == "command" else []
    if {"|", ">"} & set(words):
        script = f'homonym() {{ {shlex.quote(sys.executable)} -m homonym "$@"; }}; set -o pipefail; {example.text}'
        done = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, text=True)
        assert done.returncode in (0, 141), example.text  # `head` closes its pipe
        return done.stdout
    with contextlib.redirect_stdout(_Terminal(io.BytesIO(), "utf-8", write_through=True)) as screen:
        if example.kind == "python":
            exec(example.text, names)
        elif example.kind != "command":
            Path(example.kind).parent.mkdir(exist_ok=True)
            Path(example.kind).write_text(example.text, encoding="utf-8")
        else:
            try:
                main(words[1:])
            except SystemExit as stopped:
                assert stopped.code == 0, example.text
    return re.sub(r"\x1b\[[\d;]*m", "", screen.buffer.getvalue().decode())


def agree(printed, shown):
    """The same words. Scores may differ a little from one processor to another."""
    (words, numbers), (shown_words, shown_numbers) = (
        (_DECIMAL.sub("#", text).split(), map(float, _DECIMAL.findall(text))) for text in (printed, shown)
    )
    return words == shown_words and all(abs(a - b) < 0.03 for a, b in zip(numbers, shown_numbers, strict=True))
