"""One LiteRT file, callable from many threads."""

import threading
from collections.abc import Callable
from pathlib import Path

from covidnet_gui.common.errors import ModelError
from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.litert_log import suppress_delegate_notice
from covidnet_gui.inference.manifest import compute_checksum
from covidnet_gui.messages.translation import _

type Runner = Callable[[Array], dict[str, Array]]


class InterpreterPool:
    def __init__(self, path: Path, expected_checksum: str, thread_count: int = 1) -> None:
        self.path = path
        self.checksum = expected_checksum
        self._thread_count = thread_count
        self._content: bytes | None = None
        self._content_lock = threading.Lock()
        # An interpreter is not thread-safe, so each call takes one from this list. Thread-local
        # storage is unsuitable: Python discards it between the tasks of a Qt pool thread.
        self._idle_runners: list[Runner] = []

    def __call__(self, inputs: Array) -> dict[str, Array]:
        """Run one sample. Neither `inputs` nor the outputs have a batch axis."""
        try:
            runner = self._idle_runners.pop()
        except IndexError:
            runner = self._create_runner()
        outputs = runner(inputs)
        self._idle_runners.append(runner)
        return outputs

    def load(self) -> None:
        """Verify the file and create an interpreter, unless one is idle."""
        if not self._idle_runners:
            self._idle_runners.append(self._create_runner())

    def read_content(self) -> bytes:
        """Read and verify the file once. Neither step holds the GIL or needs NumPy."""
        with self._content_lock:
            if self._content is None:
                self._content = _read_verified_bytes(self.path, self.checksum)
            return self._content

    def _create_runner(self) -> Runner:
        import numpy as np
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self.read_content(), num_threads=self._thread_count)
        with suppress_delegate_notice():
            interpreter.allocate_tensors()
        signature_runner = interpreter.get_signature_runner()
        (input_name,) = signature_runner.get_input_details()

        def run_sample(inputs: Array) -> dict[str, Array]:
            outputs = signature_runner(**{input_name: np.asarray(inputs, np.float32)[None]})
            return {name: batch[0] for name, batch in outputs.items()}

        return run_sample


def _read_verified_bytes(path: Path, expected_checksum: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        message = _("The model {name} is missing. Install COVIDNet again.")
        raise ModelError(message.format(name=path.name)) from error
    if compute_checksum(content) != expected_checksum:
        message = _("The model {name} is damaged. Install COVIDNet again.")
        raise ModelError(message.format(name=path.name))
    return content
