"""The whole of Doebler's study, timed and set against his Table 1 and Table A2."""

import time
from pathlib import Path

import pandas as pd
from common import describe_machine

import bayes_rg as brg

if __name__ == "__main__":
    describe_machine()
    start = time.perf_counter()
    result = brg.run_study("doebler")
    theirs = pd.read_csv(Path(__file__).parents[1] / "tests" / "fixtures" / "doebler_table1.csv")
    both = result.tables["slopes"].merge(theirs, on=list(theirs)[:-1])
    gap = both.slope_x - both.slope_y
    print(
        f"{time.perf_counter() - start:.0f} s. Table 1, {len(both)} cells: RMS difference "
        f"{(gap**2).mean() ** 0.5:.4f}, largest {gap.abs().max():.3f}"
    )
    print(result.tables["table_a2"].round(3).to_string())
