"""Answer keys, which score raw options."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.data.formats import Source, open_table
from bayes_rg.data.tables import MISSING, as_list, code, folded, is_empty
from bayes_rg.errors import InputError, listing

# A word for nothing that is also a common option.
NONE = "none"
WORD = re.compile(r"[^\W\d_]{3}")


@dataclass(frozen=True)
class Key:
    """By item's name: the accepted codes, and the number of options (0 for constructed)."""

    accepted: dict[str, set[str]]
    n_options: pd.Series | None = None

    @property
    def codes(self) -> set[str]:
        """Those that any item accepts."""
        return set().union(*self.accepted.values())


def missing_words(key: Key | None) -> list[str]:
    """The words for no answer. Among options that are words themselves, "none" is not one."""
    worded = key is not None and any(map(WORD.search, key.codes - {*MISSING}))
    return [word for word in MISSING if not (worded and word == NONE)]


def read_key(source: Mapping[Any, Any] | pd.Series | Source) -> Key:
    """A mapping from item to its codes, or a table with item, key and optionally n_options."""
    if isinstance(source, Mapping | pd.Series):
        pairs = [
            (item, cell) for item, codes in source.items() for cell in as_list(codes) or [None]
        ]
        source = pd.DataFrame(pairs, columns=["item", "key"], dtype=object)
    table = open_table(source, ["item", "key"], "the key")
    (item, names), cells = table.labels("item"), table.column("key")
    accepted: dict[str, set[str]] = {}
    for name, cell in zip(names.astype(str)[item], cells.astype(str).fillna(""), strict=True):
        codes = re.split(r"\s*(?:[|;/]|,(?!0*$)|\bor\b)\s*", cell.strip())
        accepted.setdefault(name, set()).update(code(one) for one in codes if one)
    empty = is_empty(cells, missing_words(Key(accepted)))
    table.reject(empty, lambda row: f"item '{names[item[row]]}' has no key.")
    if table.find("n_options") is None or is_empty(table.column("n_options")).all():
        return Key(accepted)
    n_options = table.constant_within("n_options", table.numbers("n_options"), item, "item")
    return Key(accepted, pd.Series(np.nan_to_num(n_options), names.astype(str)))


def apply_key(
    key: Key, cells: tuple[Ints, pd.Index], items: tuple[Ints, pd.Index], meanings: dict[str, int]
) -> Floats:
    """Each row's score. `cells` and `items` are codes with their labels."""
    (cell, codes), (item, names) = cells, items
    by_name = {folded(name): accepted for name, accepted in key.accepted.items()}
    if absent := [name for name in names if folded(name) not in by_name]:
        raise InputError(f"The key has no row for item {listing(absent)}.")
    right: list[int] = []
    for j, name in enumerate(names):
        accepted = key.accepted.get(str(name), by_name[folded(name)])
        if both := accepted & meanings.keys():
            raise InputError(f"The key of item '{name}' accepts {listing(both)}, a declared code.")
        right += (j * len(codes) + np.flatnonzero(codes.isin(accepted))).tolist()
    scores = np.isin(item.astype(np.int64) * len(codes) + cell, right).astype(float)
    given, keyed = set(codes) - meanings.keys(), key.codes
    if given and not given & keyed:
        raise InputError(
            f"No answer is in the key, which has {listing(sorted(keyed))}; "
            f"the answers are {listing(sorted(given))}."
        )
    if given == {"0", "1"} and keyed - given:
        raise InputError("These responses are 0 and 1, so they look scored already. Drop the key.")
    return scores
