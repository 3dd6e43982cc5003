"""A latitude or a longitude, however it is spelled."""

import math
import re

_NUMBER = r"((?:\d+(?:[.,]\d+)?|\.\d+)(?:E[-+]?\d\d?)?)"
_DEGREES = re.compile(
    rf"([-+−])?{_NUMBER}(?:\s*°(?:\s*{_NUMBER}\s*['′’](?:\s*{_NUMBER}\s*(?:[\"″”]|''))?)?)?\s*([NSEW])?"
)


def degrees_of(value: object, most: int) -> float:
    """Of a number, or text such as `-3,5` and `52°31′N`; otherwise NaN."""
    if isinstance(value, bool) or not (found := _DEGREES.fullmatch(str(value)[:40].strip().upper())):
        return value if isinstance(value, float) and abs(value) <= most else math.nan
    degrees = sum(float((part or "0").replace(",", ".")) / 60**place for place, part in enumerate(found.groups()[1:4]))
    is_negative = found[1] in ("-", "−") or found[5] in ("S", "W")
    return math.nan if degrees > most else -degrees if is_negative else degrees


def position_of(lat: object, lon: object) -> tuple[float, float]:
    position = (math.nan, math.nan) if lat is None else (degrees_of(lat, 90), degrees_of(lon, 360))
    return (math.nan, math.nan) if math.isnan(sum(position)) else position
