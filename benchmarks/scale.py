"""Read a CSV file, flag, calibrate by MAP and score: 100,000 and 1,000,000 people x 40 of 2,000."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from common import describe_machine, peak_gb
from pyarrow import csv
from scipy.special import expit

import bayes_rg as brg

ITEMS, LENGTH = 2000, 40


def write(path, persons):
    rng, items = np.random.default_rng(3), brg.simulate_items(ITEMS, 3)
    person, block = np.arange(persons).repeat(LENGTH), ITEMS // LENGTH
    item = (block * np.arange(LENGTH) + rng.integers(block, size=(persons, LENGTH))).ravel()
    a, b, c = (items[name].to_numpy()[item] for name in "abc")
    rapid = rng.random(len(item)) < 0.1 * (person % 3 == 0)
    right = np.where(rapid, 0.25, c + (1 - c) * expit(a * (rng.normal(size=persons)[person] - b)))
    columns = {
        "id": person,
        "item": pa.array(items.index).take(item),
        "resp": (rng.random(len(item)) < right).astype(np.int8),
        "rt": rng.lognormal(np.where(rapid, 0.7, 3.4), 0.5).round(3),
    }
    csv.write_csv(pa.table(columns), path)


def job(path):
    marks, peaks = [time.perf_counter()], []

    def step(result):
        marks.append(time.perf_counter())
        peaks.append(round(peak_gb(), 2))
        return result

    data = step(brg.read(path, chance=0.25))
    flags = step(brg.flag(data))
    fit = step(brg.fit(brg.EffortModerated(), data, "map", flags=flags))
    step(brg.score(data, fit.items, flags=flags))
    r = fit.items.b.corr(brg.simulate_items(ITEMS, 3).b)
    print(
        f"{data.n_persons:,} people: read, flag, fit and score in {np.diff(marks).round(1)} s; "
        f"peaks {peaks} GB; r with the true b {r:.3f}. {fit.convergence}"
    )
    return marks[-1] - marks[0], peak_gb()


if __name__ == "__main__":
    describe_machine()
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, fresh:
        path, found = Path(folder) / "data.csv", []
        for persons in (100_000, 1_000_000):
            fresh.submit(write, path, persons).result()
            found.append(fresh.submit(job, path).result())
    print(
        "Ten times the people take {:.1f} times the time and {:.1f} times the memory".format(
            *np.divide(*found[::-1])
        )
    )
