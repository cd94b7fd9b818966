"""Immutability for result objects that hold tables and arrays."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd


class Frozen:
    """Base of frozen dataclasses: tables are handed out as lazy copies, arrays as read-only."""

    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            value = object.__getattribute__(self, name)
            if isinstance(value, pd.DataFrame):
                return value.copy(deep=False)
            if isinstance(value, np.ndarray):
                value = value.view()
                value.flags.writeable = False
            return value
