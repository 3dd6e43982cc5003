import tempfile
from pathlib import Path

import homonym
from homonym.apps.cli.compiling import compile_ahead
from homonym.apps.cli.table import print_mentions
from homonym.example import DOCUMENTS, LIST


def command() -> None:
    """Find the entries of a small invented list in a folder of documents, and index all the names."""
    compile_ahead("demo")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        print(f"1. A list, in which Vellin is both a city and a band:\n\n{LIST.read_text(encoding='utf-8')}")
        model = homonym.train(DOCUMENTS, Path(scratch, "model"), entities=LIST)

        print("2. A folder of documents. Each name is linked to the list, or clustered if the list lacks it:\n")
        resolved = homonym.resolve(model, DOCUMENTS)
        for document in resolved:
            print(f"{document['id']}: {' '.join(document['text'].split())}")
            print_mentions([document])
            print()

        print("3. Their index:\n")
        for entry in homonym.index(resolved):
            places = ", ".join(place["document"] for place in entry["found_in"])
            print(f"{entry['heading']} ({entry['type']}, {entry['status']}): {places}")
        print("\nWith your own files:\n")
        print("    homonym train documents/ --entities list.csv -o model")
        print("    homonym resolve model documents/ -o mentions.xlsx")
