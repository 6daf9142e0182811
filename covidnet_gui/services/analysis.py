"""Analyzes files into visits, for the window, the command line and `evaluate`."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from covidnet_gui.common.file_discovery import FilePair
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.identity import create_patient
from covidnet_gui.domain.observations import VitalSigns
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.inference.registry import ModelRegistry

WORKER_COUNT = min(os.process_cpu_count() or 1, 8)  # each worker holds its own interpreters


def analyze_file(
    path: Path,
    is_cough: bool,
    models: ModelRegistry,
    should_cancel: Callable[[], bool] = lambda: False,
) -> XrayAnalysis | CoughAnalysis:
    """Raises CancelledError if `should_cancel` returns True during a recording's analysis."""
    # Imported on demand, so that a film does not wait for the audio decoders.
    if is_cough:
        from covidnet_gui.cough.pipeline import analyze_cough_file

        cough = analyze_cough_file(path, models, should_cancel)
        cough_result = replace(cough.result, model_version=models.version)
        return CoughAnalysis(cough_result, cough.samples, cough.heatmap)
    from covidnet_gui.xray.pipeline import analyze_xray_file

    return analyze_xray_file(path, models)


def analyze_visit(
    pair: FilePair,
    models: ModelRegistry,
    *,
    patient: Patient | None = None,
    stated_age_years: float | None = None,
    vital_signs: VitalSigns | None = None,
) -> Visit:
    """Analyze the film and the cough in parallel. `patient` defaults to the film's tags."""
    film_path, cough_path = pair
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(analyze_file, cough_path, True, models) if cough_path else None
        films = (Attachment[Any](analyze_file(film_path, False, models)),) if film_path else ()
        recordings = (Attachment[Any](future.result()),) if future else ()
    return Visit(
        patient=patient or create_patient(films[0].metadata if films else DicomMetadata()),
        films=films,
        recordings=recordings,
        stated_age_years=stated_age_years,
        vital_signs=vital_signs or VitalSigns(),
    )


def analyze_visits(pairs: Iterable[FilePair], models: ModelRegistry) -> Iterator[Visit]:
    """Yield the visits in the order of `pairs`, with a bounded number in memory."""
    with ThreadPoolExecutor(WORKER_COUNT) as executor:
        yield from executor.map(
            lambda pair: analyze_visit(pair, models), pairs, buffersize=2 * WORKER_COUNT
        )
