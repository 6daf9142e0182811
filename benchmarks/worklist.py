"""Times the store's queries at two sizes: `python -m benchmarks.worklist [SMALL LARGE]`.

The simulated clinic sees 50 patients a day, so the larger store has a longer history.
"""

import random
import sys
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from shutil import copytree
from sqlite3 import Connection
from tempfile import TemporaryDirectory

from covidnet_gui.domain.observations import Conclusion, Review, VitalSigns
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import Finding, XrayAnalysis, XrayOutcome, XrayResult
from covidnet_gui.services.worklist import PAGE_SIZE
from covidnet_gui.storage.repository import write_visit
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.summary import compute_summary
from covidnet_gui.storage.worklist_query import SortOrder, WorklistQuery, query_worklist

VISITS_PER_DAY = 50
REPEAT_COUNT = 15
START_TIME = datetime(2020, 1, 1).astimezone()
MONTH = START_TIME.date(), START_TIME.date() + timedelta(days=30)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnrstz" for vowel in "aeiou"]
QUERIES = {
    "open the list": WorklistQuery(),
    "most urgent first": WorklistQuery(order=SortOrder.URGENT),
    "search an id": WorklistQuery("P004321"),
    "search one letter": WorklistQuery("m"),
    "search, no match": WorklistQuery("nobody"),
    "not reviewed": WorklistQuery(is_unreviewed=True),
    "emergencies": WorklistQuery(priority=Priority.EMERGENCY),
    "one finding": WorklistQuery(finding="effusion"),
    "one month": WorklistQuery(start_date=MONTH[0], end_date=MONTH[1]),
}


def create_visit(index: int) -> Visit:
    rng = random.Random(index)
    score = rng.random()
    result = XrayResult(
        f"{index}.dcm",
        XrayOutcome.ABNORMAL if score > 0.6 else XrayOutcome.NORMAL,
        probabilities={"normal": 1 - score, "pneumonia": 0, "covid": 0, "other": score},
        findings={"effusion": Finding(score, score > 0.95)},
    )
    name = " ".join("".join(rng.choices(SYLLABLES, k=3)) for _ in range(2))
    return Visit(
        patient=Patient(patient_id=f"P{index:06}", name=name),
        created_at=START_TIME + timedelta(days=index / VISITS_PER_DAY),
        films=(Attachment(XrayAnalysis(result)),),
        vital_signs=VitalSigns(spo2_percent=85 if rng.random() < 0.02 else 97),
        review=Review(Conclusion.AGREE) if rng.random() < 0.9 else None,
    )


def add_visits(connection: Connection, indexes: range) -> None:
    for index in indexes:
        write_visit(connection, create_visit(index))


def measure_milliseconds(directory: Path, query: Callable[[Connection], object]) -> float:
    """Processor time, including that of opening the store."""
    start = time.process_time()
    with closing(Store(directory)) as store:
        store.read(query)
    return (time.process_time() - start) * 1000


def run_benchmark(small_count: int = 10_000, large_count: int = 100_000) -> None:
    tasks: dict[str, Callable[[Connection], object]] = {
        name: partial(query_worklist, query=query, limit=PAGE_SIZE)
        for name, query in QUERIES.items()
    }
    tasks["monthly count"] = partial(compute_summary, start_date=MONTH[0], end_date=MONTH[1])
    with TemporaryDirectory() as root:
        small, large = Path(root, "small"), Path(root, "large")
        with closing(Store(small)) as store:
            store.write(add_visits, range(small_count))
        with closing(Store(copytree(small, large))) as store:
            store.write(add_visits, range(small_count, large_count))
        print(f"| task | {small_count:,} visits, ms | {large_count:,} visits, ms | ratio |")
        for name, task in tasks.items():
            before, after = (
                min(measure_milliseconds(directory, task) for _ in range(REPEAT_COUNT))
                for directory in (small, large)
            )
            print(f"| {name} | {before:.1f} | {after:.1f} | {after / before:.1f} |")


if __name__ == "__main__":
    run_benchmark(*map(int, sys.argv[1:]))
