"""Progress bars, shown on a terminal or in a notebook and nowhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn


@contextmanager
def progress_bar(label: str, show: bool = True) -> Iterator[Callable[[float, float], None]]:
    """Yield `advance(done, total)`. The bar pulses until that is first called."""
    console = Console(stderr=True)
    visible = show and (console.is_terminal or console.is_jupyter)
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not visible) as bars:
        task = bars.add_task(label, total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)
