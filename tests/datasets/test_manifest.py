"""Label tables, as people save them."""

import shutil
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from support.paths import SELF_TEST_DIRECTORY

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.manifest import load_anatomy_samples, load_samples
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.xray_result import LungExtent
from covidnet_gui.evaluation.reference import get_diagnosis

CLEAN_TABLE = "path,label\né.png,covid\nb.png,normal\n"
EXPECTED = [("é.png", "covid"), ("b.png", "normal")]


@pytest.fixture
def table_path(tmp_path):
    for name in ("é.png", "b.png"):
        shutil.copy(SELF_TEST_DIRECTORY / "ramp.png", tmp_path / name)
    shutil.copy(SELF_TEST_DIRECTORY / "tone.wav", tmp_path)
    return tmp_path / "labels.csv"


def load_text(table_path, text):
    table_path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_samples(table_path)


def save_workbook(table_path, **rows_by_sheet):
    workbook = Workbook()
    for title, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(table_path.with_suffix(".xlsx"))
    return workbook


def summarize(samples):
    return [(sample.path.name, sample.label) for sample in samples]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_TABLE,
        "\ufeffFile name;Label\r\né.png; COVID-19 \r\n\r\nb.png;No finding.",
        "label\tpath\rcovid\te\u0301.png\rNORMAL\t.\\b.png",
        f'Films of March; "North" clinic, 2026\n\n{CLEAN_TABLE}',
        f'# Exported: 2026-03-14\n"An open quote\n{CLEAN_TABLE}',
        f"sep=,\nDetails,\n{CLEAN_TABLE}Total,2\nChecked on Monday,",
        "path,label,age\n,,years\né.png,covid,3\npath,label,age\nb.png,normal,4\nTotal,,7",
        f"```csv\n{CLEAN_TABLE}```",
        "| path | label |\n|---|---|\n| é.png | covid |\n| b.png | normal |",
        "image,path,label\n1,é.png,covid\n2,b.png,normal\n3,b.png,Normal",
    ],
)
def test_a_variant_reads_like_the_clean_table(text, table_path):
    assert summarize(load_text(table_path, text)) == EXPECTED


def test_a_table_on_a_later_sheet_under_a_title(table_path):
    rows = [["March"], [], [None, "Path", "Label"], [None, "é.png", "covid"]]
    save_workbook(
        table_path, Notes=[["Read me"]], March=rows, April=[["path", "label"], ["b.png", "normal"]]
    )
    assert summarize(load_samples(table_path.with_suffix(".xlsx"))) == EXPECTED


def test_a_merged_label_applies_to_each_row(table_path):
    workbook = save_workbook(table_path, Films=[["path", "label"], ["é.png", "TB"], ["b.png"]])
    workbook["Films"].merge_cells("B2:B3")
    workbook.save(table_path.with_suffix(".xlsx"))
    samples = load_samples(table_path.with_suffix(".xlsx"))
    assert [(s.label, get_diagnosis(s)) for s in samples] == [("other", "tuberculosis")] * 2


def test_a_spreadsheet_date_becomes_iso(table_path):
    row = ["tone.wav", "positive", datetime(2026, 3, 4)]
    save_workbook(table_path, Coughs=[["path", "label", "date"], row])
    assert load_samples(table_path.with_suffix(".xlsx"))[0]["date"] == "2026-03-04"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN_TABLE.encode("cp1252"), "not UTF-8"),
        (CLEAN_TABLE.encode("utf-16-le"), "not UTF-8"),
        ("Title\n\npath,label\né.png,1", "row 4: “1” is not a label"),
        ("path,label\né.png,TB?", "“TB\\?” is not a label"),
        ("path,label\né.png,", "row 2: the label is empty"),
        ("path,label\nc.png,", "“c.png” was not found"),
        ("path,label\nIM0001,covid", "“IM0001” was not found"),
        ("path,label\né.png,covid\né.png,normal", "already has the label"),
        ("a,b\n1,2", "names a `path` and a `label` column"),
        ("path,label,Label\né.png,covid,normal", "two columns that could be `label`"),
        ("path,label\né.png,covid,3", "more cells"),
        ("path,label,split\né.png,covid,fold 1", "not a split"),
        ("path,label,boxes\né.png,covid,120 80 40 40", "in fractions"),
        ("path,label,date\ntone.wav,positive,01/02/2026", "year first"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(content, cause, table_path):
    with pytest.raises(LabelError, match=cause):
        load_text(table_path, content)


def test_optional_columns_are_normalized(table_path):
    first, second = load_text(
        table_path,
        "path;label;Source;Gender;Age (years);View;Extent right;Extent left;Split\n"
        "é.png;covid;North;F;1,5;ap;2;0,5;Validation\n"
        "b.png;normal;NORTH.;;n/a;;;;",
    )
    assert (first.sex, first.age_years, first.view, first.split) == (Sex.FEMALE, 1.5, "AP", "val")
    assert first.extent == LungExtent(2, 0.5)
    assert (second.source, second.sex, second.age_years, second.extent) == ("North", *[None] * 3)


def test_boxes_masks_and_anatomy_are_loaded(table_path, tmp_path):
    (tmp_path / "annotations.csv").write_text(
        "path,finding,x,y,width,height\nb.png,opacity,0,0,1,1\nb.png,effusion,0,0.5,0.5,0.5"
    )
    (tmp_path / "anatomy.csv").write_text("path,heart,ctr\nb.png,masks/heart.png,0.46")
    text = "path,label,source,boxes,pneumothorax\nb.png,other,siim,0 0 1 1,masks\\b.png"
    (sample,), (anatomy_sample,) = load_text(table_path, text), load_anatomy_samples(table_path)
    assert sample.boxes_by_finding == {
        "opacity": ((0, 0, 1, 1),),
        "effusion": ((0, 0.5, 0.5, 0.5),),
    }
    assert sample.get_mask_path("pneumothorax") == tmp_path / "masks" / "b.png"
    assert sample.hospital == "nih"
    assert (anatomy_sample.label, anatomy_sample.cardiothoracic_ratio) == ("", 0.46)


def test_one_directory_for_each_label(tmp_path):
    for name in ("test/Normal", "test/TB"):
        (tmp_path / name).mkdir(parents=True)
        shutil.copy(SELF_TEST_DIRECTORY / "ramp.png", tmp_path / name)
    samples = load_samples(tmp_path)
    assert [get_diagnosis(sample) for sample in samples] == ["normal", "tuberculosis"]
    assert {sample.split for sample in samples} == {"test"}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(position=st.floats(0, 1), replacement=st.binary(max_size=8))
def test_a_corrupted_table_gives_samples_or_a_named_error(
    suffix, table_path, position, replacement
):
    table_path.write_bytes(CLEAN_TABLE.encode())
    save_workbook(table_path, Films=[["path", "label"], *EXPECTED])
    path = table_path.with_suffix(suffix)
    content = path.read_bytes()
    offset = int(position * len(content))
    path.write_bytes(content[:offset] + replacement + content[offset + len(replacement) :])
    with suppress(LabelError):
        assert set(summarize(load_samples(path))) <= set(EXPECTED)


def test_anatomy_in_another_directory_is_ignored(table_path, tmp_path):
    table_path.write_bytes(CLEAN_TABLE.encode())
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "anatomy.csv").write_text("path,ctr\n../b.png,0.46")
    assert load_anatomy_samples(table_path) == []
