"""The file from which a run resumes. docs/studies.md describes the format."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayes_rg.errors import InputError, listing

FORMAT = 1
FILE_NAME = "journal.jsonl"

# condition and replication, with either rows (a list of values for each column) or an error.
type Record = dict[str, Any]


def _read(path: Path, identity: dict[str, Any]) -> tuple[list[Record], int]:
    """The records, and the bytes up to the last whole line. A kill can tear only the last."""
    content = path.read_bytes() if path.exists() else b""
    whole = content[: content.rfind(b"\n") + 1]
    try:
        header, *records = [json.loads(line) for line in whole.splitlines()] or [None]
        if header is None:
            return [], 0
        if header["format"] > FORMAT:
            raise InputError(f"{path} is in a newer format than this bayes_rg reads; upgrade.")
        differences = [part for part, value in identity.items() if header["design"][part] != value]
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a study's journal ({error}).") from None
    if differences:
        raise InputError(
            f"{path.parent} holds a run of another design; it differs in {listing(differences)}. "
            "Choose another folder, or delete that one."
        )
    return records, len(whole)


@contextmanager
def journal(
    folder: Path | None, identity: dict[str, Any]
) -> Iterator[tuple[list[Record], Callable[[Record], None]]]:
    """Yield the records so far, and a function that adds one to them and to the file."""
    if folder is None:
        unsaved: list[Record] = []
        yield unsaved, unsaved.append
        return
    path = folder / FILE_NAME
    records, size = _read(path, identity)
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.truncate(size)

        def add(record: Record) -> None:
            # The header waits for a result, so that a design that never ran blocks no other.
            header = [] if records else [{"format": FORMAT, "design": identity}] * (size == 0)
            file.write("".join(json.dumps(line) + "\n" for line in [*header, record]))
            file.flush()
            records.append(record)

        yield records, add
