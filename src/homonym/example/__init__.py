"""A list, a folder of documents and a small wiki, all about an invented country."""

from pathlib import Path

LIST, DOCUMENTS, WIKI = (Path(__file__).with_name(name) for name in ("list.csv", "documents", "wiki.xml"))
