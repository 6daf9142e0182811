"""Removes LiteRT's one informational line from standard error.

The native library writes it to file descriptor 2 when the process creates its first XNNPACK
delegate. Neither `TF_CPP_MIN_LOG_LEVEL` nor `Environment`'s `min_logger_severity` affects it.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

DELEGATE_NOTICE = b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU."
STDERR_DESCRIPTOR = 2

_lock = threading.Lock()
_notice_seen = threading.Event()


@contextmanager
def suppress_delegate_notice() -> Iterator[None]:
    """Filter standard error during the block, until the notice has appeared once."""
    with _lock:
        # A windowed build has no standard error.
        if sys.__stderr__ and not _notice_seen.is_set():
            with _filter_stderr():
                yield
            return
    yield


@contextmanager
def _filter_stderr() -> Iterator[None]:
    """Capture the descriptor in a pipe, then forward every line except `DELEGATE_NOTICE`."""
    read_descriptor, write_descriptor = os.pipe()
    for descriptor in (read_descriptor, write_descriptor):
        os.set_blocking(descriptor, False)
    with (
        os.fdopen(read_descriptor, "rb", buffering=0) as pipe,
        os.fdopen(os.dup(STDERR_DESCRIPTOR), "wb", buffering=0) as stderr,
    ):
        os.dup2(write_descriptor, STDERR_DESCRIPTOR)
        os.close(write_descriptor)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), STDERR_DESCRIPTOR)
            for line in (pipe.read() or b"").splitlines(keepends=True):
                if line.rstrip() == DELEGATE_NOTICE:
                    _notice_seen.set()
                else:
                    with suppress(OSError):  # the reader of standard error has exited
                        stderr.write(line)
