"""Which events happened by a given day, however their dates are written."""

import re
from datetime import date

import numpy as np

from ...errors import InputError
from ...files.dates import meanings, readings
from ...language import tr


def read_last_date(text: str) -> date:
    """The day that the user gave, or the last of the year or month. The year must come first."""
    if re.match(r"\s*\d{4}\b", text) and (days := meanings(text)):
        return days["day first"]
    raise InputError(tr("Write the last date as 2019 or 2019-06-30, not '{text}'.", text=text))


def happened_by(texts: np.ndarray, last: date, where: str) -> np.ndarray:
    """False where blank. An event with only a year counts once that year has ended."""
    days, *others = readings(texts, where)
    for other in others:
        if unclear := [text for text in days if (days[text] <= last) != (other[text] <= last)]:
            raise InputError(
                tr(
                    "{where}: '{unclear}' may have its day or its month first. Write it as 2019-06-30.",
                    where=where,
                    unclear=unclear[0],
                )
            )
    return np.array([bool(text) and days[text] <= last for text in texts], bool)


def years_of(texts: np.ndarray) -> np.ndarray:
    """Each text's year, with NaN where it is blank or no date. The order of day and month does not matter here."""
    years = {text: next((day.year for day in meanings(text).values()), np.nan) for text in set(texts) if text}
    return np.array([years.get(text, np.nan) for text in texts], float)
