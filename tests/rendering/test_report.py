import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime
from io import BytesIO

import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPageSize, QPalette
from PySide6.QtPrintSupport import QPrinter
from support.pdf_text import contains_text, extract_page_texts
from support.visits import create_visit

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.observations import (
    Conclusion,
    DangerSign,
    LabResult,
    LabTest,
    Referral,
    Review,
    VitalSigns,
)
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.domain.visit import FileKind, PendingFile, Visit
from covidnet_gui.domain.xray_result import Finding
from covidnet_gui.rendering.annotated_film import locate_film, render_annotated_film
from covidnet_gui.rendering.report import ReportOptions, print_report, render_report_pdf
from covidnet_gui.rendering.rich_text import create_document, create_paragraph
from covidnet_gui.rendering.xray_overlay import place_label
from covidnet_gui.xray.loader import load_radiograph

pytestmark = pytest.mark.usefixtures("qapp")


def count_images(content):
    return sum(len(page.images) for page in PdfReader(BytesIO(content)).pages)


def replace_pixels(visit, pixels):
    film = visit.primary_film
    return replace(visit, films=(replace(film, analysis=replace(film.analysis, pixels=pixels)),))


def test_report_holds_the_whole_visit():
    visit = create_visit(
        xray_fields={"findings": {"effusion": Finding(0.8, True)}, "model_version": "v1"},
        patient=Patient(name="Name", patient_id="A-17", birth_date=date(2026, 1, 1), sex=Sex.MALE),
        created_at=datetime(2026, 4, 5, 9, 30),
        vital_signs=VitalSigns(88, 52, 38.5, (DangerSign.CONVULSIONS,)),
        lab_results=(LabResult(LabTest.XPERT, False),),
        review=Review(Conclusion.TUBERCULOSIS),
        referral=Referral("District hospital", datetime(2026, 4, 6)),
    )
    earlier_visit = create_visit("normal", created_at=datetime(2026, 2, 3))
    content = render_report_pdf(visit, ReportOptions("North clinic", "Duty doctor", earlier_visit))
    for expected in (
        *("North clinic", "Duty doctor", "A-17", "3 months", "Male", "2026-04-05 09:30"),
        *("88%", "52 breaths", "38.5 °C", "Convulsions", "Xpert MTB/RIF: negative"),
        *("Emergency. Clinician: Suspected tuberculosis", "Model: Pneumonia pattern, typical"),
        *("Pleural effusion: present, score 80%", "District hospital", "film of 2026-02-03"),
        *("1 cough in 1 bout", "Models v1", "not a diagnosis", "signature"),
    ):
        assert contains_text(content, expected), expected


@pytest.mark.parametrize(
    "name", ["<b>Müller</b> &amp;", "<img src=image-0>", "Люксембург", "山田 太郎", "Griffith"]
)
def test_user_text_stays_copyable_text(name):
    visit = create_visit(name=name, note=f"Note: {name}")
    (text,) = extract_page_texts(render_report_pdf(visit, ReportOptions(name, name)))
    assert text.count(name.replace(" ", "")) == 5  # patient, clinic, note, signature and footer


@given(
    st.text(st.characters(categories=("L", "N", "P", "S")) | st.sampled_from("<>& "), min_size=1)
)
def test_paragraph_text_is_never_markup(text):
    document = create_document()
    document.setHtml(create_paragraph(f"a{text}z"))
    assert document.toRawText() == f"a{text}z".replace("\ufffc", " ")


@pytest.mark.parametrize("cough", [None, "inconclusive"])
def test_long_note_flows_over_pages_whole_and_once(cough):
    words = [f"w{index}x" for index in range(2500)]
    note = " ".join(words[:2400]) + "\n" + "\n".join(words[2400:])
    pages = extract_page_texts(render_report_pdf(create_visit(cough=cough, name="Name", note=note)))
    assert re.findall(r"w\d+x", "".join(pages)) == words
    for number, text in enumerate(pages, 1):
        assert f"Page{number}of{len(pages)}·Name" in text


def test_printer_gets_every_page_on_another_paper_size(tmp_path):
    visit, printer = create_visit(note="word " * 1000 + "last"), QPrinter()
    printer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter))
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    print_report(visit, printer)
    pages = extract_page_texts((tmp_path / "printed.pdf").read_bytes())
    assert len(pages) == 2
    assert "".join(pages).count("word") == 1000


