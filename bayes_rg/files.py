"""Writing output so that a failed run leaves earlier output whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from bayes_rg.errors import InputError

type FilePath = str | PathLike[str]


def require_writable(folder: Path) -> None:
    """Raise unless `folder` is one that can be written to, or can be made."""
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out must be a folder, but {nearest} is a file.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"There is no permission to write in {nearest}.")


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
        try:
            _move(written, target)
        except KeyboardInterrupt:  # finish, so that old and new results never mix
            _move([file for file in written if file.exists()], target)


def _move(files: list[Path], target: Path) -> None:
    for file in files:
        file.replace(target / file.name)
