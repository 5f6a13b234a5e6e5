"""Defers SIGINT and SIGTERM until a checkpoint has been written."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def defer_signals(enabled: bool) -> Iterator[list[int]]:
    """Yields a list that receives the first signal, which is raised again on exit. A second one acts immediately."""
    received: list[int] = []
    if not enabled or threading.current_thread() is not threading.main_thread():
        yield received
        return

    def restore_handlers() -> None:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)

    def record_signal(number: int, _: object) -> None:
        received.append(number)
        restore_handlers()

    previous_handlers = {number: signal.signal(number, record_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        restore_handlers()
        if received:
            signal.raise_signal(received[0])
