"""Renders what the DICOM result objects contain. Needs a QGuiApplication; any thread can call."""

from dataclasses import replace
from pathlib import Path

from covidnet_gui.common.atomic_write import open_atomic
from covidnet_gui.dicom.results.character_set import simplify_punctuation
from covidnet_gui.dicom.results.content import ResultContent
from covidnet_gui.dicom.results.objects import encode_object
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.labels import describe_review
from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import DISCLAIMER, compose_verdict
from covidnet_gui.rendering.annotated_film import locate_film, render_annotated_film
from covidnet_gui.rendering.report import render_report_pdf
from covidnet_gui.services.dicom_node.result_objects import build_film_objects


def render_result_content(visit: Visit) -> ResultContent:
    """`visit` has exactly one film, with its arrays."""
    (film,) = visit.films
    verdict = compose_verdict(visit)
    annotated_image = render_annotated_film(visit)
    # A viewer may show the summary alone, so it holds the warning.
    summary = ". ".join(filter(None, (verdict.headline, verdict.film_warning)))
    recorded_fields = replace(visit, films=(), recordings=())
    return ResultContent(
        film_key=film.key,
        revision=repr((film.key, film.analysis.result, verdict, recorded_fields)),
        result=film.analysis.result,
        patient=visit.patient,
        conclusion=visit.review.conclusion if visit.review else None,
        annotated_image=annotated_image,
        film_bounds=locate_film(annotated_image, film.analysis),
        pdf=render_report_pdf(visit),
        headline=simplify_punctuation(summary),
        details=simplify_punctuation(f"{verdict.model_result}\n{verdict.xray}".strip()),
        advice=simplify_punctuation(verdict.advice),
        review_status=simplify_punctuation(describe_review(visit.review)),
        disclaimer=simplify_punctuation(_(DISCLAIMER)),
    )


def write_dicom_results(visit: Visit, source_path: Path, output_directory: Path) -> list[Path]:
    """Write the objects of the primary film. A file with no image has none."""
    film = visit.primary_film
    if film is None or film.analysis.pixels is None:
        return []
    datasets = build_film_objects(visit, film, source_path, render_result_content)
    output_directory.mkdir(parents=True, exist_ok=True)
    paths = []
    for dataset in datasets:
        path = output_directory / f"{dataset.Modality}-{dataset.SOPInstanceUID}.dcm"
        with open_atomic(path) as temporary_path:
            temporary_path.write_bytes(encode_object(dataset))
        paths.append(path)
    return paths
