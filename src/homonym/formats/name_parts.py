"""A person's name and its other forms, from parts that have a column each."""

import re
from collections.abc import Mapping

from homonym.formats.tabular.cells import has_value

NAME_PARTS = {
    "title": "title honorific salutation prefix nameprefix anrede titel civilité",
    "first_name": "firstname firstnames givenname givennames forename forenames christianname fname vorname vornamen "
    "prénom prenom prénoms voornaam voornamen fornavn förnamn imię",
    "middle_name": "middlename middlenames middleinitial middle tussenvoegsel patronymic",
    "last_name": "lastname surname familyname lname nachname familienname zuname nomdefamille apellido apellidos "
    "cognome sobrenome achternaam efternavn etternavn efternamn nazwisko",
    "suffix": "suffix namesuffix",
    "nickname": "nickname nicknames knownas spitzname rufname surnom apodo roepnaam",
}
_WHOLE = re.compile(r",|\b\w\. \w")  # as `Tamm, O.` and `O. Tamm` are
_BRACKETED = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")


def full_names(name: str | None, parts: Mapping[str, str], *, is_whole: bool) -> list[str]:
    """The name, then its aliases. `parts` has a key for each column that the list has, even if its cell is empty."""
    first, last = parts.get("first_name", ""), parts.get("last_name", "")
    middle, suffix, nicknames = (_text(parts.get(part, "")) for part in ("middle_name", "suffix", "nickname"))
    is_part = not is_whole and ("first_name" in parts) != ("last_name" in parts)
    if name and is_part and not _WHOLE.search(name) and not _words(name) & _words(first or last):
        # Beside `Vorname`, `Name` is the family name. Beside `Surname`, it is the given name.
        first, last, name = first or (name if last else ""), last or name, None
    called = [each.strip(" \"'“”") for each in re.split(r"[|;,/]", nicknames) if each.strip(" \"'“”")]
    if not last or (name and not _words(name) & _words(last)):  # the parts may be those of a firm's contact
        return [each for each in (name or first, *called) if each]
    called += _BRACKETED.findall(first)
    first, middle = _BRACKETED.sub("", first), _BRACKETED.sub("", middle)
    whole = _joined(first, middle, last, suffix)
    forms = [name or whole, whole]
    if first:
        forms += [_joined(first, last), _joined(first, last, suffix)]
    if middle and len(first.rstrip(".")) == 1 < len(middle.rstrip(".")):  # `J. Orsa Tamm` goes by `Orsa`
        forms.append(_joined(middle, last))
    forms += [each if _words(last) <= _words(each) else _joined(each, last) for each in called]
    return list(dict.fromkeys(forms))


def _text(cell: str) -> str:
    return cell if has_value(cell) else ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _joined(*parts: str) -> str:
    return " ".join(" ".join(parts).split())
