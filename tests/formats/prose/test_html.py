import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homonym import InputError, read
from homonym.formats.prose.html import from_html
from tests.formats.saving import save


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>We met Dorn&nbsp;<b>Halvik</b>.</p>", "We met Dorn Halvik."),
        ("<P>Dorn\r\n  Hal<i>vik<p>Vel&shy;lin<br>S&ouml;hne &#150; <br><br>x", "Dorn Halvik\n\nVellin\nSöhne –\n\nx"),
        ("<style>p{}</style><script>a='<p>x'</script><!-- y --><svg><text>z</text></svg>Vellin", "Vellin"),
        ("<table><tr><td>Orsa<td>Vellin</table><ul><li>a<li>b</ul>", "Orsa\n\nVellin\n\na\n\nb"),
        ("Halvik<sup><a>1</a></sup> and M<sup>c</sup>Tamm", "Halvik 1 and McTamm"),
        ("<a>Home</a><a>Vellin</a><span hidden>Tamm</span>Orsa", "Home Vellin\n\nTamm\n\nOrsa"),
        ("<pre>a\nb</pre></body></html>after", "a\nb\n\nafter"),
        ("", ""),
    ],
)
def test_markup_becomes_text(markup, text):
    assert list(read(save("a.html", markup))) == [{"id": "a.html", "text": text}]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("declared", "saved", "name"),
    [
        ("windows-1251", "cp1251", "Веллин"),
        ("Shift_JIS", "cp932", "維林"),
        ("iso-8859-1", "cp1252", "“Šarn”"),
        ("iso-8859-1", "utf-8", "Söhne"),
        ("iso-8859-1", "utf-16", "Söhne"),
        ("utf-16", "utf-8", "Vellin"),
        ("zlib", "utf-8-sig", "Söhne"),
    ],
)
def test_a_declared_encoding_counts_unless_the_file_is_unicode(declared, saved, name):
    page = f'<!DOCTYPE html><meta http-equiv="Content-Type" content="text/html; charset={declared}"><p>{name}'
    assert next(read(save("page", page.encode(saved))))["text"] == name


@pytest.mark.parametrize(
    "head",
    [
        '<meta name="date" content="2024-01-01"><meta property="article:published_time" content="2019-06-28T10:00Z">',
        '<script type="application/ld+json">{"datePublished": "2019-06-28"}</script>',
    ],
)
def test_title_and_date_are_kept(head):
    (document,) = read(save("a.htm", f"<title>A &amp; B</title>{head}<p>Vellin"))
    assert document == {"id": "a.htm", "text": "A & B\n\nVellin", "title": "A & B", "date": "2019-06-28"}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text("aé<&>\"' 林\n🚀"), st.sampled_from(["b", "span", "em"]))))
def test_inline_markup_changes_no_word(pieces):
    markup = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text, tag in pieces)
    assert from_html(markup, "")["text"] == " ".join("".join(text for text, _ in pieces).split())


def test_nesting_has_a_limit():
    with pytest.raises(InputError, match="nested over 2,000 levels"):
        list(read(save("a.html", "<div>" * 100_000)))
