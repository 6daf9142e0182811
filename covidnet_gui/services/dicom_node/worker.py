"""The thread on which the watcher and the sender run."""

import logging
import threading
from collections.abc import Callable

from covidnet_gui.common import crash_log
from covidnet_gui.common.errors import StoreError

logger = logging.getLogger(__name__)

ERROR_DELAY_SECONDS = 5


class PollingWorker:
    """Calls `step` repeatedly. `step` returns the number of seconds until its next call."""

    def __init__(self, name: str, step: Callable[[], float]) -> None:
        self._step = step
        self._wake_event = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.is_stopping = False

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wake_event.set()

    def stop(self, timeout_seconds: float) -> None:
        """A step that is blocked on the network for longer than the timeout is abandoned."""
        self.is_stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(timeout_seconds)

    def _run(self) -> None:
        while not self.is_stopping:
            try:
                delay_seconds = self._step()
            except StoreError:
                logger.error("The store cannot be used at present; %s retries.", self._thread.name)
                delay_seconds = ERROR_DELAY_SECONDS
            except Exception as error:
                logger.error("%s", crash_log.log_exception(error))
                delay_seconds = ERROR_DELAY_SECONDS
            self._wake_event.wait(delay_seconds)
            self._wake_event.clear()