def test_missing_inputs_leave_no_empty_section():
    film_only = render_report_pdf(create_visit(cough=None))
    assert count_images(film_only) == count_images(render_report_pdf(create_visit())) - 1
    assert not contains_text(film_only, "Cough")
    vital_signs_only = render_report_pdf(Visit(vital_signs=VitalSigns(85)))
    assert contains_text(vital_signs_only, "Emergency: low oxygen")
    assert not contains_text(vital_signs_only, "Drop a chest X-ray")


def test_report_warns_of_another_patients_film():
    metadata = DicomMetadata(patient_id="2", patient_name="Other")
    visit = create_visit(name="Name", patient_id="1", xray_fields={"metadata": metadata})
    assert contains_text(render_report_pdf(visit), "the film's file names Other 2")


def test_pending_film_withholds_the_headline():
    visit = create_visit("normal", pending_files=(PendingFile(FileKind.XRAY, "film.png"),))
    assert not contains_text(render_report_pdf(visit), "No pneumonia pattern found")


def test_page_is_the_same_in_a_dark_theme_and_on_a_worker_thread(qapp):
    def render_page():
        return pypdfium2.PdfDocument(render_report_pdf(visit))[0].render().to_numpy().copy()

    visit, palette = create_visit(), qapp.palette()
    expected = render_page()
    qapp.setPalette(QPalette(QColor("black")))
    try:
        with ThreadPoolExecutor(1) as executor:
            assert np.array_equal(executor.submit(render_page).result(), expected)
    finally:
        qapp.setPalette(palette)


@pytest.mark.parametrize("shape", [(1500, 1201), (300, 400), (2000, 100)])
def test_annotated_film_is_located_and_its_corners_are_uncovered(shape):
    visit = replace_pixels(create_visit(), np.full(shape, 100, np.uint8))
    image = render_annotated_film(visit)
    box = locate_film(image, visit.primary_film.analysis)
    height, width, channel_count = image.shape
    assert (channel_count, image.dtype) == (3, np.uint8)
    left, right = round(box.x * width), round((box.x + box.width) * width)
    bottom = round(box.height * height)
    assert (right - left) / bottom == pytest.approx(shape[1] / shape[0], rel=0.02)
    assert (image[: bottom // 3, left + 1 : right - 1] == 100).all()
    assert (image[:bottom] == (0xFF, 0xD2, 0x3C)).all(axis=2).any()  # a finding's box
    assert image[bottom + 2 :].max() == 255  # the verdict


def test_annotated_film_shows_the_review_but_no_name():
    image = render_annotated_film(create_visit())
    assert np.array_equal(image, render_annotated_film(create_visit(name="Name", patient_id="1")))
    reviewed_image = render_annotated_film(create_visit(review=Review(Conclusion.AGREE)))
    assert not np.array_equal(image, reviewed_image)


def test_labels_of_coincident_boxes_do_not_overlap():
    film_rect, box, label_rects = QRectF(0, 0, 400, 400), QRectF(350, 0, 50, 100), []
    for _ in range(4):
        label_rect = place_label(QSizeF(120, 17), box, film_rect, label_rects)
        assert film_rect.contains(label_rect)
        assert not any(label_rect.intersects(other) for other in label_rects)
        label_rects.append(label_rect)


def test_report_is_never_analyzed_as_a_film():
    with pytest.raises(UnreadableError, match="written by COVIDNet"):
        load_radiograph(MemoryPath("report.pdf", render_report_pdf(create_visit())))


def test_cough_added_on_a_later_day_is_dated():
    visit = create_visit(created_at=datetime(2026, 4, 5, 9, 30))
    for added_at, is_dated in ((datetime(2026, 4, 5, 18), False), (datetime(2026, 5, 6), True)):
        visit = replace(visit, recordings=(replace(visit.recordings[0], added_at=added_at),))
        content = render_report_pdf(visit)
        assert contains_text(content, f"Added on {added_at.date()}") == is_dated
    deidentified = render_report_pdf(visit, ReportOptions(is_deidentified=True))
    assert not contains_text(deidentified, "2026-05-06")


def test_comparison_and_signature_share_one_page():
    visit = create_visit(cough=None, review=Review(Conclusion.AGREE))
    content = render_report_pdf(visit, ReportOptions(earlier_visit=create_visit("normal")))
    assert len(extract_page_texts(content)) == 1


@pytest.mark.parametrize("study_date", ["", "2025-05-30"])
def test_film_is_captioned_with_its_acquisition_date(study_date):
    metadata = DicomMetadata(study_date=study_date, acquired_at="2025-06-02T08:15:00")
    content = render_report_pdf(create_visit(xray_fields={"metadata": metadata}))
    assert contains_text(content, "2025-06-02") and not contains_text(content, "2025-05-30")
