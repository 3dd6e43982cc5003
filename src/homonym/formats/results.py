"""What `link`, `cluster` and `resolve` return."""

from html import escape
from typing import TYPE_CHECKING

from homonym.errors import import_extra
from homonym.formats.new_entities import NewEntities
from homonym.formats.rejects import counted
from homonym.formats.tabular.extra import extra_columns, fields_of
from homonym.formats.tabular.mentions import COLUMNS, located_records, name_new_entity
from homonym.records import Document, Mention

if TYPE_CHECKING:
    import pandas

_DOCUMENTS_SHOWN = 10
_CHARACTERS_SHOWN = 3000
# Translucent, so that they suit light and dark notebooks.
_LINKED, _NEW, _NIL = "rgba(60,130,246,.22)", "rgba(245,158,11,.28)", "rgba(128,128,128,.2)"


class Results(list[Document]):
    """A list of documents with their mentions. A notebook shows it as highlighted text."""

    def to_pandas(self) -> "pandas.DataFrame":
        """A row per mention: the columns of a table of mentions, and any other keys."""
        records, names = list(located_records(self, new := NewEntities())), new.names()
        for record in records:
            name_new_entity(record, names)
        columns = dict.fromkeys([*COLUMNS, *(key for record in records for key in record if key != "entity_fields")])
        extra = extra_columns(dict.fromkeys(key for record in records for key in fields_of(record)), columns)
        for record in records:
            record |= {extra[heading]: value for heading, value in fields_of(record).items() if heading in extra}
        columns |= dict.fromkeys(extra.values())
        frame: pandas.DataFrame = import_extra("pandas", "pandas").DataFrame(records, columns=list(columns))
        return frame.astype({name: kind for name, kind in COLUMNS.items() if kind is not str})

    def _repr_html_(self) -> str:
        mentions = sum(len(document.get("mentions") or ()) for document in self)
        summary = f"{counted(len(self), 'document')}, {counted(mentions, 'mention')}"
        if len(self) > _DOCUMENTS_SHOWN:
            summary += f"; the first {_DOCUMENTS_SHOWN} documents are shown"
        shown = "".join(map(_document_html, self[:_DOCUMENTS_SHOWN]))
        # The classes keep MathJax from reading dollar signs as formulas.
        return f'<div class="tex2jax_ignore mathjax_ignore">{shown}<p><small>{summary}</small></p></div>'


def _document_html(document: Document) -> str:
    text, parts, position = document["text"], [], 0
    for mention in sorted(document.get("mentions") or (), key=lambda mention: (mention["start"], -mention["end"])):
        start, end = mention["start"], mention["end"]
        if start >= _CHARACTERS_SHOWN:
            break
        # A span that overlaps the one before is repeated in brackets.
        if start < position:
            parts.append(f" [{_mention_html(text[start:end], mention)}]")
        else:
            parts += [escape(text[position:start]), _mention_html(text[start:end], mention)]
            position = end
    parts.append(escape(text[position:_CHARACTERS_SHOWN]) + ("…" if len(text) > _CHARACTERS_SHOWN else ""))
    return (
        f"<p><small><b>{escape(str(document.get('id', '')))}</b></small></p>"
        f'<p dir="auto" style="white-space:pre-wrap;line-height:1.9">{"".join(parts)}</p>'
    )


def _mention_html(text: str, mention: Mention) -> str:
    if mention.get("entity") is not None:
        colour, label, score = _LINKED, mention.get("entity_name") or mention["entity"], mention.get("score")
    elif mention.get("cluster") is not None:
        colour, label, score = _NEW, mention.get("entity_name") or "new", mention.get("cluster_score")
    else:
        colour, label, score = _NIL, "NIL" if "entity" in mention else "", mention.get("score")
    note = f"{label} {score:.2f}" if isinstance(score, int | float) and abs(score) < 1e300 else str(label)
    id_ = mention.get("entity") or mention.get("cluster") or ""
    return (
        f'<mark title="{escape(str(id_))}" '
        f'style="background:{colour};color:inherit;padding:.15em .3em;border-radius:.3em">'
        f"{escape(text)} <small><b>{escape(note)}</b></small></mark>"
    )
