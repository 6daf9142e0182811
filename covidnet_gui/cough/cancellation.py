"""Cooperative cancellation of a long analysis."""

from collections.abc import Callable
from concurrent.futures import CancelledError

type CancellationCheck = Callable[[], bool]


def never_cancel() -> bool:
    return False


def raise_if_cancelled(should_cancel: CancellationCheck) -> None:
    if should_cancel():
        raise CancelledError
