"""`covidnet export`."""

import sys
from argparse import Namespace
from contextlib import closing

from covidnet_gui.cli.output_paths import prepare_table_path, validate_table_path
from covidnet_gui.common.errors import UsageError
from covidnet_gui.common.paths import get_data_directory
from covidnet_gui.messages.translation import _
from covidnet_gui.storage.export import export_summary, export_visits
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.worklist_query import SortOrder, WorklistQuery


def run_command(options: Namespace) -> int:
    validate_table_path(options.out)
    start_date, end_date = options.start_date, options.end_date
    if start_date and end_date and start_date > end_date:
        raise UsageError(_("--from must not be later than --to."))
    with closing(Store(get_data_directory())) as store:
        store.read_change_token()  # fails before the earlier table is renamed
        prepare_table_path(options.out)
        if options.summary:
            visit_count = export_summary(store, options.out, start_date, end_date).visit_count
        else:
            query = WorklistQuery(order=SortOrder.NEWEST, start_date=start_date, end_date=end_date)
            visit_count = export_visits(store, options.out, query)
    message = _("Visits in {path}: {count}.")
    print(message.format(path=options.out, count=visit_count), file=sys.stderr)
    return 0
