"""Numbers, dates and ages in the active locale.

English uses ISO dates and a decimal point, so it reaches a verdict without importing Babel.
"""

from datetime import date, datetime
from functools import cache
from string import Formatter
from typing import TYPE_CHECKING

from covidnet_gui.domain.triage import YOUNG_INFANT_AGE_DAYS
from covidnet_gui.domain.visit import DAYS_PER_YEAR
from covidnet_gui.messages.translation import (
    SOURCE_LANGUAGE,
    get_language,
    get_locale_name,
    ngettext,
)

if TYPE_CHECKING:
    from babel import Locale

MAX_AGE_IN_MONTHS = 23


class _LocaleFormatter(Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        text = format(value, format_spec)
        if not isinstance(value, int | float) or get_language() == SOURCE_LANGUAGE:
            return text
        from babel.numbers import get_decimal_symbol, get_group_symbol

        locale = _get_locale()
        symbols = {ord("."): get_decimal_symbol(locale), ord(","): get_group_symbol(locale)}
        return text.translate(symbols)


def format_message(template: str, /, **parameters: object) -> str:
    """Like `str.format` on a translated `template`, with the locale's number symbols."""
    return _LocaleFormatter().vformat(template, (), parameters)


def format_number(value: float, digits: int = 0) -> str:
    return _LocaleFormatter().format_field(value, f".{digits}f")


def format_percent(fraction: float) -> str:
    if get_language() == SOURCE_LANGUAGE:
        return f"{fraction:.0%}"
    from babel import numbers

    return numbers.format_percent(fraction, locale=_get_locale())


def format_date(day: date) -> str:
    if get_language() == SOURCE_LANGUAGE:
        return f"{day:%Y-%m-%d}"
    from babel import dates

    return dates.format_date(day, "medium", _get_locale())


def format_datetime(moment: datetime) -> str:
    return f"{format_date(moment)} {moment:%H:%M}"


def format_month(day: date) -> str:
    from babel import dates

    return dates.format_skeleton("yMMMM", day, locale=_get_locale())


def format_age(age_years: float) -> str:
    """Return completed days under two months, months under two years, and otherwise years."""
    days = round(age_years * DAYS_PER_YEAR)
    # The extra day keeps a birthday from falling short: 365 days are under `DAYS_PER_YEAR`.
    months = int((days + 1) / DAYS_PER_YEAR * 12)
    if days < YOUNG_INFANT_AGE_DAYS:
        return ngettext("{count} day", "{count} days", days).format(count=days)
    if months <= MAX_AGE_IN_MONTHS:
        return ngettext("{count} month", "{count} months", months).format(count=months)
    return ngettext("{count} year", "{count} years", months // 12).format(count=months // 12)


def _get_locale() -> Locale:
    return _parse_locale("en_GB" if get_language() == SOURCE_LANGUAGE else get_locale_name())


@cache
def _parse_locale(locale_name: str) -> Locale:
    """Fall back to the language alone for a region that CLDR does not pair with it."""
    from babel import Locale, localedata

    is_known = localedata.exists(locale_name)
    return Locale.parse(locale_name if is_known else locale_name.partition("_")[0])
