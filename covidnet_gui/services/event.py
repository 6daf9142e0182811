"""The observer list through which services announce changes."""

from collections.abc import Callable


class Event[*Arguments]:
    def __init__(self) -> None:
        self._callbacks: list[Callable[[*Arguments], object]] = []

    def connect(self, callback: Callable[[*Arguments], object]) -> None:
        self._callbacks.append(callback)

    def disconnect(self, callback: Callable[[*Arguments], object]) -> None:
        self._callbacks.remove(callback)

    def emit(self, *arguments: *Arguments) -> None:
        for callback in tuple(self._callbacks):
            callback(*arguments)
