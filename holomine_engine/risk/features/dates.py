"""Which events happened by a given day, however their dates are written."""

import re
from datetime import date, datetime, timedelta

import numpy as np

from ...errors import InputError

_FORMS: tuple[str, ...] = ("%Y", "%Y %m", "%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y")
_FORMS += tuple(form.replace("%m", month) for form in _FORMS[4:] for month in ("%b", "%B"))


def _last_day(text: str, form: str) -> date | None:
    """The day itself, or the last of the year or month if no more is given."""
    bare = " ".join(re.split(r"[-/.,\s]+", re.sub(r"[T ]+\d\d?:\d\d.*", "", text).strip()))
    try:
        day = datetime.strptime(bare, form).date()
    except ValueError:
        return None
    if "%d" in form:
        return day
    return (day + timedelta(31)).replace(day=1) - timedelta(1) if "%m" in form else day.replace(month=12, day=31)


def read_last_date(text: str) -> date:
    for form in _FORMS[:3]:
        if day := _last_day(text, form):
            return day
    raise InputError(f"Write the last date as 2019 or 2019-06-30, not '{text}'.")


def happened_by(texts: np.ndarray, last: date, where: str) -> np.ndarray:
    """False where blank. An event with only a year counts once that year has ended."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    if not distinct:
        return np.zeros(len(texts), bool)
    # A column may mix bare years with full dates, but not two orders of day and month.
    plain = {text: day for text in distinct for form in _FORMS[:3] if (day := _last_day(text, form))}
    rest = [text for text in distinct if text not in plain]
    readings = [plain | {text: day for text in rest if (day := _last_day(text, form))} for form in _FORMS[3:]]
    fullest = max(readings, key=len)
    if odd := [text for text in rest if text not in fullest]:
        raise InputError(f"{where}: '{odd[0]}' is not a date like the others. Write dates as 2019-06-30.")
    for reading in (reading for reading in readings if len(reading) == len(distinct)):
        if unclear := [text for text in rest if (reading[text] <= last) != (fullest[text] <= last)]:
            raise InputError(f"{where}: '{unclear[0]}' may have its day or its month first. Write it as 2019-06-30.")
    return np.array([bool(text) and fullest[text] <= last for text in texts], bool)
