"""The progress of `turntag label`."""

from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeRemainingColumn

_SECONDS_PER_REFRESH = 0.25


class RowProgress(Progress):
    """A count of the rows read, and then a bar of the rows labelled.

    It has no thread of its own, which could hold a lock as the workers are forked.
    """

    def __init__(self, *, visible: bool) -> None:
        super().__init__(
            "{task.description}",
            BarColumn(),
            "{task.completed:,.0f} rows",
            TimeRemainingColumn(),
            console=Console(stderr=True, quiet=not visible),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not visible,
        )
        self._task = self.add_task("Reading", total=None)
        self._shown_at = 0.0

    def advance_to(self, rows: int) -> None:
        if monotonic() - self._shown_at > _SECONDS_PER_REFRESH:
            self._shown_at = monotonic()
            self.update(self._task, completed=rows, refresh=True)

    def start_labelling(self, rows: int) -> None:
        self.reset(self._task, total=rows, description="Labelling")
