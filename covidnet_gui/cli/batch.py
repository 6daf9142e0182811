"""`covidnet batch`."""

import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from covidnet_gui.cli.output_paths import prepare_table_path, validate_table_path
from covidnet_gui.common.errors import UsageError
from covidnet_gui.common.file_discovery import list_inputs
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.messages.translation import _
from covidnet_gui.services.analysis import analyze_visits
from covidnet_gui.services.file_import import group_files
from covidnet_gui.storage.export import get_table_format, open_visit_writer
from covidnet_gui.storage.visit_json import serialize_visit


def run_command(options: Namespace) -> int:
    output_path: Path = options.out
    validate_table_path(output_path)
    paths = [
        path for path in list_inputs(options.paths) if path.absolute() != output_path.absolute()
    ]
    if not paths:
        raise UsageError(_("No files were found."))
    models = ModelRegistry(options.models, profile_path=options.profile)
    prepare_table_path(output_path)

    pairs = group_files(paths, options.pair)
    failure_count = 0
    with open_visit_writer(
        output_path, get_table_format(output_path), serialize_visit
    ) as write_visit:
        for visit in tqdm(analyze_visits(pairs, models), total=len(pairs), unit="file"):
            write_visit(visit)
            if visit.has_failure:
                failure_count += 1
    message = _("Lines in {path}: {line_count}. Not assessed: {failure_count}.")
    print(
        message.format(path=output_path, line_count=len(pairs), failure_count=failure_count),
        file=sys.stderr,
    )
    return 1 if failure_count else 0
