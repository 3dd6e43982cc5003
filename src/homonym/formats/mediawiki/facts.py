"""The type, life dates and coordinates that an article states in its categories, its infobox and `{{coord}}`."""

import re
from collections.abc import Iterable

from homonym.records import Entity
from homonym.text.kinds import NO_NAME, kind_of

# The names of categories, with # for the year.
_LIFE_CATEGORIES = {
    "born": "# births|AD # births|Geboren #|Naissance en #|Nacidos en #|Nacidas en #|Nascidos em #|Nati nel #|"
    "Urodzeni w #|Födda #|Fødsler i #|Født i #|Narození #|Родившиеся в # году|Народились #|Народились у #|"
    "Народились в #|#年生|#年出生|#년 출생",
    "died": "# deaths|AD # deaths|Gestorben #|Décès en #|Fallecidos en #|Fallecidas en #|Mortos em #|Morti nel #|"
    "Zmarli w #|Avlidna #|Dødsfall i #|Døde i #|Úmrtí #|Умершие в # году|Померли #|Померли у #|Померли в #|"
    "#年没|#年逝世|#년 사망",
}
_FACT_OF_CATEGORY = {name: fact for fact, names in _LIFE_CATEGORIES.items() for name in names.split("|")}
# French names the month too.
_CATEGORY = re.compile(r"[^:]*+:\s*+(?:(\w+ en )[^\W\d]++ |([^|\]\d]*+))(\d{1,4}(?: BC)?)([^|\]]*+)")

_INFOBOX = re.compile(r"\{\{\s*+(?:\w+:)?infobox[\s_]*+([^|{}<\n]{0,60})", re.IGNORECASE)
_ORGANIZATIONS = ("band", "club", "school", "airline")
_LIFE_ARGUMENT = re.compile(r"\|\s*+(birth|death)[_ ]?date\s*+=[ \t]*+((?:\{\{[^{}]*+\}\}|[^|\n<{]){0,200})")
_DATE_TEMPLATE = re.compile(
    r"\{\{[^|]*+\|(?>[^|=]*+=[^|]*+\|)*+\s*+(\d{3,4})\s*+(?:\|\s*+(\d\d?)\s*+\|\s*+(\d\d?)\b|[|}])"
)
_WRITTEN_YEAR = re.compile(r"\b\d{3,4}\b")

_COORDINATES = re.compile(r"\{\{\s*+[Cc]oor(?:d|[ _]\w{1,10}(?: \w{1,10})?)\s*+\|([^{}]*+)\}\}")
_COORDINATES_ARGUMENT = re.compile(r"\|\s*+coord(?:s|inates)?\s*+=\s*+" + _COORDINATES.pattern)
_OF_THE_PAGE = re.compile(r"display\s*+=\s*+(?i:[a-z, ]*title|(?:it|ti|t)\b)|^\{\{\s*+[Cc]oor[ _]")
_ANGLE = r"(-?[\d.]+)(?:[|/]([\d.]*))?(?:[|/]([\d.]*))?[|/]"
_WITH_SIDES = re.compile(rf"{_ANGLE}([NS])\|{_ANGLE}([EWO])")
_DECIMAL = re.compile(r"(-?[\d.]+)()()()\|(-?[\d.]+)()()()(?:\||$)")
_NAMED_ANGLE = re.compile(r"\|\s*+(NS|EW)\s*+=([^|}]*+)")
_OTHER_GLOBE = re.compile(r"globe\s*+[:=]\s*+(?!earth|[|}])", re.IGNORECASE)


def read_facts(clues: Iterable[str]) -> Entity:
    """What several categories disagree on, as on the page of two brothers, is left out."""
    facts: Entity = {}
    years: dict[str, set[str]] = {}
    for clue in clues:
        if clue.startswith("[["):
            found = _CATEGORY.match(clue.replace("_", " "))
            if found and (fact := _FACT_OF_CATEGORY.get(f"{found[1] or found[2]}#{found[4].rstrip()}")):
                years.setdefault(fact, set()).add(found[3])
        elif infobox := _INFOBOX.match(clue):
            facts = _read_infobox(infobox[1], clue) | facts
        elif clue[2:12].lower() == "coordinate":  # German; with `text` alone, it is of some other place
            angles = dict(_NAMED_ANGLE.findall(clue))
            if not re.search(r"\|\s*text\s*=", clue) or "article" in clue:
                facts |= _position(f"{angles.get('NS')}|{angles.get('EW')}", clue)
        elif _OF_THE_PAGE.search(clue) and (found := _COORDINATES.match(clue)):
            facts |= _position(found[1], clue)
    for fact, (year, *others) in years.items():
        if not others and not facts.get(fact, "").startswith(year.zfill(4)):
            facts[fact] = written_year(-int(year[:-3]) if year.endswith("BC") else int(year))
    return facts | {"type": "person"} if "born" in facts or "died" in facts else facts


def written_year(year: int) -> str:
    """Two digits alone would be taken for a day."""
    return f"{-year} BC" if year < 0 else f"AD {year}" if year < 100 else str(year)


def _read_infobox(kind: str, wikitext: str) -> Entity:
    """Its name is the type if that is a word such as `settlement`, and not a code such as `cvg`."""
    kind = " ".join(kind.replace("_", " ").lower().split())
    kind = "organization" if kind.rpartition(" ")[2] in _ORGANIZATIONS else kind
    facts: Entity = {"type": kind} if kind_of(kind) & ~NO_NAME else {}
    for event, value in reversed(_LIFE_ARGUMENT.findall(wikitext)):
        if date := _read_date(value):
            facts["born" if event == "birth" else "died"] = date
    if found := _COORDINATES_ARGUMENT.search(wikitext):
        facts |= _position(found[1], found[0])
    return facts


def _read_date(value: str) -> str | None:
    if "BC" in value or "B.C" in value or "based on age" in value:
        return None
    if found := _DATE_TEMPLATE.search(value):
        return f"{int(found[1]):04}-{int(found[2]):02}-{int(found[3]):02}" if found[2] else found[1]
    found = _WRITTEN_YEAR.search(value)
    return found[0] if found else None


def _position(arguments: str, template: str) -> Entity:
    """Of `51|30|N|0|7|W` or `51.5|-0.12`, if it is on Earth."""
    arguments = "|".join("".join(each.split()) for each in arguments.split("|") if "=" not in each)
    found = _WITH_SIDES.match(arguments) or _DECIMAL.match(arguments)
    if not found or _OTHER_GLOBE.search(template):
        return {}
    try:
        lat, lon = _degrees(*found.groups()[:4]), _degrees(*found.groups()[4:])
    except ValueError:
        return {}
    return {"lat": lat, "lon": lon} if abs(lat) <= 90 and abs(lon) <= 180 else {}


def _degrees(degrees: str, minutes: str | None, seconds: str | None, side: str) -> float:
    angle = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return round(-angle if side in ("S", "W") else angle, 6)
