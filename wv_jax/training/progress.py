"""Progress reports, and the default progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

lazy from tqdm import tqdm

BAR_FORMAT = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


@dataclass(frozen=True)
class Progress:
    """The argument of a training callback, which is called after each dispatch.

    Attributes:
        epoch: The current epoch, from 1.
        done: The completed fraction of the run.
        words_per_second: The mean throughput so far.
        loss: The mean loss per example in the current epoch.
        epoch_ended: Whether the epoch is complete.
    """

    epoch: int
    done: float
    words_per_second: float
    loss: float
    epoch_ended: bool
    _get_params: Callable[[], Any] = field(repr=False, compare=False)

    @property
    def params(self) -> Any:
        """The current parameters. Read them during the callback, and copy them to keep them."""
        return self._get_params()

    def __str__(self) -> str:
        return f"epoch {self.epoch}: loss {self.loss:.4f}, {self.words_per_second:,.0f} words/s"


type Callback = Callable[[Progress], object]


def is_interactive() -> bool:
    """Returns whether standard error is a terminal or the output of a notebook cell."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


@contextmanager
def open_progress_bar(callback: Callback | None) -> Iterator[Callback]:
    """Yields `callback` or, without one, a callback that draws a bar if the session is interactive."""
    if callback is not None or not is_interactive():
        yield callback or (lambda _: None)
        return
    with tqdm(desc="starting", total=1.0, bar_format=BAR_FORMAT, leave=False, dynamic_ncols=True) as bar:

        def update_bar(progress: Progress) -> None:
            bar.set_description_str(str(progress), refresh=False)
            bar.update(min(progress.done, 1.0) - bar.n)

        yield update_bar
