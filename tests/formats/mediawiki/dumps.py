"""Write small dumps."""

import bz2
from xml.sax.saxutils import escape


def header(namespaces=None, language="en", case="first-letter", base="https://wiki.example/wiki/Main_Page"):
    listed = "".join(f'<namespace key="{key}">{name}</namespace>' for key, name in (namespaces or {}).items())
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">\n'
        f"<siteinfo><base>{base}</base><case>{case}</case><namespaces>{listed}</namespaces></siteinfo>\n"
    )


def page(title, *texts, extra=""):
    revisions = "".join(f"<revision><text>{escape(text)}</text></revision>" for text in texts)
    return f"  <page>\n<title>{escape(title)}</title>{extra}{revisions}\n  </page>\n"


FOOTER = "</mediawiki>\n"


def plain(pages, **site):
    return (header(**site) + "".join(pages) + FOOTER).encode()


def multistream(pages, per_stream=5):
    streams = ["".join(pages[start : start + per_stream]) for start in range(0, len(pages), per_stream)]
    return b"".join(bz2.compress(stream.encode(), 1) for stream in [header(), *streams, FOOTER])
