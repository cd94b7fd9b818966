"""Progress bars, shown on a terminal or in a notebook and nowhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console


@contextmanager
def progress_bar(label: str, show: bool = True) -> Iterator[Callable[[float, float], None]]:
    """Yield `advance(done, total)`. The bar pulses until that is first called."""
    if not (show and ((console := Console(stderr=True)).is_terminal or console.is_jupyter)):
        yield lambda done, total: None
        return
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as bars:
        task = bars.add_task(label, total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)
