"""Writing output so that a failed run leaves earlier output whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from bayes_rg.errors import InputError

type FilePath = str | PathLike[str]


@contextmanager
def staged(folder: FilePath) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds."""
    target = Path(folder).expanduser()
    target.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target, prefix=".writing-") as scratch:
        yield Path(scratch)
        written = sorted(Path(scratch).iterdir())
        for file in written:
            if (target / file.name).is_dir():
                raise InputError(f"Cannot write {target / file.name}: it is a folder.")
        for file in written:
            file.replace(target / file.name)
