"""Labeled data: a manifest, a spreadsheet, or one directory for each class."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from covidnet_gui.common import file_types
from covidnet_gui.common.errors import LabelError
from covidnet_gui.common.file_discovery import list_files
from covidnet_gui.datasets import cells
from covidnet_gui.datasets.labels import Label, find_label, parse_label
from covidnet_gui.datasets.sample import MASK_COLUMNS
from covidnet_gui.datasets.sample import Sample as Sample
from covidnet_gui.datasets.table import TableRow, normalize_keyword, read_table
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.messages.translation import _

DEFAULT_EVALUATION_SPLITS = ("", "test", "external")
_BOX_COLUMNS = ("x", "y", "width", "height")
_NUMBER_COLUMNS = ("age", "extent_right", "extent_left", "ctr", "seconds")
_SUMMARY_ROW_NAMES = ("total", "totals", "grand_total", "sum", "count")

type BoxesByFinding = dict[str, tuple[BoundingBox, ...]]


def load_samples(data_path: Path) -> list[Sample]:
    if not data_path.exists():
        raise LabelError(_("{path} was not found.").format(path=data_path))
    table_paths = _find_label_tables(data_path)
    if table_paths:
        samples = [sample for path in table_paths for sample in _load_table(path)]
    else:
        samples = list(_load_directories(data_path))
    if not samples:
        raise LabelError(_("{path} holds no labelled files.").format(path=data_path))
    return samples


def load_anatomy_samples(data_path: Path) -> list[Sample]:
    """Load the unlabeled films of any `anatomy.csv` beside a label table of `data_path`."""
    table_paths = _find_label_tables(data_path)
    return [
        Sample(_require_file(path.parent, row), "", False, _parse_columns(path.parent, row))
        for table_path in table_paths
        for path in table_path.parent.glob("anatomy.csv")
        for row in read_table(path, ("path", "ctr")) or ()
    ]


def select_samples(
    samples: Sequence[Sample], splits: Sequence[str], sources: Sequence[str] | None
) -> list[Sample]:
    """Keep the samples with trusted labels in `splits` and, if any are given, in `sources`."""
    return [
        sample
        for sample in samples
        if sample.split in splits
        and sample.is_trusted
        and (not sources or sample.source in sources)
    ]


def _find_label_tables(data_path: Path) -> list[Path]:
    if data_path.is_file():
        return [data_path]
    return [*data_path.glob("manifest.csv")] or sorted(data_path.glob("*/manifest.csv"))


def _load_directories(data_path: Path) -> Iterator[Sample]:
    for path in list_files([data_path]):
        is_audio = file_types.is_audio(path)
        names = path.relative_to(data_path).parts[:-1]
        if not names or not (is_audio or file_types.is_image(path)):
            continue
        split = next((name.lower() for name in names if name.lower() in cells.SPLITS), "")
        label_text = next(filter(find_label, reversed(names)), names[0])
        label = parse_label(label_text, is_audio, _("The folder of {path}").format(path=path))
        columns = {"split": split, "detail": label.detail, "diagnosis": label.detail}
        yield Sample(path, label.name, is_audio, columns)


def _load_table(table_path: Path) -> Iterator[Sample]:
    rows = read_table(table_path, ("path", "label"))
    if rows is None:
        message = _("{table} must have a row that names a `path` and a `label` column.")
        raise LabelError(message.format(table=table_path.name))
    directory = table_path.parent
    annotations = _load_annotations(directory)
    labels_by_path: dict[Path, Label] = {}
    source_spellings: dict[str, str] = {}
    for row in rows:
        if _is_remark(directory, row):
            continue
        path = _require_file(directory, row)
        is_audio, label_text = file_types.is_audio(path), row.cells["label"]
        is_status_unknown = is_audio and not label_text
        label = Label("") if is_status_unknown else parse_label(label_text, is_audio, row.location)
        if path in labels_by_path:  # a repeated row counts once
            if labels_by_path[path].name == label.name:
                continue
            message = _("{location}: {file} already has the label {label}.")
            previous = labels_by_path[path].name
            raise LabelError(message.format(location=row.location, file=path.name, label=previous))
        labels_by_path[path] = label
        columns = _parse_columns(directory, row)
        detail = columns.get("detail", "").casefold() or label.detail
        columns |= {"detail": detail, "diagnosis": label.detail}
        if source := columns.get("source"):
            columns["source"] = source_spellings.setdefault(normalize_keyword(source), source)
        if is_audio and columns.get("date"):
            columns["date"] = cells.parse_date(columns["date"], row.location)
        boxes = annotations.get(path, {})
        if box_texts := list(filter(str.strip, columns.get("boxes", "").split(";"))):
            boxes["opacity"] = tuple(cells.parse_box(t.split(), row.location) for t in box_texts)
        yield Sample(path, label.name, is_audio, columns, boxes)


def _is_remark(directory: Path, row: TableRow) -> bool:
    """True for a total, a row of units or a footnote: a row with neither a file nor a label."""
    path_text, label_text = row.cells["path"], row.cells["label"]
    is_summary = normalize_keyword(path_text) in _SUMMARY_ROW_NAMES
    if normalize_keyword(label_text) and not is_summary:
        return False
    has_file_suffix = path_text.lower().endswith(
        file_types.IMAGE_SUFFIXES + file_types.AUDIO_SUFFIXES
    )
    return not has_file_suffix and not cells.find_file(directory, path_text)


def _require_file(directory: Path, row: TableRow) -> Path:
    if path := cells.find_file(directory, row.cells["path"]):
        return path
    message = _("{location}: the file “{name}” was not found. Paths start at {directory}.")
    raise LabelError(
        message.format(location=row.location, name=row.cells["path"], directory=directory)
    )


def _parse_columns(directory: Path, row: TableRow) -> dict[str, str]:
    """Return the row's cells, with one spelling for its split, numbers and mask paths."""
    columns = row.cells | {"split": cells.parse_split(row.cells.get("split", ""), row.location)}
    for name in filter(columns.get, _NUMBER_COLUMNS):
        number = cells.parse_number(columns[name])
        columns[name] = "" if number is None else str(number)
    for name in filter(columns.get, MASK_COLUMNS):
        columns[name] = str(directory / columns[name].replace("\\", "/"))
    return columns


def _load_annotations(directory: Path) -> dict[Path | None, BoxesByFinding]:
    """Load `annotations.csv`. A file of that name with other columns is unrelated, and ignored."""
    table_path = directory / "annotations.csv"
    annotations: dict[Path | None, BoxesByFinding] = defaultdict(dict)
    if table_path.is_file():
        for row in read_table(table_path, ("path", "finding", *_BOX_COLUMNS)) or ():
            boxes = annotations[cells.find_file(directory, row.cells["path"])]
            box = cells.parse_box([row.cells[name] for name in _BOX_COLUMNS], row.location)
            finding = row.cells["finding"].casefold()
            boxes[finding] = (*boxes.get(finding, ()), box)
    return annotations
