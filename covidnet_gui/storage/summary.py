"""Counts of visits over a date range. They hold no name, id or note."""

from dataclasses import dataclass
from datetime import date
from sqlite3 import Connection

from covidnet_gui.storage.visit_index import AGE_BANDS

# The values of each group that are reported even when their count is 0, in display order.
GROUP_VALUES: dict[str, tuple[str, ...]] = {
    "conclusion": (
        *("normal", "covid", "pneumonia", "tuberculosis", "abnormal"),
        *("inconclusive", "no_result"),
    ),
    "priority": ("emergency", "soon", "routine", "none"),
    "finding": (),
    "sex": ("female", "male", "other", "unknown"),
    "age_band": (*AGE_BANDS.values(), "unknown"),
    "referral": ("referred", "not_referred"),
    "agreement": ("agreed", "overruled", "no_model_result", "not_reviewed"),
    "lab_result": (),
}


@dataclass(frozen=True)
class Summary:
    start_date: date | None
    end_date: date | None
    visit_count: int
    counts: dict[str, dict[str, int]]  # by group, then by value


def compute_summary(
    connection: Connection, start_date: date | None, end_date: date | None
) -> Summary:
    """Count the visits whose date is within the inclusive bounds."""
    counts = {group: dict.fromkeys(values, 0) for group, values in GROUP_VALUES.items()}
    cursor = connection.execute(
        "SELECT tag, count(*) FROM visit_index CROSS JOIN visit_tags ON index_id = id "
        "WHERE visit_date BETWEEN ? AND ? GROUP BY tag",
        [str(start_date or date.min), str(end_date or date.max)],
    )
    for tag, count in cursor:
        group, _, value = tag.partition(":")
        if group in counts:
            counts[group][value] = count
    return Summary(start_date, end_date, sum(counts["conclusion"].values()), counts)
