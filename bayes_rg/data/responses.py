"""Responses: a checked long table of who answered what, how well and how fast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats, Ints, kernel
from bayes_rg.core.patterns import Patterns, pack
from bayes_rg.data.tables import Table
from bayes_rg.errors import InputError, count, listing
from bayes_rg.frozen import Frozen

STATUSES = ("answered", "omitted", "timed out", "not reached")
ANSWERED, OMITTED, TIMED_OUT, NOT_REACHED = range(4)
# The names that tables of people use.
RESULT_COLUMNS = (
    *("theta", "se", "status", "n_scored", "n_correct", "at_bound", "group", "weight"),
    *("id", "converged", "n_classified", "n_rapid", "rte", "low_effort", "shift"),
    *("speed", "speed_se", "propensity", "propensity_se", "rte_mixture"),
    *(
        name + kind
        for name in ("theta", "se")
        for kind in ("_all", "_alone", "_mixture", "_alone_mixture")
    ),
)
TIME_STATUSES = ("valid", "missing", "zero", "negative")


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Frozen):
    """Test data, as `bayes_rg.read` returns it.

    Attributes
    ----------
    person, item
        For each row, in input order, a position in `person_ids` and in `item_ids`.
    resp, rt, position
        For each row: 0, 1 or NaN; seconds as given; the place in the person's test.
    chance, time_limit, family, testlet
        For each item. Like `rt`, `position` and `group`, None where not given.
    group, weight, person_columns
        For each person.
    reason
        Each row's place in STATUSES, where the scores alone do not tell.
    """

    person_ids: pd.Index
    item_ids: pd.Index
    person: Ints
    item: Ints
    resp: Floats
    rt: Floats | None = None
    position: Floats | None = None
    chance: Floats | None = None
    time_limit: Floats | None = None
    family: np.ndarray | None = None
    testlet: np.ndarray | None = None
    group: np.ndarray | None = None
    weight: Floats | None = None
    person_columns: pd.DataFrame | None = None
    reason: Ints | None = None

    def __len__(self) -> int:
        return len(self.resp)

    def __repr__(self) -> str:
        head = (
            f"{count(len(self), 'row')} from {count(self.n_persons, 'person')} "
            f"on {count(self.n_items, 'item')}"
        )
        carried = (
            []
            if self.person_columns is None
            else [f"Person columns: {listing(self.person_columns, 5)}."]
        )
        return "\n  ".join([f"Responses: {head}", *self.notes, *carried])

    @property
    def n_persons(self) -> int:
        return len(self.person_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def answered(self) -> Bools:
        """Rows with a score."""
        return ~np.isnan(self.resp)

    @cached_property
    def timed(self) -> Bools:
        """Rows with a positive time, unless they are blanks that were scored as wrong."""
        timed = np.zeros(len(self), bool) if self.rt is None else self.rt > 0
        return (
            timed if self.reason is None else timed & ~(self.answered & (self.reason != ANSWERED))
        )

    @property
    def usable_times(self) -> Floats:
        """The times of the `timed` rows, and NaN for the others."""
        return np.where(self.timed, np.nan if self.rt is None else self.rt, np.nan)

    @cached_property
    def status(self) -> pd.Categorical:
        """Each row's status. Under a time limit, no answer and no earlier time is a time-out."""
        codes = (~self.answered if self.reason is None else self.reason).astype(np.int8)
        if self.time_limit is not None:
            limit = self.time_limit[self.item]
            early = False if self.rt is None else self.rt < limit
            codes[(codes == OMITTED) & ~np.isnan(limit) & ~np.asarray(early)] = TIMED_OUT
        return pd.Categorical.from_codes(codes, STATUSES)

    @cached_property
    def time_status(self) -> pd.Categorical:
        """Whether each row's time is valid, missing, zero or negative."""
        rt = np.full(len(self), np.nan) if self.rt is None else self.rt
        codes = np.select([np.isnan(rt), rt == 0, rt < 0], [1, 2, 3], 0)
        return pd.Categorical.from_codes(codes, TIME_STATUSES)

    @property
    def counts(self) -> dict[str, int]:
        """Rows of each status, and answered rows with each kind of unusable time."""
        rows = self.status.value_counts().to_dict()
        times = (
            self.time_status[self.status == "answered"]
            .value_counts()
            .drop("valid")
            .add_suffix(" time")
        )
        return {name: int(number) for name, number in (rows | times.to_dict()).items()}

    @property
    def notes(self) -> list[str]:
        """Sentences on the rows that cannot be used in full."""
        counts, notes = self.counts, []
        if len(absent := self.person_ids[self.by_person(np.ones(len(self), bool)) == 0]):
            notes.append(f"There are no rows at all for person {listing(absent, 4)}.")
        scored = set(self.status[self.answered].unique())
        for wrong, policy in enumerate(("as missing, not as wrong", "as wrong")):
            names = [name for name in STATUSES[1:] if counts[name] and (name in scored) == wrong]
            if names:
                unanswered = ", ".join(f"{counts[name]:,} {name}" for name in names)
                notes.append(f"Rows with no answer ({unanswered}) count {policy}.")
        untimed = [f"{counts[f'{k} time']:,} {k}" for k in TIME_STATUSES[1:] if counts[f"{k} time"]]
        if self.rt is None:
            notes.append("There are no response times.")
        elif untimed:
            notes.append(
                f"Answers with no usable time ({', '.join(untimed)}) are scored, "
                "and no threshold flags them."
            )
        return notes

    def to_frame(self) -> pd.DataFrame:
        """The rows, in input order: id, item, resp, rt, any position, and both statuses."""
        columns = {
            "id": self.person_ids.take(self.person),
            "item": self.item_ids.take(self.item),
            "resp": self.resp,
            "rt": np.nan if self.rt is None else self.rt,
            **({} if self.position is None else {"position": self.position}),
            "status": self.status,
            "time_status": self.time_status,
        }
        return pd.DataFrame(columns)

    def with_person_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table by person, followed by their own columns. A clashing name gains "_input"."""
        own = {"group": self.group, "weight": self.weight}
        if given := {name: values for name, values in own.items() if values is not None}:
            table = table.assign(**given)
        if self.person_columns is None:
            return table
        return table.join(
            self.person_columns.rename(columns=lambda c: f"{c}_input" if c in RESULT_COLUMNS else c)
        )

    def person_column(self, column: str | pd.Series) -> pd.Series:
        """A person column by name, or a Series by id, in the order of these people."""
        if isinstance(column, pd.Series):
            ids, names = column.index.astype(str), self.person_ids.astype(str)
            if not ids.is_unique or not names.isin(ids).any():
                raise InputError("A Series of people must have their ids as its index, each once.")
            return column.set_axis(ids).reindex(names).set_axis(self.person_ids)
        table = (
            pd.DataFrame(index=self.person_ids)
            if self.person_columns is None
            else self.person_columns
        )
        table = table if self.group is None else table.assign(group=self.group)
        return Table(table, "the person columns").column(column)

    def same_answers(self, other: "Responses") -> bool:
        """Whether both hold the same people, items and scores, row for row."""
        return other is self or (
            self.person_ids.equals(other.person_ids)
            and self.item_ids.equals(other.item_ids)
            and np.array_equal(self.person, other.person)
            and np.array_equal(self.item, other.item)
            and np.array_equal(self.resp, other.resp, equal_nan=True)
        )

    def need_chance(self, step: str) -> Floats:
        """The chance rate of each item, for a step that cannot do without."""
        if self.chance is None:
            raise InputError(
                f"{step} needs the chance rate. Read the data with chance= (--chance), "
                "such as 0.25 for four options."
            )
        return self.chance

    def need_times(self, step: str) -> Floats:
        """The times, for a step that cannot do without."""
        if self.rt is None or not self.timed.any():
            raise InputError(
                f"{step} needs response times, and these data have no positive ones. "
                "Name their column with rt= (--rt)."
            )
        return self.rt

    def patterns(self, left_out: Bools, items: Bools, share: bool = True) -> Patterns:
        """The answers that are not `left_out`, on the chosen `items`, which are numbered afresh."""
        return pack(self.person, self.item, self.resp, self.n_persons, items, left_out, share)

    def item_codes(self, rows: Bools | Ints, items: Bools) -> Ints:
        """The position of each of these rows' items among the chosen `items`."""
        return (np.cumsum(items) - 1)[self.item[rows]]

    def by_person(self, values: np.ndarray) -> Floats:
        """Sum a value of each row within people."""
        return _sums(self.person, values, self.n_persons)

    def by_item(self, values: np.ndarray) -> Floats:
        """Sum a value of each row within items."""
        return _sums(self.item, values, self.n_items)

    def item_rows(self, rows: Bools) -> list[Ints]:
        """For each item, the positions of its rows among the chosen ones."""
        chosen = np.flatnonzero(rows)
        sizes = np.bincount(self.item[chosen], minlength=self.n_items)
        return np.split(chosen[np.argsort(self.item[chosen], kind="stable")], sizes.cumsum()[:-1])


@kernel
def _sums(owner: Ints, values: np.ndarray, size: int) -> Floats:
    """np.bincount, without its copies of both arguments."""
    totals = np.zeros(size)
    for row in range(len(owner)):
        totals[owner[row]] += values[row]
    return totals


def require_responses(data: object) -> None:
    """Raise unless `data` came from `read`."""
    if not isinstance(data, Responses):
        raise InputError(f"Expected the result of bayes_rg.read(...), not {type(data).__name__}.")


def ratio(part: np.ndarray, whole: np.ndarray) -> Floats:
    """part / whole, and NaN where the whole is zero."""
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)
