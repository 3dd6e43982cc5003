import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.formats.iris import entity_iri, escaped, known_id

DBPEDIA = "http://dbpedia.org/resource/"


# By the list in DBpediaNamespace.scala, of dbpedia/extraction-framework.
@pytest.mark.parametrize(
    ("title", "spelled"),
    [
        ("C++", "C++"),
        ("Zürich", "Zürich"),
        ("東京 = AT&T's (1,2);~!$*@:/", "東京_=_AT&T's_(1,2);~!$*@:/"),
        ('"#%<>?[\\]^`{|}\t\x7f', "%22%23%25%3C%3E%3F%5B%5C%5D%5E%60%7B%7C%7D%09%7F"),
    ],
)
@pytest.mark.parametrize("prefix", [DBPEDIA, "http://de.dbpedia.org/resource/", ""])
def test_dbpedia_escapes_only_its_own_list(prefix, title, spelled):
    assert escaped(entity_iri(title, prefix)) == prefix + spelled


def test_a_wiki_keeps_its_own_spelling():
    assert entity_iri("C++ ü", "https://en.wikipedia.org/wiki/") == "https://en.wikipedia.org/wiki/C%2B%2B_%C3%BC"


@given(st.text(st.sampled_from("Cü+%2B ?#東\x85\n"), min_size=1))
def test_both_spellings_are_read_as_the_title(title):
    assert known_id(entity_iri(title, DBPEDIA)) == known_id(DBPEDIA + entity_iri(title, "w/")[2:]) == title
