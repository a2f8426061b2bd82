"""Dates as people and spreadsheets write them, in the sheets' languages."""

import calendar
import re
from collections.abc import Iterable
from datetime import date, timedelta

from ..errors import InputError
from ..language import tr
from .spreadsheets import folded

# How each month's name starts, in English, Spanish and Ukrainian.
_MONTHS = (
    "jan|ene|січ", "feb|лют", "mar|бер", "apr|abr|кві", "may|тра", "jun|чер", "jul|лип", "aug|ago|сер", "se[pt]|вер",  # noqa: RUF001
    "oct|жов", "nov|лис", "dec|dic|гру",  # noqa: RUF001
)  # fmt: skip
_FILLERS = ("de", "del", "of", "st", "nd", "rd", "th", "р", "року")  # noqa: RUF001
_SERIAL_START = date(1899, 12, 30)  # Day 0 of a spreadsheet, for every date after February 1900.
_LAST_TWO_DIGIT_YEAR = 68  # As in POSIX: 68 is 2068, and 69 is 1969.


def meanings(text: str) -> dict[str, date]:
    """The days that a text can mean, by the order that is assumed: "day first" and "month first".

    A bare year or month stands for its last day. Text that is no date has no meaning.
    """
    bare = re.sub(r"[T, ]+\d\d?:\d\d.*", "", text).strip()
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", bare):
        return _in_any_order(_SERIAL_START + timedelta(int(serial[1])))
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", bare):
        return _in_any_order(_day(*map(int, compact.groups())))
    numbers = re.findall(r"\d+", bare)
    words = [word for word in re.findall(r"[^\W\d]+", folded(bare)) if word not in _FILLERS]
    months = [number for word in words for number, start in enumerate(_MONTHS, 1) if re.match(start, word)]
    if len(months) != len(words) or len(months) > 1 or not 1 <= len(numbers) <= 3 - len(months):
        return {}
    if len(numbers[0]) == 4:
        return _in_any_order(_day(int(numbers[0]), *months, *map(int, numbers[1:])))
    year = _year(numbers[-1], is_whole_date=len(numbers) + len(months) == 3)
    rest = list(map(int, numbers[:-1]))
    # Nobody puts the month first between points.
    if months or len(rest) < 2 or re.fullmatch(r"\d+\.\s*\d+\.\s*\d+\.?", bare):
        return _in_any_order(_day(year, *months, *reversed(rest)))
    days = {"day first": _day(year, *reversed(rest)), "month first": _day(year, *rest)}
    return {order: day for order, day in days.items() if day}


def readings(texts: Iterable[str | None], where: str) -> list[dict[str, date]]:
    """The one or two ways in which a whole column can be read, each as the day of every text that is not blank."""
    meant = {text: meanings(text) for text in dict.fromkeys(texts) if text}
    orders = ("day first", "month first")
    ways = [{text: days[order] for text, days in meant.items() if order in days} for order in orders]
    fullest = max(ways, key=len)
    if odd := [text for text in meant if text not in fullest]:
        raise InputError(
            tr("{where}: '{odd}' is not a date like the others. Write dates as 2019-06-30.", where=where, odd=odd[0])
        )
    return [fullest, *(way for way in ways if len(way) == len(meant) and way != fullest)]


def _in_any_order(day: date | None) -> dict[str, date]:
    return {"day first": day, "month first": day} if day else {}


def _year(digits: str, is_whole_date: bool) -> int:
    """Or 0, which is no year."""
    if len(digits) == 2 and is_whole_date:
        return int(digits) + (2000 if int(digits) <= _LAST_TWO_DIGIT_YEAR else 1900)
    return int(digits) if len(digits) == 4 else 0


def _day(year: int, month: int = 12, day: int | None = None) -> date | None:
    try:
        return date(year, month, calendar.monthrange(year, month)[1] if day is None else day)
    except (ValueError, OverflowError):
        return None
