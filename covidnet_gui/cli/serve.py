"""`covidnet serve`."""

import logging
import signal
import sys
import threading
import time
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from covidnet_gui.common import crash_log, paths
from covidnet_gui.common.errors import UsageError
from covidnet_gui.dicom.network.peers import AllowedCaller, Peer, format_address
from covidnet_gui.dicom.network.tls import TlsFiles
from covidnet_gui.rendering.qt_platform import start_headless_qt
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.dicom_node.settings import NodeSettings, load_settings
from covidnet_gui.services.task_runner import ThreadTaskRunner
from covidnet_gui.services.workspace import Workspace

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 2
SIGNAL_CHECK_SECONDS = 0.25
_STOP_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGBREAK")  # the last exists only on Windows


def run_command(options: Namespace) -> int:
    data_directory = paths.get_data_directory()
    settings = override_settings(load_settings(data_directory), options)
    is_listening = bool(settings.allowed_callers or options.port or options.bind)
    if not (is_listening or settings.watch_directory or settings.archive):
        raise UsageError("Give --allow to receive films, or --watch to import a directory.")
    if options.watch and not options.watch.is_dir():
        raise UsageError(f"--watch must name a directory, and {options.watch} is not one.")

    stop_event = _handle_stop_signals()
    _configure_logging()
    crash_log.enable_fault_handler()
    start_headless_qt(options.platform)
    # Imported here, so that a usage error does not wait for Qt and the DICOM libraries.
    from covidnet_gui.rendering.dicom_export import render_result_content
    from covidnet_gui.services.dicom_node.node import DicomNode

    runner = ThreadTaskRunner()
    workspace = Workspace(data_directory, runner, Analyzer(options.models, options.profile))
    with closing(workspace):
        # With a damaged model or store, exit before any sender is told that its film is safe.
        workspace.analyzer.warm_up()
        workspace.store.read(lambda _connection: None)
        workspace.start()
        node = DicomNode(workspace, settings, render_result_content, is_listening=is_listening)
        with closing(node):
            workspace.records_changed.connect(node.wake_sender)
            _log_configuration(settings, is_listening=is_listening)
            _run_until_stopped(workspace, runner, stop_event)
        workspace.flush()
    logger.info("Stopped.")
    return 0


def override_settings(settings: NodeSettings, options: Namespace) -> NodeSettings:
    """Each flag that is given replaces the saved value, for this run only."""
    overrides = {
        "ae_title": options.ae_title,
        "bind_address": options.bind,
        "port": options.port,
        "allowed_callers": options.allow and tuple(map(AllowedCaller.parse, options.allow)),
        "archive": None if options.send_to is None else Peer.parse(options.send_to),
        "watch_directory": options.watch and str(options.watch),
        "tls_files": _parse_tls_files(options.tls_certificate, options.tls_key, options.tls_ca),
    }
    return replace(
        settings, **{name: value for name, value in overrides.items() if value is not None}
    )


def _run_until_stopped(
    workspace: Workspace, runner: ThreadTaskRunner, stop_event: threading.Event
) -> None:
    # The event's message may name a patient's file.
    workspace.failed.connect(
        lambda _message: logger.error("The store cannot be written. Check the free disk space.")
    )
    polled_at = time.monotonic()
    while not stop_event.is_set():
        runner.run_callbacks(SIGNAL_CHECK_SECONDS)
        if time.monotonic() - polled_at >= POLL_INTERVAL_SECONDS:
            workspace.poll()
            polled_at = time.monotonic()


def _parse_tls_files(
    certificate_path: Path | None, key_path: Path | None, authority_path: Path | None
) -> TlsFiles | None:
    if certificate_path and key_path:
        return TlsFiles(
            str(certificate_path), str(key_path), str(authority_path) if authority_path else None
        )
    if certificate_path or key_path or authority_path:
        raise UsageError("TLS needs both --tls-certificate and --tls-key.")
    return None


def _handle_stop_signals() -> threading.Event:
    stop_event = threading.Event()
    for number in signal.Signals:
        if number.name in _STOP_SIGNAL_NAMES:
            signal.signal(number, lambda _number, _frame: stop_event.set())
    return stop_event


def _configure_logging() -> None:
    """Only this package's records are shown; those of pydicom quote attribute values."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    package_logger = logging.getLogger("covidnet_gui")
    package_logger.addHandler(handler)
    package_logger.setLevel(logging.INFO)


def _log_configuration(settings: NodeSettings, *, is_listening: bool) -> None:
    if settings.watch_directory:
        logger.info("Watching the directory for films.")
    if settings.archive:
        logger.info("Sending results to %s.", settings.archive)
    if is_listening:
        logger.info(
            "Listening on %s as %s, %s TLS. Allowed callers: %s.",
            format_address(settings.bind_address, settings.port),
            settings.ae_title,
            "with" if settings.tls_files else "without",
            ", ".join(map(str, settings.allowed_callers)) or "none; add --allow",
        )
    logger.info("Ready.")
